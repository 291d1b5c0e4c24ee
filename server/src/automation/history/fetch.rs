//! Reads a flow's list of runs into the store, page by page.

use std::num::NonZeroU32;
use std::ops::Range;
use std::sync::Arc;
use std::time::Duration;

use flowdesk_shared::problem::Code;
use flowdesk_shared::runs::Status;
use governor::{DefaultKeyedRateLimiter, Quota, RateLimiter};
use tokio::sync::{Mutex, OwnedMutexGuard};
use tokio::time::sleep;

use super::fields::storable;
use super::need::{Need, UnreadRuns};
use super::scope::flow_ref;
use super::{DAY_MS, MINUTE_MS, Settings};
use crate::automation::history::queries::FlowNumber;
use crate::automation::history::queries::{HistoryStore, KnownFlow, ReadPage, Setback};
use crate::automation::sources::Content;
use crate::automation::sources::{Access, Paging, RunFilter, RunSource, SourceRun, endless};
use crate::platform::cache::{Cache, HOUR, cache};
use crate::support::error::{Kind, Result};
use crate::support::time::{from_ms, now_ms};

/// The service may list a run only some time after later ones. So a top-up goes this far beyond the last one,
/// and now and then through the whole last day.
const OVERLAP_MS: i64 = 2 * MINUTE_MS;
/// What a top-up does not reach with these is left for later.
const TOP_UP_PAGES: usize = 10;
const HURRIED_PAGES: usize = 3;
/// A top-up that has not got below the present by then never will.
const FRUITLESS_PAGES: usize = 25;
/// A flow's share of pages for its older runs: this many at once, and then one a second.
const PAGE_ALLOWANCE: NonZeroU32 = NonZeroU32::new(500).unwrap();

pub struct Fetcher {
    pub(super) source: Arc<dyn RunSource>,
    pub(super) store: HistoryStore,
    pub(super) settings: Settings,
    /// By flow and run id: runs as they were listed, with the signed links that are never stored.
    pub(super) listed: Cache<(FlowNumber, String), Arc<SourceRun>>,
    /// By flow and run id: the version that the service has named.
    pub(super) run_versions: Cache<(FlowNumber, String), String>,
    turns: Cache<(Arc<str>, FlowNumber, Work), Arc<Mutex<()>>>,
    allowances: DefaultKeyedRateLimiter<FlowNumber>,
}

/// What is read of a flow. Each has its own turns.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Work {
    Runs,
    Fields,
    Causes,
}

/// One list, from its first page on.
pub(super) struct Reading {
    filter: RunFilter,
    paging: Paging,
    /// What its pages have not covered yet.
    left: UnreadRuns,
}

impl Reading {
    pub fn of(unread: UnreadRuns) -> Self {
        let (since, until) = (Some(from_ms(unread.period.start)), Some(from_ms(unread.period.end)));
        Self {
            filter: RunFilter { status: unread.status.clone(), since, until },
            paging: Paging::default(),
            left: unread,
        }
    }

    pub fn has_ended(&self) -> bool {
        self.left.period.is_empty()
    }

    /// Whether its next page is the top of these runs.
    fn is_at(&self, unread: &UnreadRuns) -> bool {
        !self.has_ended() && (&self.left.status, self.left.period.end) == (&unread.status, unread.period.end)
    }
}

impl Fetcher {
    pub fn new(source: &Arc<dyn RunSource>, store: &HistoryStore, settings: Settings) -> Self {
        Self {
            source: source.clone(),
            store: store.clone(),
            settings,
            listed: cache(10_000, HOUR / 4),
            run_versions: cache(1_000, HOUR / 6),
            turns: cache(20_000, HOUR),
            allowances: RateLimiter::keyed(Quota::per_second(NonZeroU32::MIN).allow_burst(PAGE_ALLOWANCE)),
        }
    }

    /// Reads the newest runs and the unfinished ones, unless the viewer has done so from `fresh_since` on.
    pub async fn top_up(&self, access: &Access, flow: &KnownFlow, fresh_since: i64) -> Result<()> {
        self.read_top(access, flow, fresh_since, false).await
    }

    /// A top-up that also reads the last day again, for runs that were listed late.
    pub async fn sweep(&self, access: &Access, flow: &KnownFlow) -> Result<()> {
        self.read_top(access, flow, i64::MAX, true).await
    }

    async fn read_top(&self, access: &Access, flow: &KnownFlow, fresh_since: i64, must_sweep: bool) -> Result<()> {
        let (_turn, flow) = self.turn(access, flow, Work::Runs).await?;
        if flow.setback.is_none() && flow.read_at.is_some_and(|time| time >= fresh_since) {
            return Ok(());
        }
        let began = now_ms();
        let read = async {
            self.read_newest(access, &flow, began, must_sweep).await?;
            let rechecked = self.recheck(access, &flow, began).await;
            self.store.note_read(&flow, began).await.and(rechecked)
        };
        let outcome = read.await;
        if let Some(error) = outcome.as_ref().err().filter(|error| error.kind != Kind::Database) {
            self.store.note_setback(&flow, &Setback::of(error)).await?;
        }
        outcome
    }

