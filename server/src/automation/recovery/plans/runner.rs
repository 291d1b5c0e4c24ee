//! Decides which of a plan's runs goes next: the oldest, unless its flow is slow or cannot be read.

use std::time::Duration;

use flowdesk_shared::plans::{ItemState, PlanState};
use tokio::sync::watch;
use tokio::time::Instant;

use super::PlanContext;
use super::item::{ItemSender, Step};
use super::observe::Observer;
use super::setbacks::{STALL, Setbacks, backoff, hanging};
use crate::automation::recovery::plans::queries::plans::StoredPlan;
use crate::automation::sources::Access;
use crate::platform::identity::Caller;
use crate::platform::jobs::SideBySide;
use crate::support::error::{Error, Kind, Result};
use crate::support::time::{ms_after, now_ms, until_ms};

const TICK: Duration = Duration::from_millis(200);
/// How long the other flows wait for one run.
const HEAD_START: Duration = Duration::from_secs(1);
/// A run's check begins this long before its turn.
const CHECK_AHEAD_MS: i64 = 300;
/// After this many unclear answers in a row the plan pauses, since each leaves a run that it cannot send again.
const UNCLEAR_IN_A_ROW: u32 = 3;
/// With everything sent, a plan waits this long for results before it is done.
const RESULT_GRACE: Duration = Duration::from_secs(10);

/// What one replica knows of a plan while it works on it.
struct Session {
    /// By flow key.
    steps: SideBySide<Step>,
    setbacks: Setbacks,
    /// Why a trial cannot be followed.
    unseen_trial: watch::Receiver<Option<Error>>,
    last_settled: Option<Instant>,
    began: Instant,
    unclear_in_a_row: u32,
}

pub struct PlanRunner(pub PlanContext);

impl PlanRunner {
    /// Returns when the plan has no more work for this replica.
    pub(super) async fn run(&self, plan: &StoredPlan) -> Result<()> {
        let owner = Caller::absent(&plan.owner, &plan.owner_name);
        let (sending, observing) = (Access::new(&owner), Access::new(&owner));
        let (observed, unseen_trial) = watch::channel(None);
        let observer = Observer(self.0.clone());
        tokio::select! {
            sent = self.send_all(&sending, &plan.id, unseen_trial) => sent,
            failed = observer.keep_observing(&observing, plan, observed) => failed,
        }
    }

    async fn send_all(&self, access: &Access, id: &str, unseen_trial: watch::Receiver<Option<Error>>) -> Result<()> {
        let mut session = Session {
            steps: SideBySide::new("plan step"),
            setbacks: Setbacks::default(),
            unseen_trial,
            last_settled: None,
            began: Instant::now(),
            unclear_in_a_row: 0,
        };
        while let Some(plan) = self.0.store.plan(id).await?.filter(|plan| plan.state.0 == PlanState::Running) {
            let wait = match until_ms(plan.next_send_at) {
                Duration::ZERO => self.begin_next(access, &plan, &mut session).await?,
                pause => Some(pause),
            };
            let Some(wait) = wait else { break };
            for (flow, step) in session.steps.ended_within(wait.min(HEAD_START)).await {
                if let Some((pause, why)) = session.note(flow, step)? {
                    self.0.store.pace_plan(id, ms_after(pause), Some(&why)).await?;
                }
            }
        }
        Ok(())
    }

    /// Says how long to wait before the next, or `None` if nothing is left to do.
    async fn begin_next(&self, access: &Access, plan: &StoredPlan, session: &mut Session) -> Result<Option<Duration>> {
        let busy: Vec<_> =
            session.steps.under_way().keys().map(String::as_str).chain(session.setbacks.resting()).collect();
        let next = self.0.store.next_plan_item(&plan.id, plan.sends_only_released(), &busy).await?;
        let is_idle = next.is_none() && session.steps.under_way().is_empty();
        let interval = self.0.sources_of(plan).map(|it| it.settings.resubmit_interval).max().unwrap_or_default();
        let hindrance = session.hindrance(is_idle, interval);
        // What an earlier session waited for stands until this one knows better.
        let has_news = hindrance.is_some() || is_idle || session.last_settled.is_some();
        if has_news && hindrance.as_ref().map(|error| &error.message) != plan.waiting.as_ref() {
            self.0.store.pace_plan(&plan.id, plan.next_send_at, hindrance.as_ref()).await?;
        }
        let Some(item) = next else {
            return Ok(if is_idle && self.wind_up(plan, session).await? { None } else { Some(TICK) });
        };
        let until_turn = until_ms(self.0.store.next_turn(&item.source).await? - CHECK_AHEAD_MS);
        if item.group_id.is_some() && !until_turn.is_zero() {
            return Ok(Some(until_turn));
        }
        let (flow, sender) = (item.flow_key(), ItemSender::new(&self.0, &item));
        let retry = session.setbacks.retry(&flow);
        session.steps.begin(flow, sender.advance(access.clone(), plan.clone(), item, retry == Some(true)));
        Ok(Some(if retry.is_some() { Duration::ZERO } else { HEAD_START }))
    }

