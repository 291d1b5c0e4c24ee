//! What has been read of an environment so far.

use std::collections::HashMap;
use std::sync::Arc;

use flowdesk_shared::problem::Code;
use flowdesk_shared::runs::{Cause, Flow};
use jiff::Timestamp;

use super::tally::{Period, Tally};
use crate::diagnosis::{Diagnosis, cause_id};
use crate::error::{Error, Result};
use crate::sources::{Failure, Partial};

/// The index of a flow, and of one of its unrecovered failures.
pub type FailureIndex = (usize, usize);

#[derive(Default)]
pub struct Survey {
    /// Set once the flows are known.
    pub scope: Option<(String, Period)>,
    pub flows: Vec<Surveyed>,
    pub list_error: Option<Error>,
    /// How many flows have their tally, or an error in its place.
    pub counted: usize,
    /// By id: one example, and all the failures.
    pub causes: HashMap<String, (Cause, Vec<FailureIndex>)>,
    /// How many failures have been looked into.
    pub examined: usize,
    /// For each failure whose cause was not found, why not.
    pub unexplained: Vec<(Code, String)>,
    /// Reading again could tell more.
    pub has_read_errors: bool,
}

/// Each part is `None` until it has been read.
pub struct Surveyed {
    pub flow: Flow,
    pub tally: Option<Result<Tally>>,
    pub trigger: Option<Result<Option<Failure>>>,
    pub last_success: Option<Timestamp>,
}

impl Surveyed {
    pub fn counted(&self) -> Option<&Tally> {
        self.tally.as_ref()?.as_ref().ok()
    }
}

impl Survey {
    pub fn of(environment: &str, period: Period, flows: &Partial<Flow>) -> Self {
        let unread = |flow: &Flow| Surveyed { flow: flow.clone(), tally: None, trigger: None, last_success: None };
        Self {
            scope: Some((environment.into(), period)),
            flows: flows.items.iter().map(unread).collect(),
            list_error: flows.error.clone(),
            has_read_errors: flows.error.is_some(),
            ..Self::default()
        }
    }

    pub fn has_all_counts(&self) -> bool {
        self.scope.is_some() && self.counted == self.flows.len()
    }

    pub fn add_tally(&mut self, index: usize, tally: Result<Tally>) {
        self.counted += 1;
        self.has_read_errors |= tally.is_err();
        self.flows[index].last_success = tally.as_ref().ok().and_then(|tally| tally.last_success);
        self.flows[index].tally = Some(tally);
    }

    pub fn add_trigger(&mut self, index: usize, trigger: Result<Option<Failure>>, last_success: Option<Timestamp>) {
        self.has_read_errors |= trigger.is_err();
        let flow = &mut self.flows[index];
        (flow.trigger, flow.last_success) = (Some(trigger), last_success);
    }

    pub fn add_diagnosis(&mut self, failure: FailureIndex, diagnosis: Result<Arc<Diagnosis>>) {
        self.examined += 1;
        self.has_read_errors |= !diagnosis.as_ref().is_ok_and(|diagnosis| diagnosis.is_final);
        match diagnosis.as_ref().map(|diagnosis| (&diagnosis.cause, diagnosis.omissions.last())) {
            Ok((Some(cause), _)) => {
                self.causes.entry(cause_id(cause)).or_insert_with(|| (cause.clone(), Vec::new())).1.push(failure)
            }
            Ok((None, omission)) => {
                let why = omission.map(|omission| (omission.code.unwrap_or_default(), omission.why.clone()));
                self.unexplained.push(why.unwrap_or_default());
            }
            Err(error) => self.unexplained.push((error.problem.code, error.message.clone())),
        }
    }
}
