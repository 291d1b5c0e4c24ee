//! The job that looks at the history once every watch interval, on one replica at a time.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use async_trait::async_trait;
use flowdesk_shared::answer::Part;
use flowdesk_shared::findings::FindingKind;
use flowdesk_shared::problem::Code;

use super::Observation;
use super::findings::{self, UNREAD};
use super::rules::{self, MEMORY_MS, Step};
use crate::automation::Context;
use crate::automation::findings::in_scope;
use crate::automation::history::Scope;
use crate::automation::history::queries::{Incident, NewFailures};
use crate::automation::sources::Access;
use crate::platform::identity::Caller;
use crate::platform::jobs::Job;
use crate::platform::outbox::Outbox;
use crate::support::error::{Kind, Result};
use crate::support::time::{DAY_MS, now_ms, until_ms};

pub struct AlertWatch {
    pub context: Context,
    pub outboxes: Vec<Arc<Outbox>>,
    /// Alerts may hold business data.
    pub names_subjects: bool,
}

/// What one round has found. Without a scope, Flowdesk cannot read, and only that is known.
struct Round {
    scope: Option<Scope>,
    troubles: BTreeMap<String, Observation>,
    /// What could not be read in this round.
    unread: Vec<Part>,
    unexamined_since: Option<i64>,
}

#[async_trait]
impl Job for AlertWatch {
    const NAME: &'static str = "alerts";

    async fn round(&self) -> Result<Duration> {
        let turns = format!("alerts {} every {}", self.context.source.name(), self.context.history.settings.beat_ms());
        if self.context.store.take_turn(&turns, self.context.history.settings.beat_ms(), now_ms()).await?.is_some() {
            self.act(self.look().await?).await?;
        }
        Ok(until_ms(self.context.store.next_turn(&turns).await?))
    }
}

impl AlertWatch {
    async fn look(&self) -> Result<Round> {
        let (access, store) = (&Access::new(&Caller::local()), &self.context.history.store);
        let service = self.context.source.kind().service();
        let noticed_since = store.watched_since().await?;
        let scope = match self.context.history.watched(access).await {
            Err(error) if error.kind != Kind::Database => {
                let troubles = [(UNREAD.into(), findings::blindness(service, error.problem.code))].into();
                return Ok(Round { scope: None, troubles, unread: Vec::new(), unexamined_since: None });
            }
            scope => scope?,
        };
        // After a long pause, what failed days ago is no news.
        let failed_since = now_ms() - DAY_MS;
        let news = NewFailures {
            flows: &scope.readable_flows(),
            noticed_since: noticed_since.max(failed_since),
            failed_since,
        };
        let unexamined_since = store.assign_failures(&news).await?;
        let (found, omissions) = in_scope(&self.context, access, &scope).await?;
        let mut troubles = findings::observe(&scope, found, self.names_subjects);
        for (id, name) in self.context.history.unlisted_environments(&scope).await? {
            troubles.insert(
                format!("{UNREAD} {id}"),
                findings::blindness(&format!("{service}, {name}"), Code::Unreachable),
            );
        }
        let unread = omissions.iter().map(|omission| omission.part).collect();
        Ok(Round { scope: Some(scope), troubles, unread, unexamined_since })
    }

    async fn act(&self, round: Round) -> Result<()> {
        let (store, beat) = (&self.context.history.store, self.context.history.settings.beat_ms());
        for (trouble, seen) in &round.troubles {
            store.note_trouble(seen.summary.finding, trouble).await?;
        }
        let (all, mut due) = (store.incidents(now_ms() - MEMORY_MS).await?, Vec::new());
        for incident in all.iter().filter(|incident| incident.resolved_at.is_none()) {
            let Some(seen) = self.observe(&round, incident).await? else { continue };
            match rules::next_step(incident, &seen, &all, now_ms(), beat) {
                Step::Wait => {}
                Step::Open => due.push((incident, seen)),
                Step::Resolve => self.resolve(incident, &all, self.left_of(&round, incident, &all).await?).await?,
                Step::SetClearSince(time) => store.set_clear_since(incident, time).await?,
            }
        }
        for group in rules::alerts_for(due, &all, now_ms(), beat) {
            self.open(&group).await?;
        }
        Ok(())
    }

    /// `None` if nothing is known of it for now.
    async fn observe(&self, round: &Round, incident: &Incident) -> Result<Option<Observation>> {
        Ok(match (incident.finding.map(|kind| kind.0), round.troubles.get(&incident.trouble), &round.scope) {
            (Some(_), Some(seen), _) => Some(seen.clone()),
            (_, _, None) => None,
            (Some(FindingKind::ConnectionBroken), ..) if round.unread.contains(&Part::Connections) => None,
            (Some(FindingKind::ApprovalExpiring), ..) if round.unread.contains(&Part::Waiting) => None,
            (Some(_), None, _) => Some(Observation { is_over: true, ..Observation::default() }),
            (None, _, Some(scope)) => Some(self.observe_failures(scope, incident, round.unexamined_since).await?),
        })
    }

    /// The failures of an incident's alert that still need somebody.
    async fn left_of(&self, round: &Round, incident: &Incident, all: &[Incident]) -> Result<usize> {
        let mut left = 0;
        for other in
            all.iter().filter(|other| other.finding.is_none() && other.alert.is_some() && other.alert == incident.alert)
        {
            left += self.observe(round, other).await?.map_or(0, |seen| seen.summary.count);
        }
        Ok(left)
    }
}
