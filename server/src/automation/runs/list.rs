//! The latest runs of one flow or of all, or those that a search finds, in pages.

use std::cmp::Reverse;
use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use flowdesk_shared::Run;
use flowdesk_shared::answer::{Omission, Part};
use flowdesk_shared::problem::Code;
use flowdesk_shared::runs::{Coverage, ListRunsArgs, RunList, Status};
use futures_util::future::join_all;

use super::missed::Missed;
use super::query::Query;
use super::rows;
use crate::automation::Context;
use crate::automation::history::queries::{KnownFlow, Match, Position, RunSelection};
use crate::automation::history::{History, Need, Scope};
use crate::automation::inspect::run_data::RunDataMode;
use crate::automation::sources::{Access, PATIENCE};
use crate::platform::identity::Caller;
use crate::support::error::Result;
use crate::support::omission::{OmissionBuilder, answered, few};
use crate::support::size;
use crate::support::text::clip;
use crate::support::time::{from_ms, now_ms};

/// A search leaves the rest of its time to the runs' fields.
const SEARCH_PATIENCE: Duration = Duration::from_secs(4);
const ID_ONLY_FLOWS_SHOWN: usize = 10;

/// One source's part of a page.
struct Found<'a> {
    context: &'a Context,
    scope: Scope,
    /// The places of a page's runs, and of one more.
    positions: Vec<Position>,
    /// Beside flows' runs.
    lacking: Vec<Omission>,
}

/// Runs' numbers are in the order of time whatever their source, so one cursor serves all.
pub async fn list(sources: &[Context], caller: &Caller, args: ListRunsArgs) -> Result<Arc<RunList>> {
    let (access, query, first) = (&Access::new(caller), &Query::read(&args)?, &sources[0]);
    // As given, because `24h` is another time at each call.
    let purpose = format!("{args:?}");
    let page = Box::pin(async { read_page(first, sources, access, &args, query, &purpose).await.map(Arc::new) });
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

async fn find<'a>(
    context: &'a Context,
    access: &Access,
    args: &ListRunsArgs,
    query: &Query,
    purpose: &str,
) -> Result<Found<'a>> {
    let mut scope = context
        .history
        .scope(access, args.environment.as_deref(), args.flow.as_deref())
        .await?
        .of_team(args.team.as_deref());
    let (positions, lacking) = match query.is_search() {
        true => search(context, access, &mut scope, query, purpose).await?,
        false => (newest(context, access, &mut scope, query, purpose).await?, Vec::new()),
    };
    Ok(Found { context, scope, positions, lacking })
}

