//! The flows that one answer is about, and what is known of them.

use std::borrow::Cow;
use std::collections::HashMap;
use std::sync::Arc;

use flowdesk_shared::answer::Omission;
use flowdesk_shared::source::Source;
use jiff::Timestamp;

use super::FEW_FLOWS;
use super::naming::named;
use crate::automation::history::queries::FlowNumber;
use crate::automation::history::queries::KnownFlow;
use crate::automation::history::queries::ReadableFlows;
use crate::automation::sources::FlowRef;
use crate::model::team;
use crate::platform::identity::Caller;
use crate::support::error::{Error, Kind, Result};
use crate::support::omission::OmissionBuilder;
use crate::support::time::{from_ms, now};

/// Only [`Rights`](super::rights::Rights) makes one, so its flows are the caller's.
#[derive(Clone)]
pub struct Scope {
    /// An id, or `all`.
    pub environment: String,
    pub environments: Vec<String>,
    /// Of the caller's flows, also of those that a team's filter leaves out.
    pub teams: Vec<String>,
    pub(super) source: Source,
    pub(super) viewer: Arc<str>,
    /// In the order of their numbers.
    pub(super) flows: Vec<KnownFlow>,
    /// The caller has asked for this one flow.
    pub(super) is_named: bool,
    pub(super) is_part: bool,
    pub(super) list_errors: Vec<Error>,
    /// Where it spans sources: those that did not answer, or only in part.
    pub(super) missing_sources: Vec<Omission>,
    /// By flow: why some of the runs that the answer needs have not been read.
    pub(super) lacks: HashMap<FlowNumber, Error>,
}

pub fn flow_ref(flow: &KnownFlow) -> Arc<FlowRef> {
    FlowRef::new(&flow.environment, &flow.flow.id, &flow.flow.name)
}

