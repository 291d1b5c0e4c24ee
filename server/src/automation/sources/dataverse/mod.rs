//! Dataverse's Web API, which Microsoft supports. It records solution flows' and desktop flows' runs, without steps.

mod organisation;
mod wire;

use jiff::Timestamp;
use std::sync::Arc;
use std::time::Duration;

use async_trait::async_trait;
use flowdesk_shared::problem::Code;
use flowdesk_shared::runs::{Environment, Flow};
use serde_json::Value;
use url::Url;

use self::organisation::Organisation;
use self::wire::{CLOUD, CLOUD_RUNS, DESKTOP, DESKTOP_RUNS, Event, FLOW_COLUMNS, Run, RunTable, Workflow};
use super::{
    Access, Action, FEED_PAGE, Feed, FeedQuery, FlowDetails, FlowRef, Gap, Link, Output, Page, Paging, Partial,
    RunFilter, RunSource, SourceRun, Start,
};
use crate::platform::cache::{Cache, cache};
use crate::platform::identity::Credential;
use crate::support::error::{Error, Kind, Result, refuse};
use crate::support::text::quoted;
use crate::support::time::from_ms;

const FLOWS_A_PAGE: i64 = 5_000;
/// A definition can have 250 kB.
const DEFINITIONS_A_PAGE: i64 = 50;

pub struct Dataverse {
    /// Never empty.
    organisations: Vec<Organisation>,
    /// By account and organisation. All applications of a tenant share 25,000 requests a day.
    listings: Cache<(String, String), Arc<Vec<Flow>>>,
}

pub fn only_recorded() -> Error {
    let why = "Dataverse only records how runs ended. It has no steps or trigger data, and starts, cancels or switches \
               nothing. Use the portal, or add --source power-automate.";
    Kind::Refused.because(why).coded(Code::OnlyRecorded)
}

impl Dataverse {
    pub fn new(organisations: Vec<(Url, Credential)>, listing_lifetime: Duration) -> Self {
        let organisations =
            organisations.into_iter().map(|(url, credential)| Organisation::new(url, credential)).collect();
        Self { organisations, listings: cache(1_000, listing_lifetime) }
    }

    fn organisation(&self, id: &str) -> Result<&Organisation> {
        match self.organisations.iter().find(|it| it.id.eq_ignore_ascii_case(id)) {
            Some(organisation) => Ok(organisation),
            None => refuse!(
                EnvironmentNotFound(id),
                "There is no environment {}. list_environments shows those that there are.",
                quoted(id)
            ),
        }
    }

    async fn list(organisation: &Organisation, access: &Access) -> Result<Arc<Vec<Flow>>> {
        let query = format!("$select={FLOW_COLUMNS}&$filter=category eq {CLOUD} or category eq {DESKTOP}");
        let (first, mut paging, mut flows) = (organisation.url(&["workflows"], &query)?, Paging::default(), Vec::new());
        while !paging.has_ended() {
            let page =
                organisation.page::<Workflow>(access, first.clone(), paging.link()?.as_deref(), FLOWS_A_PAGE).await?;
            let flow = |row: &Workflow| Flow { organisation: organisation.name.clone(), ..row.flow() };
            flows.extend(paging.take(page, |row| &row.workflowid).iter().map(flow));
        }
        Ok(Arc::new(flows))
    }
}

#[async_trait]
impl Feed for Dataverse {
    async fn runs(
        &self,
        access: &Access,
        environment: &str,
        query: &FeedQuery,
        page: Option<&str>,
    ) -> Result<Page<(String, SourceRun)>> {
        let RunTable { set, columns, started, ended, has_failed, .. } =
            if query.is_desktop { DESKTOP_RUNS } else { CLOUD_RUNS };
        // Its times have whole seconds.
        let time = |ms: i64| format!("{:.0}", from_ms(ms));
        let conditions = [
            Some(format!("{started} ge {}", time(query.period.start))),
            (query.period.end != i64::MAX).then(|| format!("{started} lt {}", time(query.period.end + 999))),
            query.ended_since.map(|since| format!("{ended} ge {}", time(since))),
            query.least_ms.map(|least| format!("duration ge {least}")),
            query.only_failures.then(|| has_failed.into()),
        ];
        let (organisation, filter) =
            (self.organisation(environment)?, Vec::from_iter(conditions.into_iter().flatten()).join(" and "));
        let first = organisation.url(&[set], &format!("$select={columns}&$filter={filter}&$orderby={started} desc"))?;
        Ok(organisation.page(access, first, page, FEED_PAGE).await?.map(Run::into_run).readable())
    }

    async fn definitions(
        &self,
        access: &Access,
        environment: &str,
        saved_since: Option<Timestamp>,
        page: Option<&str>,
    ) -> Result<Page<FlowDetails>> {
        let organisation = self.organisation(environment)?;
        let edited = saved_since.map(|time| format!(" and modifiedon ge {time:.0}")).unwrap_or_default();
        let first = organisation
            .url(&["workflows"], &format!("$select={FLOW_COLUMNS},clientdata&$filter=category eq {CLOUD}{edited}"))?;
        Ok(organisation.page(access, first, page, DEFINITIONS_A_PAGE).await?.map(Workflow::into_details))
    }

