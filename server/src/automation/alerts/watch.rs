//! The job that looks at the history once every watch interval, on one replica at a time.

use std::collections::{BTreeMap, HashSet};
use std::time::Duration;

use async_trait::async_trait;
use flowdesk_shared::answer::Part;
use flowdesk_shared::findings::Finding;
use flowdesk_shared::findings::FindingKind::{ApprovalExpiring, ConnectionBroken, Quiet, Runaway, Slower};
use flowdesk_shared::problem::Code;

use super::Observation;
use super::channel::Channel;
use super::findings::{self, UNREAD};
use super::rules::{self, MEMORY_MS, Step};
use crate::automation::Context;
use crate::automation::findings::in_scope;
use crate::automation::history::Scope;
use crate::automation::history::queries::{FlowNumber, Incident, NewFailures};
use crate::automation::sources::Access;
use crate::platform::identity::Caller;
use crate::platform::jobs::Job;
use crate::support::error::{Kind, Result};
use crate::support::time::{DAY_MS, now_ms, until_ms};

pub struct AlertWatch {
    pub context: Context,
    /// The one that gets the rest is always among them, if without an address.
    pub channels: Vec<Channel>,
    /// Alerts may hold business data.
    pub names_subjects: bool,
}

/// What has been found of all flows.
#[derive(Default)]
struct Overview {
    /// Without one, Flowdesk cannot read, and only that is known.
    scope: Option<Scope>,
    findings: Vec<Finding>,
    /// By trouble: the places that Flowdesk does not see, or not in time.
    blind_spots: BTreeMap<String, Observation>,
    /// What could not be read in this round.
    unread: Vec<Part>,
}

/// What one round has found for one channel.
struct Round<'a> {
    overview: &'a Overview,
    channel: &'a Channel,
    troubles: BTreeMap<String, Observation>,
    in_maintenance: HashSet<FlowNumber>,
    unexamined_since: Option<i64>,
}

#[async_trait]
impl Job for AlertWatch {
    const NAME: &'static str = "alerts";

    async fn round(&self) -> Result<Duration> {
        let turns = format!("alerts {} every {}", self.context.source.name(), self.context.history.settings.beat_ms());
        if self.context.store.take_turn(&turns, self.context.history.settings.beat_ms(), now_ms()).await?.is_some() {
            let overview = self.look().await?;
            for channel in &self.channels {
                self.act(self.gather(&overview, channel).await?).await?;
            }
        }
        Ok(until_ms(self.context.store.next_turn(&turns).await?))
    }
}

impl AlertWatch {
    async fn look(&self) -> Result<Overview> {
        let (access, service) = (&Access::new(&Caller::local()), self.context.source.kind().service());
        self.context.history.store.watched_since().await?;
        let scope = match self.context.history.watched(access).await {
            Err(error) if error.kind != Kind::Database => {
                let blind_spots = [(UNREAD.into(), findings::blindness(service, error.problem.code))].into();
                return Ok(Overview { blind_spots, ..Overview::default() });
            }
            scope => scope?,
        };
        let (findings, omissions) = in_scope(&self.context, access, &scope).await?;
        let unlisted = self.context.history.unlisted_environments(&scope).await?;
        let blind_spot = |(id, name)| {
            (format!("{UNREAD} {id}"), findings::blindness(&format!("{service}, {name}"), Code::Unreachable))
        };
        let of_places =
            findings.iter().filter(|it| it.flow_id.is_empty()).map(|it| (it.id.clone(), findings::of_place(it)));
        Ok(Overview {
            scope: Some(scope),
            blind_spots: unlisted.into_iter().map(blind_spot).chain(of_places).collect(),
            findings,
            unread: omissions.iter().map(|omission| omission.part).collect(),
        })
    }

