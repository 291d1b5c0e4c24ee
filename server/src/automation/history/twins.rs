//! A solution's flow is in both the classic API and Dataverse. It counts once: as the classic API has it, with steps
//! and resubmission, for as long as that API serves it, and otherwise as Dataverse does.

use std::sync::{Arc, Weak};

use flowdesk_shared::runs::ALL_ENVIRONMENTS;

use super::{History, Scope};
use crate::automation::history::queries::KnownFlow;
use crate::model::twins::{Twins, are_twins};
use crate::support::error::Result;

impl History {
    pub fn pair(one: &Arc<Self>, other: &Arc<Self>) {
        one.beside.get_or_init(|| Arc::downgrade(other));
        other.beside.get_or_init(|| Arc::downgrade(one));
    }

    /// The other source, if it may have a better twin of a flow. One environment or flow is shown as it was asked for.
    pub(super) fn rival(&self, scope: &Scope) -> Option<Arc<Self>> {
        let is_contested = self.source().only_records() || !scope.flows.iter().all(KnownFlow::is_served);
        self.beside
            .get()
            .and_then(Weak::upgrade)
            .filter(|_| is_contested && scope.environment == ALL_ENVIRONMENTS && !scope.is_named)
    }
}

impl Scope {
    /// A source that does not answer has no twins.
    pub(super) fn leave_to(&mut self, other: Result<Scope>) {
        let others = other.iter().flat_map(|scope| &scope.flows);
        let twins = Twins::among(others.filter(|it| it.stands_for_twin()).map(|it| (&it.flow, ())));
        self.flows.retain(|it| !it.source.only_records() && it.is_served() || twins.of(&it.flow).is_none());
    }
}

impl KnownFlow {
    fn stands_for_twin(&self) -> bool {
        if self.source.only_records() { self.may_read() } else { self.is_served() }
    }

    /// Whether this one is shown in the place of `other`.
    pub fn outranks(&self, other: &Self) -> bool {
        let is_twin = self.source != other.source && are_twins(&self.flow, &other.flow);
        is_twin && if self.source.only_records() { !other.is_served() } else { self.is_served() }
    }
}
