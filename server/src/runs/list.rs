//! The latest runs of one flow or of all, or those that a search finds, in pages.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use flowdesk_shared::Run;
use flowdesk_shared::answer::{Omission, Part};
use flowdesk_shared::problem::Code;
use flowdesk_shared::runs::{Coverage, ListRunsArgs, RunList, Status};
use futures_util::future::join_all;
use tokio::time::Instant;

use super::missed::Missed;
use super::query::Query;
use super::rows::Rows;
use crate::cache::{Cache, cache};
use crate::error::Result;
use crate::history::{History, Need, Scope};
use crate::identity::Caller;
use crate::omission::{Missing, answered, few};
use crate::recovery::RunViews;
use crate::run_data::RunDataMode;
use crate::size;
use crate::sources::{Access, PATIENCE};
use crate::store::history::{KnownFlow, Match, Position, Selection, time_of};
use crate::text::clip;
use crate::time::{from_ms, now_ms};

/// A search leaves the rest of its time to the runs' fields.
const SEARCH_PATIENCE: Duration = Duration::from_secs(4);
const ID_ONLY_FLOWS_SHOWN: usize = 10;
/// A page takes a dozen queries, and every widget that scrolls into view asks for it again.
const PAGE_LIFETIME: Duration = Duration::from_secs(1);
const PAGES_KEPT: u64 = 100;

pub struct RunLists {
    history: Arc<History>,
    rows: Rows,
    /// By user, arguments, and this server's last write.
    pages: Cache<(Arc<str>, String, Option<Instant>), Arc<RunList>>,
}

/// One source's part of a page.
struct Found<'a> {
    rows: &'a Rows,
    scope: Scope,
    /// The places of a page's runs, and of one more.
    positions: Vec<Position>,
    /// Beside flows' runs.
    lacking: Vec<Omission>,
}

impl RunLists {
    pub fn new(history: &Arc<History>, views: &Arc<RunViews>) -> Self {
        Self { history: history.clone(), rows: Rows::new(history, views), pages: cache(PAGES_KEPT, PAGE_LIFETIME) }
    }

    /// Runs' numbers are in the order of time whatever their source, so one cursor serves all.
    pub async fn list(sources: &[&Self], caller: &Caller, args: ListRunsArgs) -> Result<Arc<RunList>> {
        let (access, query, first) = (&Access::new(caller), &Query::read(&args)?, sources[0]);
        // As given, because `24h` is another time at each call.
        let purpose = format!("{args:?}");
        let page = Box::pin(async { first.page(sources, access, &args, query, &purpose).await.map(Arc::new) });
        if query.is_search() {
            return page.await;
        }
        let key = (access.user(), purpose.clone(), sources.iter().filter_map(|it| it.history.last_write()).max());
        let page = first.pages.try_get_with_by_ref(&key, page).await?;
        if !page.incomplete.is_empty() {
            first.pages.invalidate(&key).await;
        }
        Ok(page)
    }