    /// Every channel hears that nothing can be read. An environment's name is not every team's affair.
    async fn gather<'a>(&self, overview: &'a Overview, channel: &'a Channel) -> Result<Round<'a>> {
        let is_told = overview.scope.is_none() || channel.team.is_empty();
        let troubles = if is_told { overview.blind_spots.clone() } else { BTreeMap::new() };
        let mut round = Round { overview, channel, troubles, in_maintenance: HashSet::new(), unexamined_since: None };
        let Some(scope) = &overview.scope else { return Ok(round) };
        let (store, scope) = (&self.context.history.store, scope.part(|flow| channel.hears_of(flow, &self.channels)));
        // After a long pause, what failed days ago is no news.
        let failed_since = now_ms() - DAY_MS;
        let noticed_since = store.watched_since().await?.max(failed_since);
        let news = NewFailures { flows: &scope.readable_flows(), noticed_since, failed_since };
        for window in self.windows(&scope).await? {
            self.keep_window(channel, &scope, &news, &window).await?;
            round.in_maintenance.extend(window.flows);
        }
        round.unexamined_since = store.assign_failures(&channel.team, &news).await?;
        round.troubles.extend(findings::observe(
            &scope,
            &overview.findings,
            &round.in_maintenance,
            self.names_subjects,
        ));
        Ok(round)
    }

    async fn act(&self, round: Round<'_>) -> Result<()> {
        let (store, beat) = (&self.context.history.store, self.context.history.settings.beat_ms());
        for (trouble, seen) in &round.troubles {
            store.note_trouble(&round.channel.team, seen.summary.finding, trouble).await?;
        }
        let (mut all, mut due) = (store.incidents(now_ms() - MEMORY_MS).await?, Vec::new());
        all.retain(|incident| incident.channel == round.channel.team);
        for incident in all.iter().filter(|incident| incident.resolved_at.is_none()) {
            let Some(seen) = self.observe(&round, incident).await? else { continue };
            match rules::next_step(incident, &seen, &all, now_ms(), beat) {
                Step::Wait => {}
                Step::Open => due.push((incident, seen)),
                Step::Resolve => {
                    self.resolve(round.channel, incident, &all, self.left_of(&round, incident, &all).await?).await?
                }
                Step::SetClearSince(time) => store.set_clear_since(incident, time).await?,
            }
        }
        for group in rules::alerts_for(due, &all, now_ms(), beat) {
            self.open(round.channel, &group).await?;
        }
        Ok(())
    }

    /// `None` if nothing is known of it for now.
    async fn observe(&self, round: &Round<'_>, incident: &Incident) -> Result<Option<Observation>> {
        Ok(match (incident.finding.map(|kind| kind.0), round.troubles.get(&incident.trouble), &round.overview.scope) {
            (Some(_), Some(seen), _) => Some(seen.clone()),
            (_, _, None) => None,
            (Some(ConnectionBroken), ..) if round.overview.unread.contains(&Part::Connections) => None,
            (Some(ApprovalExpiring), ..) if round.overview.unread.contains(&Part::Waiting) => None,
            (Some(Quiet | Runaway | Slower), ..) if round.overview.unread.contains(&Part::Findings) => None,
            (Some(_), None, Some(scope)) => {
                let is_unknown = incident.summary()?.is_some_and(|said| findings::is_out_of_sight(scope, &said));
                (!is_unknown).then(|| Observation { is_over: true, ..Observation::default() })
            }
            (None, _, Some(scope)) => {
                Some(self.observe_failures(scope, incident, round.unexamined_since, &round.in_maintenance).await?)
            }
        })
    }

    /// The failures of an incident's alert that still need somebody.
    async fn left_of(&self, round: &Round<'_>, incident: &Incident, all: &[Incident]) -> Result<usize> {
        let mut left = 0;
        for other in
            all.iter().filter(|other| other.finding.is_none() && other.alert.is_some() && other.alert == incident.alert)
        {
            left += self.observe(round, other).await?.map_or(0, |seen| seen.summary.count);
        }
        Ok(left)
    }
}
