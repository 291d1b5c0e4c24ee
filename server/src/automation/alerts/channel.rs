//! Who hears of which flows.

use std::sync::Arc;

use crate::automation::history::queries::KnownFlow;
use crate::model::team;
use crate::platform::outbox::Outbox;

/// The addresses in one variable.
#[derive(Clone)]
pub struct Channel {
    /// The variable's ending. It is empty for the channel that gets the rest.
    pub team: String,
    pub outboxes: Vec<Arc<Outbox>>,
}

impl Channel {
    pub fn is_of(&self, team: &str) -> bool {
        !self.team.is_empty() && team::is_named_by(team, &self.team)
    }

    /// Each flow has exactly one among `all`.
    pub(super) fn hears_of(&self, flow: &KnownFlow, all: &[Self]) -> bool {
        let own = flow.flow.team.as_ref().and_then(|team| all.iter().find(|channel| channel.is_of(team)));
        own.map_or("", |channel| &channel.team) == self.team
    }
}
