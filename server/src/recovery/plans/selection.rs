//! Which runs a caller wants in a plan. It is stored with the plan.

use std::collections::{BTreeMap, BTreeSet};

use flowdesk_shared::plans::{MAX_PLAN_RUNS, PlanArgs};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::diagnosis::is_cause_id;
use crate::error::{Result, refuse};
use crate::link::PortalLink;
use crate::sources::SourceRun;
use crate::text::quoted;
use crate::time::{self, default_since};

#[derive(Clone, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Selection {
    pub environment: Option<String>,
    pub flow: Option<String>,
    pub since: Option<Timestamp>,
    pub until: Option<Timestamp>,
    pub cause: Option<String>,
    pub run_ids: Option<BTreeSet<String>>,
    /// The flow id of each run that was given as a link.
    #[serde(default)]
    pub linked_flows: BTreeMap<String, String>,
}

impl Selection {
    pub fn read(args: PlanArgs) -> Result<Self> {
        let (since, until) = time::window(args.since.as_deref(), args.until.as_deref())?;
        time::check_has_begun(since)?;
        let mut linked_flows = BTreeMap::new();
        let id_of = |given: &String| match PortalLink::read(given) {
            None => Ok(given.trim().to_owned()),
            Some(PortalLink { flow: Some(flow), run: Some(run), .. }) => {
                linked_flows.insert(run.clone(), flow.to_lowercase());
                Ok(run)
            }
            Some(_) => refuse!("A link in runIds names no run. Give a flow's link as flow."),
        };
        let run_ids = args.run_ids.map(|ids| ids.iter().map(id_of).collect::<Result<BTreeSet<_>>>()).transpose()?;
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
        Ok(Self {
            environment: args.environment,
            flow: args.flow,
            since,
            until,
            cause: args.cause.map(|cause| cause.trim().to_lowercase()),
            run_ids,
            linked_flows,
        })
    }

    /// `since` is compared with a failure's end, as health does.
    pub fn includes(&self, run: &SourceRun) -> bool {
        self.run_ids.as_ref().map_or(run.failed_at().is_some(), |ids| ids.contains(&run.id))
            && self.since.is_none_or(|since| run.failed_at().unwrap_or(run.started) >= since)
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
