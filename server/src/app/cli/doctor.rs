//! Checks a set-up, part by part, and gives the remedy for each failure.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context as _, anyhow, bail, ensure};
use clap::ValueEnum;
use flowdesk_shared::runs::{Environment, ListEnvironmentsArgs, ListRunsArgs};

use super::alerts::mismatches;
use super::flags::{AppFlags, HttpFlags, Source};
use super::survey::survey;
use crate::automation::Context;
use crate::automation::history::queries::HistoryStore;
use crate::automation::runs;
use crate::automation::sources::{Access, FeedQuery, Shapes};
use crate::automation::{findings, flows};
use crate::model::team;
use crate::platform::identity::{Caller, Credential};
use crate::platform::jobs::Jobs;
use crate::platform::net;
use crate::platform::outbox::Outbox;
use crate::platform::outbox::queries::{Backlog, Delivery};
use crate::platform::store::Store;
use crate::support::text::counted;
use crate::support::time::{MINUTE_MS, from_ms, now_ms};

/// A server has said so lately that it cannot keep up.
const LAG_NOTED_MS: i64 = 15 * MINUTE_MS;

#[derive(Default)]
struct Report {
    failures: usize,
    /// Of all sources' answers, if they are wanted.
    shapes: Option<Arc<Shapes>>,
}

impl Report {
    fn note<T>(&mut self, part: &str, outcome: anyhow::Result<(T, String)>) -> Option<T> {
        match &outcome {
            Ok((_, finding)) => println!("ok    {part}: {finding}"),
            Err(error) => println!("FAIL  {part}: {error:#}"),
        }
        self.failures += usize::from(outcome.is_err());
        outcome.ok().map(|(value, _)| value)
    }

    async fn deliveries(&mut self, part: &str, outboxes: anyhow::Result<Vec<Arc<Outbox>>>) {
        match outboxes {
            Err(error) => drop(self.note::<()>(part, Err(error))),
            Ok(none) if none.is_empty() => Self::skip(part, "none is set"),
            Ok(outboxes) => {
                for outbox in &outboxes {
                    let name = if outboxes.len() > 1 { outbox.describe() } else { part.into() };
                    self.note(&name, deliveries(outbox).await);
                }
            }
        }
    }

    fn skip(part: &str, why: &str) {
        println!("skip  {part}: {why}");
    }
}

pub async fn run(app: AppFlags, http: HttpFlags, shapes_file: Option<PathBuf>) -> anyhow::Result<()> {
    let mut report = Report { shapes: shapes_file.as_ref().map(|_| Arc::default()), ..Report::default() };
    let store = report.note("database", database(&app).await);
    if let Some(store) = &store {
        app.warnings(store, Some(&http)).await?.iter().for_each(|doubt| println!("warn  {doubt}"));
        report.deliveries("webhook", app.order_outbox(store).map(Vec::from_iter)).await;
        report.deliveries("alerts", app.alerts.outboxes(store)).await;
        report.deliveries("approvals", app.alerts.approval_channels(store)).await;
    }
    for source in app.data.sources() {
        check_source(&mut report, source, &app, &http, store.as_ref()).await?;
    }
    if let (Some(store), Some(given), [_, _, ..]) = (&store, &app.environment, &app.data.sources()[..])
        && report.failures == 0
        && (http.oidc_issuer.is_none() || http.shared_credential)
    {
        let router = app.router(store, &Jobs::default(), Some(&http))?;
        report.note(&format!("--environment {given}"), environment(router.all(), true).await);
    }
    if let Some((store, Ok(channels))) = store.as_ref().map(|store| (store, app.alerts.alert_channels(store))) {
        let mut teams = Vec::new();
        for source in HistoryStore::of_all_sources(store) {
            teams.extend(source.teams().await?);
        }
        // The demo's teams need no address.
        if !app.data.is_only_demo() || channels.iter().any(|channel| !channel.outboxes.is_empty()) {
            mismatches(&channels, &team::distinct(&teams)).iter().for_each(|doubt| println!("warn  {doubt}"));
        }
    }
    if let Some((file, shapes)) = shapes_file.zip(report.shapes.take()) {
        report.note("shapes", write_shapes(&file, &shapes));
    }
    match http.address().and_then(|_| http.public.read()).transpose() {
        Some(url) => drop(report.note("public URL", async { public_url(&url?).await }.await)),
        None => Report::skip("public URL", "none is set"),
    }
    match http.verifier() {
        Some(verifier) => {
            let keys =
                verifier.count_keys().await.map_err(|error| anyhow!("{error} Check --oidc-issuer and the network."));
            let usable = keys.and_then(|keys| {
                Some(((), counted(keys, "signing key")))
                    .filter(|_| keys > 0)
                    .context("it publishes no usable key. Check --oidc-issuer.")
            });
            report.note("issuer", usable);
        }
        None => Report::skip("issuer", "sign-in is off"),
    }
    ensure!(report.failures == 0, "{} failed", counted(report.failures, "check"));
    Ok(())
}

