//! How each flow's latest runs stand, whatever the period.

use std::collections::HashMap;

use flowdesk_shared::runs::Phase::{Cancelled, Failed, Other, Running, Succeeded};

use crate::automation::history::Scope;
use crate::automation::history::queries::{FlowNumber, HistoryStore, KnownFlow, RunNumber, UnderWay};
use crate::support::error::Result;

pub struct LatestRuns {
    /// The latest that is no resubmission. It is read only where runs are expected.
    pub last_triggered: Option<RunNumber>,
    pub under_way: Option<UnderWay>,
    /// The first and the last failure after which nothing has succeeded.
    pub failing: Option<(RunNumber, RunNumber)>,
}

/// By readable flow.
pub async fn in_scope(store: &HistoryStore, scope: &Scope) -> Result<HashMap<FlowNumber, LatestRuns>> {
    let is_expected =
        |flow: &KnownFlow| flow.expect_every.is_some() || flow.setup.as_ref().is_some_and(|it| it.schedule.is_some());
    let phases = [Running, Succeeded, Failed, Cancelled, Other];
    let mut triggered = store.last_triggered(&scope.readable_where(is_expected), &phases).await?;
    let mut under_way = store.under_way(&scope.readable_where(|flow| flow.has_running)).await?;
    let mut failing = store.failing(&scope.readable_flows()).await?;
    let latest = |flow: &KnownFlow| {
        let number = &flow.number;
        let (last_triggered, under_way) = (triggered.remove(number), under_way.remove(number));
        (*number, LatestRuns { last_triggered, under_way, failing: failing.remove(number) })
    };
    Ok(scope.readable().map(latest).collect())
}