impl Scope {
    /// Several sources' scopes as one, to count in and to say what is missing. Each reads only through its own.
    pub fn joined<'a>(scopes: &[&'a Self], mut missing_sources: Vec<Omission>) -> Cow<'a, Self> {
        if scopes.len() == 1 && missing_sources.is_empty() {
            return Cow::Borrowed(scopes[0]);
        }
        for Self { list_errors, source, .. } in scopes {
            missing_sources.extend(list_errors.iter().map(|error| OmissionBuilder::flows_of(*source).after(error)));
        }
        let mut all = Self { missing_sources, list_errors: Vec::new(), ..scopes[0].clone() };
        for scope in &scopes[1..] {
            all.environments.extend_from_slice(&scope.environments);
            all.flows.extend_from_slice(&scope.flows);
            all.lacks.extend(scope.lacks.clone());
            all.teams = team::distinct(all.teams.iter().chain(&scope.teams));
        }
        all.flows.sort_by_key(|flow| flow.number);
        Cow::Owned(all)
    }

    /// Those that the caller's credential lists, and those that were deleted while it did.
    pub fn flows(&self) -> &[KnownFlow] {
        &self.flows
    }

    /// The flows whose stored runs the caller may see.
    pub fn readable(&self) -> impl Iterator<Item = &KnownFlow> {
        self.flows.iter().filter(|flow| flow.may_read())
    }

    /// For a search.
    pub fn names(&self) -> Vec<(FlowNumber, &str)> {
        self.flows.iter().map(|flow| (flow.number, &*flow.flow.name)).collect()
    }

    /// The readable ones, for a query.
    pub fn readable_flows(&self) -> ReadableFlows {
        self.readable_where(|_| true)
    }

    pub fn readable_where(&self, keep: impl Fn(&KnownFlow) -> bool) -> ReadableFlows {
        ReadableFlows(self.readable().filter(|flow| keep(flow)).map(|flow| flow.number).collect())
    }

    /// Empty unless that flow is readable.
    pub fn readable_one(&self, number: FlowNumber) -> ReadableFlows {
        ReadableFlows(self.flow(number).map(|flow| flow.number).into_iter().collect())
    }

    pub fn flow(&self, number: FlowNumber) -> Option<&KnownFlow> {
        self.listed(number).filter(|flow| flow.may_read())
    }

    /// Also one whose runs the caller may not read.
    pub fn listed(&self, number: FlowNumber) -> Option<&KnownFlow> {
        Some(&self.flows[self.flows.binary_search_by_key(&number, |flow| flow.number).ok()?])
    }

    /// A team is a filter, never a right.
    pub fn of_team(mut self, given: Option<&str>) -> Self {
        self.teams = team::distinct(self.flows.iter().filter_map(|flow| flow.flow.team.as_ref()));
        if let Some(given) = given {
            self.flows.retain(|flow| team::is_same(flow.flow.team.as_deref(), given));
            self.is_part = true;
        }
        self
    }

    /// Refuses a team that has no flow, unless some flows could not be listed.
    pub fn check_team(&self, given: Option<&str>) -> Result<()> {
        team::check_is_among(given.filter(|_| self.missing_flows().next().is_none()), &self.teams)
    }

    /// Whether the caller may see and change what was decided about a flow. With the server's own credential, nobody
    /// can have read more of it than they can.
    pub fn shares_decisions(&self, flow: &KnownFlow, caller: &Caller) -> bool {
        flow.may_read() || *self.viewer != *caller.id
    }

    /// For what is to be read of some flows only.
    pub fn part(&self, keep: impl Fn(&KnownFlow) -> bool) -> Self {
        let flows = self.flows.iter().filter(|flow| keep(flow)).cloned().collect();
        Self {
            environment: self.environment.clone(),
            environments: self.environments.clone(),
            teams: Vec::new(),
            source: self.source,
            viewer: self.viewer.clone(),
            flows,
            is_named: false,
            is_part: true,
            list_errors: Vec::new(),
            missing_sources: self.missing_sources.clone(),
            lacks: HashMap::new(),
        }
    }

    /// Whether one of its flows has this id or this whole name.
    pub fn has_flow_called(&self, given: &str) -> bool {
        !named(&Vec::from_iter(self.flows.iter().map(|flow| flow.flow.clone())), given).is_empty()
    }

    /// Stands for the account whose flows they are.
    pub fn viewer(&self) -> &str {
        &self.viewer
    }

    /// Whether it has all the caller's flows in its environments.
    pub fn is_whole(&self) -> bool {
        !self.is_named && !self.is_part
    }

    pub(super) fn is_small(&self) -> bool {
        self.flows.len() <= FEW_FLOWS
    }

    pub fn lack(&self, flow: &KnownFlow) -> Option<&Error> {
        self.lacks.get(&flow.number)
    }

    /// How many flows are still being read.
    pub fn loading(&self) -> usize {
        self.lacks.values().filter(|error| error.kind == Kind::Slow).count()
    }

    pub fn missing_flows(&self) -> impl Iterator<Item = Omission> {
        self.list_errors
            .iter()
            .map(|error| OmissionBuilder::flows().after(error))
            .chain(self.missing_sources.iter().cloned())
    }

    pub fn missing_runs(&self, flow: &KnownFlow) -> Option<Omission> {
        let (missing, error) = (OmissionBuilder::runs_of(&flow.flow.name), self.lack(flow)?);
        Some(match flow.read_periods.read_at().filter(|_| flow.may_read() && error.kind != Kind::Slow) {
            Some(time) => missing.because(error.problem.code, format!("Shown as stored at {}. {error}", from_ms(time))),
            None => missing.after(error),
        })
    }

    pub fn omissions(&self) -> Vec<Omission> {
        let runs = self.flows.iter().filter_map(|flow| self.missing_runs(flow));
        self.missing_flows().chain(self.unseen_runs()).chain(runs).collect()
    }

    /// Fails if nothing could be read, since a refusal must not look like good news.
    pub fn check_any_read(&self) -> Result<()> {
        let error = self.flows.iter().filter_map(|flow| self.lack(flow)).chain(&self.list_errors).next();
        match error.filter(|_| self.readable().next().is_none() && self.loading() == 0) {
            Some(error) => Err(error.clone()),
            None => Ok(()),
        }
    }

    /// When the flow that was read longest ago was.
    pub fn as_of(&self) -> Timestamp {
        self.readable()
            .filter(|flow| !flow.is_deleted)
            .filter_map(|flow| flow.read_periods.read_at())
            .min()
            .map_or_else(now, from_ms)
    }

    /// Since when the history of all readable flows is whole.
    pub fn whole_from(&self) -> Option<Timestamp> {
        let latest = |is_deleted| {
            self.readable()
                .filter(|flow| flow.is_deleted == is_deleted)
                .filter_map(|flow| flow.read_periods.whole_from())
                .max()
        };
        latest(false).or_else(|| latest(true)).map(from_ms)
    }
}