async fn check_source(
    report: &mut Report,
    source: Source,
    app: &AppFlags,
    http: &HttpFlags,
    store: Option<&Store>,
) -> anyhow::Result<()> {
    // With several sources, each line names its own, and --environment belongs to only one.
    let is_alone = app.data.sources().len() == 1;
    let name = source.to_possible_value().filter(|_| !is_alone).map(|name| format!("{} ", name.get_name()));
    let (part, given) =
        (|part| format!("{}{part}", name.as_deref().unwrap_or_default()), app.environment.clone().filter(|_| is_alone));
    match (store, report.note(&part("credential"), credential(source, app, http).await)) {
        (Some(store), Some(true)) => {
            let contexts = [app.context_of(source, store, &Jobs::default(), Some(http), given.clone())?];
            report.note(&part("environment"), environment(&contexts, given.is_some()).await);
            privileges(report, &contexts[0]).await?;
            report.note(&part("read"), read(&contexts[0]).await);
            if let Some(lag) = contexts[0].history.store.lag(None, now_ms() - LAG_NOTED_MS).await? {
                report.note::<()>(&part("pace"), Err(anyhow!("{}", findings::behind(lag).text)));
            }
            if let Some(doubt) = owners_names(&contexts[0]).await {
                println!("warn  {doubt}");
            }
            if let Some(shapes) = &report.shapes {
                survey(&*app.source(source, store, Some(http))?.0, given.as_deref(), shapes).await;
            }
        }
        (Some(_), Some(false)) => {
            Report::skip(&part("environment and read"), "only a signed-in user's call can try them")
        }
        _ => Report::skip(&part("environment and read"), "they need the database and the credential"),
    }
    Ok(())
}

fn write_shapes(file: &Path, shapes: &Shapes) -> anyhow::Result<((), String)> {
    let requests = shapes.to_json();
    let count = requests.as_object().map_or(0, |requests| requests.len());
    ensure!(count > 0, "no service has answered, so there are none to write.");
    let report = serde_json::json!({"flowdesk": env!("CARGO_PKG_VERSION"), "requests": requests});
    std::fs::write(file, format!("{report:#}\n")).with_context(|| format!("cannot write {}", file.display()))?;
    Ok(((), format!("{} in {}, with no values or names", counted(count, "answer"), file.display())))
}

async fn database(app: &AppFlags) -> anyhow::Result<(Store, String)> {
    let (store, location) = (app.data.open().await?, app.data.location()?);
    store.check().await.with_context(|| format!("cannot use the database {location}"))?;
    Ok((store, location.to_string()))
}

async fn deliveries(outbox: &Outbox) -> anyhow::Result<((), String)> {
    let (Backlog { waiting, given_up, stopped }, delivery) = outbox.standing().await?;
    let waiting = counted(waiting, "event");
    ensure!(
        stopped == 0,
        "it answered 410 Gone, so nothing is sent; {waiting} waiting. Set a new address, or run `flowdesk webhooks resend`."
    );
    ensure!(
        given_up == 0,
        "{} given up. `flowdesk webhooks list` says why, and `flowdesk webhooks resend` tries again.",
        counted(given_up, "event")
    );
    let last = delivery.as_ref().and_then(|delivery| delivery.delivered_at);
    let last =
        last.map_or("nothing has been delivered yet".into(), |time| format!("last delivery at {:.0}", from_ms(time)));
    if let Some(Delivery { failure: Some(cause), tried_at, .. }) = delivery {
        bail!(
            "the latest try, at {:.0}, failed: {cause}; {waiting} waiting; {last}. Check the address.",
            from_ms(tried_at)
        );
    }
    Ok(((), format!("{waiting} waiting; {last}")))
}