    async fn read_newest(&self, access: &Access, flow: &KnownFlow, began: i64, must_sweep: bool) -> Result<()> {
        // Going far back would hold up a call, so that is left to the reader if there is one.
        let may_sweep = access.is_background() || !self.settings.is_watching();
        let is_sweep =
            must_sweep || may_sweep && flow.read_periods.swept_at + self.settings.longest_interval_ms() < began;
        let (stop, most) = match flow.read_periods.seen_until() {
            None => (began, 1),
            Some(last) if is_sweep => ((last - OVERLAP_MS).min(began - DAY_MS), TOP_UP_PAGES),
            Some(last) => (last - OVERLAP_MS, if may_sweep { TOP_UP_PAGES } else { HURRIED_PAGES }),
        };
        let left = UnreadRuns { period: self.settings.kept_from_in(flow)..began, status: None };
        let mut reading = Reading { filter: RunFilter::default(), paging: Paging::default(), left };
        for pages in 1..=FRUITLESS_PAGES {
            self.read_page(access, flow, &mut reading).await?;
            let reached = reading.left.period.end;
            if reached < began && (reached <= stop || pages >= most) {
                return if is_sweep { self.store.note_sweep(flow.number).await } else { Ok(()) };
            }
        }
        Err(endless())
    }

    /// Reads up to `most` pages of what is needed, newest first. Says whether that was all.
    pub async fn fill(&self, access: &Access, flow: &KnownFlow, need: &Need, most: usize) -> Result<bool> {
        let mut reading: Option<Reading> = None;
        // It stands still, so that a list which ends there is seen to.
        let kept_from = self.settings.kept_from_in(flow);
        for _ in 0..most {
            let (_turn, flow) = self.turn(access, flow, Work::Runs).await?;
            let floor = need.floor(&self.store, kept_from).await?;
            let Some(unread) = need.next_unread(&self.store, &flow, floor).await? else { return Ok(true) };
            if !matches!(need, Need::Whole(_)) && self.allowances.check_key(&flow.number).is_err() {
                let why =
                    "The flow has more runs than are read at once. Older ones follow; try again in a few minutes.";
                return Err(Kind::Refused.because(why).coded(Code::TooMany));
            }
            let next = reading.take().filter(|reading| reading.is_at(&unread)).unwrap_or_else(|| Reading::of(unread));
            self.read_page(access, &flow, reading.insert(next)).await?;
        }
        Ok(false)
    }

    /// Calls take turns with a flow, so that they share what they read. Gives the flow as it stands then.
    /// The reader waits until no call has a turn, but takes none, since a call must not wait for its pace.
    pub(super) async fn turn(
        &self,
        access: &Access,
        flow: &KnownFlow,
        work: Work,
    ) -> Result<(Option<OwnedMutexGuard<()>>, KnownFlow)> {
        let lock = self.turns.get_with((flow.viewer.clone(), flow.number, work), async { Arc::default() }).await;
        while access.is_background() && lock.try_lock().is_err() {
            sleep(Duration::from_millis(200)).await;
        }
        let turn = if access.is_background() { None } else { Some(lock.lock_owned().await) };
        let now = self.store.flows_numbered(&flow.viewer, &[flow.number]).await?.pop();
        Ok((
            turn,
            now.ok_or_else(|| Kind::NotFound.because("The flow is no longer listed.").coded(Code::FlowNotFound))?,
        ))
    }

    pub(super) async fn read_page(&self, access: &Access, flow: &KnownFlow, reading: &mut Reading) -> Result<()> {
        let page = self.source.runs(access, &flow_ref(flow), &reading.filter, reading.paging.link()?.as_deref()).await;
        let page = self.heeding_denial(flow, page).await?;
        let (left, oldest) = (reading.left.period.clone(), page.items.last().map(|run| run.started.as_millisecond()));
        let runs = reading.paging.take(page, |run| &run.id);
        let (reached, kept_from) = match reading.paging.has_ended() {
            true => (left.start, oldest.unwrap_or(left.end).min(now_ms() - self.source.listed_for_ms())),
            // The next page may have more runs of the same millisecond.
            false => (oldest.map_or(left.end, |oldest| (oldest + 1).min(left.end).max(left.start)), 0),
        };
        self.save(flow, runs, reached..left.end, reading.left.status.as_ref(), kept_from).await?;
        reading.left.period.end = reached;
        Ok(())
    }

    pub(super) async fn save(
        &self,
        flow: &KnownFlow,
        mut runs: Vec<SourceRun>,
        period: Range<i64>,
        status: Option<&Status>,
        kept_from: i64,
    ) -> Result<()> {
        runs.retain(|run| run.started.as_millisecond() >= self.settings.kept_from_in(flow));
        let page = ReadPage {
            runs: runs.iter().map(storable).collect(),
            period,
            status,
            kept_from,
            clock_lag: self.source.clock_lag_ms(),
        };
        self.store.save_page(flow.number, page).await?;
        // What the maker has secured since must not stay to be found in earlier runs.
        let is_secured = |run: &&SourceRun| matches!(run.trigger_output, Some(Content::Secured));
        if let Some(secured) = runs.iter().find(is_secured).filter(|_| flow.has_fields) {
            self.store.withdraw_fields(flow.number, secured.started.as_millisecond()).await?;
        }
        // A sweep lists a whole day again, which would otherwise all stay in memory.
        let starts = || runs.iter().map(|run| run.started.as_millisecond());
        let Some((first, last)) = starts().min().zip(starts().max()) else { return Ok(()) };
        let needed = self.store.ids_to_look_into(flow.number, &(first..last + 1)).await?;
        for run in runs.into_iter().filter(|run| needed.contains(&run.id)) {
            self.listed.insert((flow.number, run.id.clone()), Arc::new(run)).await;
        }
        Ok(())
    }

    /// Whatever the service was asked, its denial takes the flow's stored runs away from the viewer.
    pub(super) async fn heeding_denial<T>(&self, flow: &KnownFlow, answer: Result<T>) -> Result<T> {
        if let Some(denial) = answer.as_ref().err().map(Setback::of).filter(Setback::is_denial) {
            self.store.note_setback(flow, &denial).await?;
        }
        answer
    }
}