    /// With nothing to send now: whether the runner can leave. Held runs keep the plan running for their release.
    async fn wind_up(&self, plan: &StoredPlan, session: &Session) -> Result<bool> {
        if self.0.store.next_plan_item(&plan.id, plan.sends_only_released(), &[]).await?.is_some() {
            return Ok(false);
        }
        let tallies = self.0.store.plan_tallies(&plan.id).await?;
        let has = |state| tallies.iter().any(|tally| tally.state == state);
        if plan.sends_only_released() && (has(ItemState::Pending) || has(ItemState::Held)) {
            return self.0.store.stop_plan_again(plan).await.map(|()| true);
        }
        if has(ItemState::Pending) {
            return Ok(false);
        }
        let unfinished = self.0.store.unfinished_plan_items(&plan.id).await?;
        let last_sent = unfinished.iter().filter_map(|item| item.at).max();
        let quiet = last_sent.map_or(Duration::MAX, |at| Duration::from_millis((now_ms() - at).max(0) as u64));
        if last_sent.is_some() && session.since_last_settled() < RESULT_GRACE {
            return Ok(false);
        }
        if has(ItemState::Held) {
            // The longer a trial has been under way, the less often it is looked at.
            let rest = (quiet / 5).clamp(TICK, Duration::from_secs(900));
            self.0.store.look_at_plan_again(&plan.id, ms_after(rest)).await?;
        } else {
            self.0.store.move_plan(&plan.id, PlanState::Running, PlanState::Done, None).await?;
        }
        Ok(true)
    }
}

impl Session {
    /// Gives a pause for the whole plan, and its reason, if the step calls for one.
    fn note(&mut self, flow: String, step: Result<Step>) -> Result<Option<(Duration, Error)>> {
        match step {
            Ok(Step::Unfinished) => self.setbacks.clear(&flow),
            Ok(Step::Settled) => {
                self.setbacks.clear(&flow);
                (self.last_settled, self.unclear_in_a_row) = (Some(Instant::now()), 0);
            }
            Ok(Step::Unclear(error)) => {
                self.setbacks.clear(&flow);
                (self.last_settled, self.unclear_in_a_row) = (Some(Instant::now()), self.unclear_in_a_row + 1);
                return Ok(self.unclear_in_a_row.checked_sub(UNCLEAR_IN_A_ROW).map(|more| (backoff(more + 1), error)));
            }
            Err(error @ Error { kind: Kind::Throttled(pause), .. }) => return Ok(Some((pause, error))),
            Err(error @ Error { kind: Kind::Database | Kind::Credential, .. }) => return Err(error),
            Ok(Step::SetBack(error)) | Err(error) => self.setbacks.add(flow, error),
        }
        Ok(None)
    }

    fn since_last_settled(&self) -> Duration {
        self.last_settled.unwrap_or(self.began).elapsed()
    }

    /// Why nothing is being sent, if that is not the rate or a trial under way.
    fn hindrance(&self, is_idle: bool, interval: Duration) -> Option<Error> {
        if !is_idle && self.since_last_settled() < interval + STALL {
            return None;
        }
        let of_sending = self.setbacks.latest().cloned().or_else(|| hanging(self.steps.under_way().values()));
        let of_trial = || self.unseen_trial.borrow().clone().filter(|_| is_idle);
        Some(of_sending.or_else(of_trial)?.and("The plan keeps trying."))
    }
}