/// Also says whether the server itself can read runs.
async fn credential(source: Source, app: &AppFlags, http: &HttpFlags) -> anyhow::Result<(bool, String)> {
    let Some(credential) = app.credential(source, Some(http))? else {
        return Ok((true, "the demo needs none".into()));
    };
    let is_own = !matches!(credential, Credential::OnBehalfOf(_));
    if is_own {
        credential.token(&Caller::local()).await?;
    }
    Ok((is_own, format!("from {}", credential.describe())))
}

async fn environment(sources: &[Context], is_given: bool) -> anyhow::Result<((), String)> {
    let list = flows::environments(sources, &Caller::local(), ListEnvironmentsArgs::default()).await?;
    let chosen = list.environments.iter().find(|environment| environment.is_default);
    let ids: Vec<_> = list.environments.iter().map(|environment| &*environment.id).collect();
    ensure!(!ids.is_empty(), "this account sees none. In Azure, it needs a role such as Reader in a subscription.");
    if chosen.is_none() && !is_given {
        return Ok(((), format!("none is the default, so calls span {}", ids.join(", "))));
    }
    let chosen = chosen
        .with_context(|| format!("it is not among this account's. Set --environment to one of: {}.", ids.join(", ")))?;
    Ok(((), format!("{} ({})", chosen.name, chosen.id)))
}

async fn read(context: &Context) -> anyhow::Result<((), String)> {
    let list = runs::list(
        std::slice::from_ref(context),
        &Caller::local(),
        ListRunsArgs { limit: Some(1), ..ListRunsArgs::default() },
    )
    .await?;
    let found =
        list.runs.first().map_or("there are no runs".into(), |run| format!("the latest run is of {}", run.flow));
    let unread = list.incomplete.iter().map(|omission| format!("; not read: {} ({})", omission.what, omission.why));
    Ok(((), found + &unread.collect::<String>()))
}

/// Each by a query of its own, since one refusal names only one.
async fn privileges(report: &mut Report, context: &Context) -> anyhow::Result<()> {
    let Some(feed) = context.source.feed() else { return Ok(()) };
    let (access, newest) =
        (&Access::new(&Caller::local()), FeedQuery { period: now_ms()..i64::MAX, ..FeedQuery::default() });
    for Environment { id, .. } in context.source.environments(access).await? {
        let runs = async {
            feed.runs(access, &id, &newest, None).await?;
            ensure!(
                feed.sees_all(access, &id, false).await.unwrap_or(true),
                "it holds only for some flows' runs. Give it for the whole organisation."
            );
            Ok(())
        };
        let outcomes = [
            ("prvReadWorkflow", context.source.flows(access, &id).await.map(drop).map_err(Into::into)),
            ("prvReadflowrun", runs.await),
            ("prvReadflowevent", feed.latest_gap(access, &id).await.map(drop).map_err(Into::into)),
        ];
        for (privilege, outcome) in outcomes {
            report.note(&format!("{id} {privilege}"), outcome.map(|()| ((), "granted".into())));
        }
    }
    Ok(())
}

/// Tries Microsoft Graph with one flow's owner.
async fn owners_names(context: &Context) -> Option<String> {
    let owner = context.history.store.flow_settings().await.ok()?.into_iter().find_map(|it| it.flow.owner)?;
    let error = context.source.person(&Access::new(&Caller::local()), &owner).await.err()?;
    Some(format!("Owners are shown by id, and flows whose owners have left are not found. {error}"))
}

async fn public_url(url: &str) -> anyhow::Result<((), String)> {
    let answer = async { net::CLIENT.get(format!("{url}/healthz")).send().await?.error_for_status()?.text().await };
    let problem = match answer.await {
        Ok(text) if text == "ok" => return Ok(((), format!("{url} reaches a running Flowdesk"))),
        Ok(_) => "something else answers there".into(),
        Err(error) => net::describe(error),
    };
    Err(anyhow!(
        "{url}/healthz: {problem}. Start the server with this --public-url, and let the tunnel or proxy pass anonymous requests to it."
    ))
}