    async fn find(&self, access: &Access, args: &ListRunsArgs, query: &Query, purpose: &str) -> Result<Found<'_>> {
        let mut scope = self.history.scope(access, args.environment.as_deref(), args.flow.as_deref()).await?;
        let (positions, lacking) = match query.is_search() {
            true => self.search(access, &mut scope, query, purpose).await?,
            false => (self.newest(access, &mut scope, query, purpose).await?, Vec::new()),
        };
        Ok(Found { rows: &self.rows, scope, positions, lacking })
    }

    async fn page(
        &self,
        sources: &[&Self],
        access: &Access,
        args: &ListRunsArgs,
        query: &Query,
        purpose: &str,
    ) -> Result<RunList> {
        let finds: Vec<_> = sources.iter().map(|it| it.find(access, args, query, purpose)).collect();
        let (found, down) = answered(sources.iter().map(|it| it.history.source()).zip(join_all(finds).await))?;
        let scope = Scope::joined(&Vec::from_iter(found.iter().map(|found| &found.scope)), down);
        let mut positions: Vec<_> = found.iter().flat_map(|found| found.positions.clone()).collect();
        positions.sort_by_key(|position| (position.0 != Match::Exact, -position.1));
        let (mut omissions, missed) = self.missing_runs(&scope, query, &positions);
        omissions.extend(scope.stateless_flows());
        let (shown, mut rows) = (&positions[..positions.len().min(query.limit)], HashMap::new());
        for Found { rows: of_source, scope, positions, lacking } in &found {
            omissions.extend_from_slice(lacking);
            let numbers: Vec<_> = positions.iter().filter(|it| shown.contains(it)).map(|position| position.1).collect();
            rows.extend(of_source.show(access, scope, &numbers, &query.words, &mut omissions).await?);
        }
        omissions.dedup();
        let mut runs: Vec<_> = shown.iter().filter_map(|position| rows.remove(&position.1)).collect();
        let mut page = RunList {
            as_of: Some(scope.as_of()),
            coverage: Some(self.coverage(&scope, query).await?),
            id_only_flows: self.id_only_flows(&scope, query),
            incomplete: few(omissions),
            ..RunList::default()
        };
        if query.has_default_limit {
            // What was missed lengthens the cursor, which an answer can hold twice.
            shrink(&mut runs, size::room_beside(&page).saturating_sub(3 * size::json_len(&missed)));
        }
        let last = positions[..runs.len()].last().filter(|_| positions.len() > runs.len());
        page.next_cursor = last.map(|last| query.cursor_after(*last, &missed));
        Ok(RunList { runs, ..page })
    }

    fn selection(&self, scope: &Scope, query: &Query) -> Selection {
        let period = query.period.start.max(self.history.settings.kept_from())..query.period.end;
        Selection { flows: scope.numbers(), period, status: query.status.clone() }
    }

    async fn newest(&self, access: &Access, scope: &mut Scope, query: &Query, purpose: &str) -> Result<Vec<Position>> {
        let (before, size) = (query.after.1, query.limit + 1);
        let flows = scope.flows().iter().filter(|flow| !flow.is_denied()).map(|flow| flow.number).collect();
        let selection = Selection { flows, period: query.period.clone(), status: query.status.clone() };
        self.history.demand.runs(access, scope, &Need::Page { selection, before, size }, purpose, PATIENCE).await?;
        scope.check_any_read()?;
        let numbers = self.history.store.newest(&self.selection(scope, query), before, size).await?;
        Ok(numbers.into_iter().map(|number| Position(Match::Exact, number)).collect())
    }

    async fn search(
        &self,
        access: &Access,
        scope: &mut Scope,
        query: &Query,
        purpose: &str,
    ) -> Result<(Vec<Position>, Vec<Omission>)> {
        let History { demand, store, settings, .. } = &*self.history;
        let status = settings.with_fields(query.status.clone());
        let need = if status.is_some() { Need::Runs(query.period.clone()) } else { Need::NEWEST };
        demand.runs(access, scope, &need, purpose, SEARCH_PATIENCE).await?;
        scope.check_any_read()?;
        let unstored = |what, mode| {
            let why = format!("This server does not store it (--run-data {mode}), so those runs cannot be searched.");
            Missing::new(Part::Fields, what).because(Code::NotAvailable, why)
        };
        let mut omissions = match settings.run_data {
            RunDataMode::Off => vec![unstored("The runs' trigger data", "off")],
            RunDataMode::Failed if status != Some(query.status.clone()) => {
                vec![unstored("Trigger data of runs that did not fail", "failed")]
            }
            _ => Vec::new(),
        };
        let Some(status) = status else { return Ok((Vec::new(), omissions)) };
        let selection = Selection { status, ..self.selection(scope, query) };
        omissions.extend(demand.fields(access, scope, &selection, purpose, PATIENCE).await?);
        // The service may have denied the caller a flow meanwhile.
        let selection = Selection { flows: scope.numbers(), ..selection };
        Ok((store.search(&selection, &query.words, query.after, query.limit + 1).await?, omissions))
    }

    /// The runs that this page or an earlier one lacks, and what the next page must know of that.
    fn missing_runs(&self, scope: &Scope, query: &Query, positions: &[Position]) -> (Vec<Omission>, Missed) {
        let (mut omissions, mut missed) = (Vec::from_iter(query.missed.of_others()), query.missed.clone());
        for omission in scope.missing_flows() {
            missed.add(None, &omission);
            omissions.push(omission);
        }
        let floor =
            positions.get(query.limit).map_or(self.selection(scope, query).period.start, |last| time_of(last.1));
        for flow in scope.flows() {
            let omission = scope.missing_runs(flow).or_else(|| rarer_statuses(flow, query, floor));
            omission.iter().for_each(|omission| missed.add(Some(&flow.flow), omission));
            omissions.extend(omission.or_else(|| query.missed.of_flow(&flow.flow)));
        }
        (omissions, missed)
    }

    async fn coverage(&self, scope: &Scope, query: &Query) -> Result<Coverage> {
        let from = scope.whole_from();
        let middle = from.map_or(0, |from| i64::midpoint(from.as_millisecond(), now_ms()));
        let Selection { flows, period, .. } = self.selection(scope, query);
        let (runs, searched) = self.history.store.coverage(&flows, &period, middle).await?;
        let is_off = self.history.settings.run_data == RunDataMode::Off;
        Ok(Coverage { from, runs: runs as u32, searched: if is_off { 0 } else { searched as u32 } })
    }

    fn id_only_flows(&self, scope: &Scope, query: &Query) -> Vec<String> {
        let is_searched = query.is_search() && self.history.settings.run_data != RunDataMode::Off;
        let flows = scope.readable().filter(|flow| is_searched && flow.is_id_only);
        flows.take(ID_ONLY_FLOWS_SHOWN).map(|flow| clip(&flow.flow.name, 60)).collect()
    }
}

/// Says so where only the service's own filter has reached as far back as the page does.
fn rarer_statuses(flow: &KnownFlow, query: &Query, floor: i64) -> Option<Omission> {
    let has_rarer = matches!(query.status, Some(Status::Failed | Status::Running | Status::Cancelled));
    let period = floor..query.period.end.min(time_of(query.after.1));
    let unread = flow
        .marks
        .last_unread(&period, None)
        .filter(|_| has_rarer && !query.is_search() && flow.may_read() && !flow.is_deleted)?;
    let why = format!(
        "Before {}, timed-out, waiting or aborted runs were not looked for. Give since to find them.",
        from_ms(unread.end)
    );
    Some(Missing::runs_of(&flow.flow.name).because(Code::TooMany, why))
}

/// Shortens errors first, since `get_flow_run` has them whole, and then the page.
fn shrink(runs: &mut Vec<Run>, room: usize) {
    for max_chars in [300, 150, 80] {
        if size::json_len(runs) <= room {
            return;
        }
        runs.iter_mut().filter_map(|run| run.error.as_mut()).for_each(|error| *error = clip(error, max_chars));
    }
    runs.truncate(size::fitting(runs, room));
}
