//! Which runs a caller wants in a plan, and in which flows they may be.

use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;

use flowdesk_shared::plans::{MAX_PLAN_RUNS, PlanArgs};
use flowdesk_shared::runs::{Flow, Phase};
use flowdesk_shared::status::FlowState;
use jiff::Timestamp;

use crate::diagnosis::is_cause_id;
use crate::error::{Error, Result, refuse};
use crate::health::default_since;
use crate::runs::Desk;
use crate::runs::reading::Feed;
use crate::sources::{FlowRef, RunFilter, SourceRun};
use crate::text::quoted;
use crate::time;

#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Selection {
    environment: Option<String>,
    flow: Option<String>,
    since: Option<Timestamp>,
    until: Option<Timestamp>,
    pub cause: Option<String>,
    pub run_ids: Option<BTreeSet<String>>,
}

/// A flow to look in.
pub struct Search {
    pub flow: Arc<FlowRef>,
    pub is_on: bool,
    /// Named runs that are known to be in this flow, however long ago they ran.
    named: Vec<String>,
    /// How far back to look for any others.
    since: Option<Timestamp>,
}

pub struct Scope {
    pub environment: String,
    pub searches: Vec<Search>,
    /// Why some flows may be missing.
    pub list_error: Option<Error>,
}

impl Selection {
    pub fn read(args: PlanArgs) -> Result<Self> {
        let (since, until) = time::window(args.since.as_deref(), args.until.as_deref())?;
        let run_ids: Option<BTreeSet<_>> = args.run_ids.map(|ids| ids.iter().map(|id| id.trim().to_owned()).collect());
        match run_ids.as_ref().map(BTreeSet::len) {
            Some(0) => refuse!("runIds is empty. Name some runs, or leave it out to plan by flow, cause or time."),
            Some(count) => check_size(count)?,
            None if since.is_none() && until.is_some_and(|until| until <= default_since()) => {
                refuse!(
                    InvalidPeriod,
                    "until is more than 24 hours ago, which is the default for since. Give since too."
                )
            }
            None => {}
        }
        if let Some(cause) = args.cause.as_ref().filter(|cause| !is_cause_id(cause.trim())) {
            refuse!("cause must be a cause's id from flow_health, not {}.", quoted(cause));
        }
        Ok(Self { environment: args.environment, flow: args.flow, since, until, cause: args.cause, run_ids })
    }

    pub fn includes(&self, run: &SourceRun) -> bool {
        self.run_ids.as_ref().map_or(run.phase() == Phase::Failed, |ids| ids.contains(&run.id))
            && self.since.is_none_or(|since| run.started >= since)
            && self.until.is_none_or(|until| run.started < until)
    }
}

pub fn check_size(count: usize) -> Result<()> {
    if count > MAX_PLAN_RUNS {
        refuse!(
            PlanTooLarge,
            "A plan holds at most 10,000 runs, and this one would have {count}. Narrow it by flow, cause or time."
        );
    }
    Ok(())
}

impl Desk {
    pub(super) async fn scope(&self, selection: &Selection) -> Result<Scope> {
        let (mut homes, mut has_strays) = (HashMap::<String, Vec<String>>::new(), selection.run_ids.is_none());
        let mut environment = selection.environment.clone();
        for id in selection.run_ids.iter().flatten() {
            match self.home_of(id).await? {
                Some((home, flow_id)) => {
                    environment.get_or_insert(home);
                    homes.entry(flow_id).or_default().push(id.clone());
                }
                None => has_strays = true,
            }
        }
        let environment = self.environment(environment.as_deref()).await?;
        self.forget_flows(&environment).await;
        let flows = self.chosen_flows(&environment, selection.flow.as_deref()).await?;
        let search = |flow: &Flow| Search {
            flow: FlowRef::new(&environment, &flow.id, &flow.name),
            is_on: flow.state == FlowState::Started,
            named: match (&selection.flow, &selection.run_ids) {
                (Some(_), Some(ids)) => ids.iter().cloned().collect(),
                _ => homes.remove(&flow.id).unwrap_or_default(),
            },
            since: has_strays.then(|| selection.since.unwrap_or_else(default_since)),
        };
        let searches = flows
            .items
            .iter()
            .map(search)
            .filter(|search| search.since.is_some() || !search.named.is_empty())
            .collect();
        Ok(Scope { environment, searches, list_error: flows.error.clone() })
    }

    /// The time from which a flow's runs must be read; `None` if it has none of those wanted.
    pub(super) async fn start_of(&self, search: &Search) -> Result<Option<Timestamp>> {
        if search.named.is_empty() {
            return Ok(search.since);
        }
        let wanted: BTreeSet<_> = search.named.iter().collect();
        let feed = Feed::new(&search.flow, RunFilter::default());
        let starts = |runs: &[Arc<SourceRun>]| {
            runs.iter().filter(|run| wanted.contains(&run.id)).map(|run| run.started).collect::<Vec<_>>()
        };
        feed.read_until(self, |feed| starts(&feed.runs()).len() == wanted.len()).await?;
        Ok(starts(&feed.runs()).into_iter().chain(search.since).min())
    }
}