    async fn latest_gap(&self, access: &Access, environment: &str) -> Result<Option<Gap>> {
        let organisation = self.organisation(environment)?;
        let query = "$select=eventcode,createdon&$filter=eventtype eq 'FlowRunIngestion'&$orderby=createdon desc";
        let events = organisation.page(access, organisation.url(&["flowevents"], query)?, None, FEED_PAGE).await?;
        Ok(events.items.into_iter().filter_map(Event::into_gap).max_by_key(|gap| gap.at))
    }

    async fn sees_all(&self, access: &Access, environment: &str, is_desktop: bool) -> Result<bool> {
        let organisation = self.organisation(environment)?;
        let me: Value = organisation.get(access, organisation.url(&["WhoAmI"], "")?).await?;
        let user = format!("systemusers({})", me["UserId"].as_str().unwrap_or_default());
        let RunTable { privilege, .. } = if is_desktop { DESKTOP_RUNS } else { CLOUD_RUNS };
        let function =
            format!("Microsoft.Dynamics.CRM.RetrieveUserPrivilegeByPrivilegeName(PrivilegeName='{privilege}')");
        let answer: Value = organisation.get(access, organisation.url(&[&user, &function], "")?).await?;
        Ok(answer["RolePrivileges"].as_array().into_iter().flatten().any(|privilege| privilege["Depth"] == "Global"))
    }
}

#[async_trait]
impl RunSource for Dataverse {
    fn name(&self) -> &'static str {
        "dataverse"
    }

    fn feed(&self) -> Option<&dyn Feed> {
        Some(self)
    }

    fn is_remote(&self) -> bool {
        true
    }

    async fn account(&self, access: &Access) -> Result<String> {
        self.organisations[0].client.account(access).await
    }

    /// The portal's addresses need the environment's own id, which an organisation's URL does not give.
    fn portal_url(&self, _: &FlowRef, _: &str) -> Option<String> {
        None
    }

    fn flow_url(&self, _: &FlowRef) -> Option<String> {
        None
    }

    async fn environments(&self, _: &Access) -> Result<Vec<Environment>> {
        let environment = |it: &Organisation| Environment {
            id: it.id.clone(),
            name: it.id.clone(),
            is_default: false,
            source: self.kind(),
        };
        Ok(self.organisations.iter().map(environment).collect())
    }

    async fn flows(&self, access: &Access, environment: &str) -> Result<Partial<Flow>> {
        let organisation = self.organisation(environment)?;
        let key = (self.account(access).await?, organisation.id.clone());
        // Not joined, since a call must not wait for the reader's pace.
        let flows = match self.listings.get(&key).await {
            Some(flows) => flows,
            None => {
                let flows = Self::list(organisation, access).await?;
                self.listings.insert(key, flows.clone()).await;
                flows
            }
        };
        Ok(flows.to_vec().into())
    }

    async fn flow(&self, access: &Access, environment: &str, id: &str) -> Result<Flow> {
        Ok(self.flow_details(access, environment, id).await?.flow)
    }

    async fn flow_details(&self, access: &Access, environment: &str, id: &str) -> Result<FlowDetails> {
        let missing = || {
            Kind::NotFound
                .because("The flow was not found. Dataverse has only solutions' flows.")
                .coded(Code::FlowNotFound)
        };
        let (organisation, id) = (self.organisation(environment)?, uuid::Uuid::try_parse(id).map_err(|_| missing())?);
        let url = organisation.url(&[&format!("workflows({id})")], &format!("$select={FLOW_COLUMNS},clientdata"))?;
        let row = organisation
            .get(access, url)
            .await
            .map_err(|error| if error.kind == Kind::NotFound { missing() } else { error });
        row.map(Workflow::into_details)
    }

    async fn ready_to_write(&self, _: &Access) -> Result<()> {
        Err(only_recorded())
    }

    async fn runs(&self, _: &Access, _: &FlowRef, _: &RunFilter, _: Option<&str>) -> Result<Page<SourceRun>> {
        Err(only_recorded())
    }

    async fn run(&self, _: &Access, _: &FlowRef, _: &str) -> Result<SourceRun> {
        Err(only_recorded())
    }

    async fn actions(&self, _: &Access, _: &FlowRef, _: &str) -> Result<Partial<Action>> {
        Err(only_recorded())
    }

    async fn iterations(&self, _: &Access, _: &FlowRef, _: &str, _: &str, _: Option<&str>) -> Result<Page<Action>> {
        Err(only_recorded())
    }

    async fn content(&self, _: &Access, _: &Link, _: usize) -> Result<Output> {
        Err(only_recorded())
    }

    async fn trigger_checks(&self, _: &Access, _: &FlowRef, _: Option<&str>) -> Result<Vec<Action>> {
        Err(only_recorded())
    }

    async fn callback(&self, _: &Access, _: &FlowRef, _: &str) -> Result<Link> {
        Err(only_recorded())
    }

    async fn start(&self, _: &Access, _: &FlowRef, _: &Start) -> Result<Option<String>> {
        Err(only_recorded())
    }

    async fn cancel(&self, _: &Access, _: &FlowRef, _: &str) -> Result<()> {
        Err(only_recorded())
    }

    async fn switch(&self, _: &Access, _: &FlowRef, _: bool) -> Result<()> {
        Err(only_recorded())
    }
}
