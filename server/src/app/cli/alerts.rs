//! Where alerts and requests for approval go, and `flowdesk alerts test`.

use std::collections::BTreeSet;
use std::sync::Arc;

use anyhow::{Context, anyhow, ensure};

use super::flags::{AlertFlags, AppFlags, variable};
use crate::automation::alerts::{Channel, DESTINATION, test_event};
use crate::model::team;
use crate::platform::net::secure_url;
use crate::platform::outbox::{Format, Outbox, Webhook};
use crate::platform::store::Store;
use crate::support::text::{counted, quoted};

const ALERT_URL: &str = "FLOWDESK_ALERT_URL";
const TEAM_URL: &str = "FLOWDESK_ALERT_URL_";
const APPROVAL_URL: &str = "FLOWDESK_APPROVAL_URL";

impl AlertFlags {
    pub fn outboxes(&self, store: &Store) -> anyhow::Result<Vec<Arc<Outbox>>> {
        Ok(self.alert_channels(store)?.into_iter().flat_map(|channel| channel.outboxes).collect())
    }

    /// The first gets the rest.
    pub fn alert_channels(&self, store: &Store) -> anyhow::Result<Vec<Channel>> {
        let mut all = vec![Channel { team: String::new(), outboxes: self.channels(store, DESTINATION, ALERT_URL)? }];
        let names = std::env::vars_os().filter_map(|(name, _)| name.into_string().ok());
        for name in BTreeSet::from_iter(names.filter(|name| variable(name).is_some())) {
            let Some(team) = name.strip_prefix(TEAM_URL).map(team::key).filter(|team| !team.is_empty()) else {
                continue;
            };
            ensure!(all.iter().all(|channel| channel.team != team), "{name} is set twice, in different spellings");
            let outboxes = self.channels(store, &format!("{DESTINATION}-{}", team.to_lowercase()), &name)?;
            all.push(Channel { team, outboxes });
        }
        Ok(all)
    }

    pub fn approval_channels(&self, store: &Store) -> anyhow::Result<Vec<Arc<Outbox>>> {
        self.channels(store, "approvals", APPROVAL_URL)
    }

    /// One for each URL, named by its place. No message may quote a URL, which is a secret.
    fn channels(&self, store: &Store, name: &str, url_variable: &str) -> anyhow::Result<Vec<Arc<Outbox>>> {
        let urls = variable(url_variable).unwrap_or_default();
        let outbox = |(url, place): (&str, usize)| {
            let url = secure_url(url).map_err(|why| anyhow!("{url_variable}, address {place}: {why}"))?;
            let webhook = match self.alert_format.unwrap_or_else(|| Format::of_host(&url)) {
                Format::Webhook => {
                    let secret = variable("FLOWDESK_WEBHOOK_SECRET").with_context(|| {
                        format!(
                            "{url_variable}, address {place}, is taken for a webhook, which needs FLOWDESK_WEBHOOK_SECRET. \
                             For Teams or Slack, give --alert-format"
                        )
                    })?;
                    Webhook::new(url, &secret)?
                }
                chat => Webhook::of_chat(url, chat),
            };
            Ok(Outbox::new(store.clone(), &format!("{name}-{place}"), webhook))
        };
        urls.split(',').filter(|url| !url.trim().is_empty()).zip(1..).map(outbox).collect()
    }
}

/// The teams that have no address, and the addresses that have no team.
pub fn mismatches(channels: &[Channel], teams: &[String]) -> Vec<String> {
    let rest = if channels[0].outboxes.is_empty() {
        "nobody hears of its flows".into()
    } else {
        format!("{ALERT_URL} gets its alerts")
    };
    let unheard = teams.iter().filter(|team| !channels.iter().any(|channel| channel.is_of(team)));
    let unheard = unheard
        .map(|name| format!("The team {} has no address, so {rest}. Set {TEAM_URL}{}.", quoted(name), team::key(name)));
    let unused = channels[1..].iter().filter(|channel| !teams.iter().any(|team| channel.is_of(team)));
    let unused = unused.map(|channel| {
        format!("{TEAM_URL}{} is set, but no flow belongs to such a team. Check its spelling.", channel.team)
    });
    unheard.chain(unused).collect()
}

pub async fn test(app: AppFlags) -> anyhow::Result<()> {
    let store = app.data.open().await?;
    let (outboxes, mut failures) = ([app.alerts.outboxes(&store)?, app.alerts.approval_channels(&store)?].concat(), 0);
    ensure!(
        !outboxes.is_empty(),
        "{ALERT_URL} is not set, nor is {APPROVAL_URL}. Set one to the address of a Teams, Slack or other webhook"
    );
    for outbox in &outboxes {
        match outbox.send_now(&test_event()).await? {
            None => println!("ok    {}: the receiver has taken the test alert", outbox.describe()),
            Some(cause) => {
                println!("FAIL  {}: {cause}. Check the address, and --alert-format.", outbox.describe());
                failures += 1;
            }
        }
    }
    if let Some(conditions) = outboxes.iter().find_map(|outbox| outbox.format().conditions()) {
        println!("note  {conditions}");
    }
    for warning in BTreeSet::from_iter(outboxes.iter().filter_map(|outbox| outbox.warning())) {
        println!("warn  {warning}");
    }
    store.close().await;
    ensure!(failures == 0, "{} not delivered", counted(failures, "test alert"));
    Ok(())
}
