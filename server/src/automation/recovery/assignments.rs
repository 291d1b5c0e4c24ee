//! Whose turn a failure is: that of its chain's assignee, or else of its cause's.

use std::collections::HashMap;

use super::Chains;
use crate::automation::history::queries::{FailureGroup, FlowNumber, StoredRun};
use crate::automation::history::{History, Scope, linked};
use crate::automation::records::decisions::Decided;
use crate::platform::identity::Caller;
use crate::support::error::Result;
use crate::support::text::{one_line, same_ignoring_case};

/// The assignments of causes, by flow.
pub struct Assignments(HashMap<FlowNumber, Vec<Decided>>);

/// The names that one person may have been given.
#[derive(Clone, Debug, serde::Serialize, serde::Deserialize)]
pub struct Assignee(Vec<String>);

impl Assignee {
    pub fn read(given: &str, caller: &Caller) -> Self {
        let me = Self::of(caller);
        if same_ignoring_case(given, "me") || me.is(Some(given)) { me } else { Self(vec![one_line(given)]) }
    }

    pub fn of(caller: &Caller) -> Self {
        let sign_in_names = caller.account.iter().flat_map(|account| &account.member_names);
        Self([&caller.name].into_iter().chain(sign_in_names).cloned().collect())
    }

    pub fn name(&self) -> &str {
        &self.0[0]
    }

    pub fn is(&self, assignee: Option<&str>) -> bool {
        assignee.is_some_and(|assignee| self.0.iter().any(|name| same_ignoring_case(name, assignee)))
    }
}

impl Assignments {
    pub async fn read(history: &History, scope: &Scope) -> Result<Self> {
        let mut by_flow = HashMap::<_, Vec<_>>::new();
        for (flow, decided) in history.store.assigned_causes(&scope.readable_flows()).await? {
            by_flow.entry(flow).or_default().push(decided);
        }
        Ok(Self(by_flow))
    }

    /// Of failures that were not assigned themselves.
    pub fn of_group(&self, group: &FailureGroup) -> Option<String> {
        let holds = |it: &&Decided| group.may_have_cause(&it.target);
        self.0.get(&group.flow)?.iter().filter(holds).max_by_key(|decided| decided.at)?.assignee.clone()
    }

    pub fn of_run(&self, stored: &StoredRun, chains: &Chains) -> Option<String> {
        chains.assignment(&stored.run.id).cloned().unwrap_or_else(|| self.of_group(&FailureGroup::of(stored)))
    }
}

pub async fn keep_assigned(history: &History, scope: &Scope, runs: &mut Vec<StoredRun>, to: &Assignee) -> Result<()> {
    let (assignments, ids) =
        (Assignments::read(history, scope).await?, runs.iter().map(|it| it.run.id.clone()).collect());
    let linked = linked(&history.store, &scope.readable_flows(), ids, i64::MAX).await?;
    let chains: HashMap<_, _> = linked.iter().map(|(flow, linked)| (*flow, Chains::of(linked))).collect();
    runs.retain(|stored| {
        chains.get(&stored.flow).is_some_and(|chains| to.is(assignments.of_run(stored, chains).as_deref()))
    });
    Ok(())
}
