//! Which runs a caller wants in a plan. It is stored with the plan.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use flowdesk_shared::plans::{MAX_PLAN_RUNS, PlanArgs};
use flowdesk_shared::problem::Code;
use flowdesk_shared::runs::Advice;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::automation::history::queries::END_OF_TIME;
use crate::automation::inspect::diagnosis::read_cause_id;
use crate::automation::recovery::Assignee;
use crate::automation::sources::SourceRun;
use crate::model::link::NamedRuns;
use crate::platform::identity::Caller;
use crate::support::error::{Result, refuse};
use crate::support::text::has_ignoring_case;
use crate::support::time::{self, default_since};
use crate::support::words::search_words;

#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct PlanFilter {
    pub environment: Option<String>,
    pub flow: Option<String>,
    pub team: Option<String>,
    pub assignee: Option<Assignee>,
    pub since: Option<Timestamp>,
    pub until: Option<Timestamp>,
    pub cause: Option<String>,
    pub run_ids: Option<BTreeSet<String>>,
    /// The flow id of each run that was given as a link.
    pub linked_flows: BTreeMap<String, String>,
    pub search: Option<String>,
    pub advice: Option<Vec<Advice>>,
    pub exclude: BTreeSet<String>,
    pub include_superseded: bool,
    /// Where the service offers that.
    pub from_failed_step: bool,
    /// The runs of a plan that a person has seen, from which this one only leaves some out.
    #[serde(skip)]
    pub seen: Option<BTreeSet<String>>,
}

impl PlanFilter {
    pub fn read(args: PlanArgs, caller: &Caller) -> Result<Self> {
        let (since, until) = time::window(args.since.as_deref(), args.until.as_deref())?;
        time::check_has_begun(since)?;
        let named = args.run_ids.map(|ids| NamedRuns::read("runIds", &ids)).transpose()?;
        let (run_ids, linked_flows) = named.map(|named| (named.ids, named.flows)).unzip();
        args.search.as_deref().map(search_words).transpose()?;
        let takes_any_age =
            run_ids.is_some() || args.search.is_some() || args.cause.is_some() || args.assignee.is_some();
        match run_ids.as_ref().map(BTreeSet::len) {
            Some(0) => refuse!("runIds is empty. Name some runs, or leave it out to plan by flow, cause or time."),
            Some(count) => check_size(count)?,
            None if since.is_none() && !takes_any_age && until.is_some_and(|until| until <= default_since()) => {
                refuse!(
                    InvalidPeriod,
                    "until is more than 24 hours ago, which is the default for since. Give since too."
                )
            }
            None => {}
        }
        if args.advice.as_ref().is_some_and(Vec::is_empty) {
            refuse!("advice is empty. Name some, such as retry, or leave it out.");
        }
        Ok(Self {
            environment: args.environment,
            flow: args.flow,
            team: args.team,
            assignee: args.assignee.map(|given| Assignee::read(&given, caller)),
            since: since.or_else(|| (!takes_any_age).then(default_since)),
            until,
            cause: args.cause.as_deref().map(read_cause_id).transpose()?,
            run_ids,
            linked_flows: linked_flows.unwrap_or_default(),
            search: args.search,
            advice: args.advice,
            exclude: NamedRuns::read("exclude", &args.exclude.unwrap_or_default())?.ids,
            include_superseded: args.include_superseded == Some(true),
            from_failed_step: args.from_start != Some(true),
            seen: None,
        })
    }

    /// Naming a run is asking for it.
    pub fn takes_superseded(&self) -> bool {
        self.include_superseded || self.run_ids.is_some()
    }

    /// Whether a doubt counts, or the caller has asked for such runs.
    pub fn heeds(&self, doubt: Code) -> bool {
        match doubt {
            Code::Superseded | Code::MaybeSuperseded => !self.takes_superseded(),
            Code::Child => self.run_ids.is_none(),
            _ => true,
        }
    }

    pub fn period(&self) -> Range<i64> {
        self.since.map_or(0, Timestamp::as_millisecond)..self.until.map_or(END_OF_TIME, Timestamp::as_millisecond)
    }

    /// `since` is compared with a failure's end, as health does.
    pub fn includes(&self, run: &SourceRun) -> bool {
        self.run_ids.as_ref().map_or(run.failed_at().is_some(), |ids| has_ignoring_case(ids, &run.id))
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