async fn read_page(
    context: &Context,
    sources: &[Context],
    access: &Access,
    args: &ListRunsArgs,
    query: &Query,
    purpose: &str,
) -> Result<RunList> {
    let finds: Vec<_> = sources.iter().map(|it| find(it, access, args, query, purpose)).collect();
    let (found, down) = answered(sources.iter().map(|it| it.history.source()).zip(join_all(finds).await))?;
    let scope = Scope::joined(&Vec::from_iter(found.iter().map(|found| &found.scope)), down);
    scope.check_team(args.team.as_deref())?;
    let mut positions: Vec<_> = found.iter().flat_map(|found| found.positions.clone()).collect();
    positions.sort_by_key(|position| (position.0 != Match::Exact, Reverse(position.1)));
    let (mut omissions, missed) = missing_runs(context, &scope, query, &positions);
    omissions.extend(scope.unseen_runs());
    let (shown, mut rows) = (&positions[..positions.len().min(query.limit)], HashMap::new());
    for Found { context, scope, positions, lacking } in &found {
        omissions.extend_from_slice(lacking);
        let numbers: Vec<_> = positions.iter().filter(|it| shown.contains(it)).map(|position| position.1).collect();
        rows.extend(rows::show(context, access, scope, &numbers, &query.words, &mut omissions).await?);
    }
    omissions.dedup();
    let mut runs: Vec<_> = shown.iter().filter_map(|position| rows.remove(&position.1)).collect();
    let mut page = RunList {
        as_of: Some(scope.as_of()),
        teams: scope.teams.clone(),
        coverage: Some(coverage(context, &scope, query).await?),
        id_only_flows: id_only_flows(context, &scope, query),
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

fn selected(context: &Context, scope: &Scope, query: &Query) -> RunSelection {
    let period = query.period.start.max(context.history.settings.kept_from_among(scope.flows()))..query.period.end;
    RunSelection { flows: scope.readable_flows(), period, status: query.status.clone() }
}

async fn newest(
    context: &Context,
    access: &Access,
    scope: &mut Scope,
    query: &Query,
    purpose: &str,
) -> Result<Vec<Position>> {
    let (before, size) = (query.after.1, query.limit + 1);
    let need = Need::page(scope, query.period.clone(), query.status.clone(), before, size);
    context.history.on_demand.runs(access, scope, &need, purpose, PATIENCE).await?;
    scope.check_any_read()?;
    let numbers = context.history.store.newest(&selected(context, scope, query), before, size).await?;
    Ok(numbers.into_iter().map(|number| Position(Match::Exact, number)).collect())
}

async fn search(
    context: &Context,
    access: &Access,
    scope: &mut Scope,
    query: &Query,
    purpose: &str,
) -> Result<(Vec<Position>, Vec<Omission>)> {
    let History { on_demand, store, settings, .. } = &*context.history;
    let status = settings.with_fields(query.status.clone());
    let need = if status.is_some() { Need::Runs(query.period.clone()) } else { Need::NEWEST };
    on_demand.runs(access, scope, &need, purpose, SEARCH_PATIENCE).await?;
    scope.check_any_read()?;
    let unstored = |what, mode| {
        let why = format!("This server does not store it (--run-data {mode}), so those runs cannot be searched.");
        OmissionBuilder::new(Part::Fields, what).because(Code::NotAvailable, why)
    };
    let mut omissions = match settings.run_data {
        RunDataMode::Off => vec![unstored("The runs' trigger data", "off")],
        RunDataMode::Failed if status != Some(query.status.clone()) => {
            vec![unstored("Trigger data of runs that did not fail", "failed")]
        }
        _ => Vec::new(),
    };
    let Some(status) = status else { return Ok((Vec::new(), omissions)) };
    let selection = RunSelection { status, ..selected(context, scope, query) };
    let others = on_demand.for_search(access, scope.part(|_| true), &selection.period);
    let (unread, others) = tokio::try_join!(on_demand.fields(access, scope, &selection, purpose, PATIENCE), others)?;
    omissions.extend(unread.into_iter().chain(others).chain(scope.unstored_fields(selection.status.as_ref())));
    // The service may have denied the caller a flow meanwhile.
    let selection = RunSelection { flows: scope.readable_flows(), ..selection };
    let children = context.history.readable_children(scope, true).await?;
    Ok((
        store.search(&scope.names(), &selection, &children, &query.text, query.after, query.limit + 1).await?,
        omissions,
    ))
}

/// The runs that this page or an earlier one lacks, and what the next page must know of that.
fn missing_runs(context: &Context, scope: &Scope, query: &Query, positions: &[Position]) -> (Vec<Omission>, Missed) {
    let (mut omissions, mut missed) = (Vec::from_iter(query.missed.of_others()), query.missed.clone());
    for omission in scope.missing_flows() {
        missed.add(None, &omission);
        omissions.push(omission);
    }
    let floor =
        positions.get(query.limit).map_or(selected(context, scope, query).period.start, |last| last.1.started());
    for flow in scope.flows() {
        let omission = scope.missing_runs(flow).or_else(|| rarer_statuses(flow, query, floor));
        omission.iter().for_each(|omission| missed.add(Some(&flow.flow), omission));
        omissions.extend(omission.or_else(|| query.missed.of_flow(&flow.flow)));
    }
    (omissions, missed)
}

async fn coverage(context: &Context, scope: &Scope, query: &Query) -> Result<Coverage> {
    let from = scope.whole_from();
    let middle = from.map_or(0, |from| i64::midpoint(from.as_millisecond(), now_ms()));
    let RunSelection { flows, period, .. } = selected(context, scope, query);
    let (runs, searched) = context.history.store.coverage(&flows, &period, middle).await?;
    let is_off = context.history.settings.run_data == RunDataMode::Off;
    Ok(Coverage { from, runs: runs as u32, searched: if is_off { 0 } else { searched as u32 } })
}

fn id_only_flows(context: &Context, scope: &Scope, query: &Query) -> Vec<String> {
    let is_searched = query.is_search() && context.history.settings.run_data != RunDataMode::Off;
    let flows = scope.readable().filter(|flow| is_searched && flow.is_id_only);
    flows.take(ID_ONLY_FLOWS_SHOWN).map(|flow| clip(&flow.flow.name, 60)).collect()
}

/// Says so where only the service's own filter has reached as far back as the page does.
fn rarer_statuses(flow: &KnownFlow, query: &Query, floor: i64) -> Option<Omission> {
    let has_rarer =
        matches!(query.status, Some(Status::Failed | Status::Running | Status::Cancelled)) && flow.sweep.is_none();
    let period = floor..query.period.end.min(query.after.1.started());
    let unread = flow
        .read_periods
        .last_unread(&period, None)
        .filter(|_| has_rarer && !query.is_search() && flow.may_read() && !flow.is_deleted)?;
    let why = format!(
        "Before {}, timed-out, waiting or aborted runs were not looked for. Give since to find them.",
        from_ms(unread.end)
    );
    Some(OmissionBuilder::runs_of(&flow.flow.name).because(Code::TooMany, why))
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
