//! Why a failure's work may be done already, though its own chain says that it is not.

use std::collections::HashMap;
use std::sync::Arc;

use flowdesk_shared::problem::Code;
use futures_util::future::join_all;
use tokio::time::{Instant, timeout_at};

use super::check::Check;
use crate::automation::Context;
use crate::automation::history::queries::MAX_GENERATIONS;
use crate::automation::history::queries::{FailedRelatives, StoredRun};
use crate::automation::inspect::family::Relative;
use crate::automation::sources::too_slow;
use crate::automation::sources::{Access, FlowRef, SourceRun};
use crate::support::error::{Error, Kind, Result};

/// By run id, the most certain first. `runs` are of one flow, each with what the history has of it.
pub async fn of(
    Context { store, history, definitions, .. }: &Context,
    access: &Access,
    flow: &FlowRef,
    runs: &[(&SourceRun, Option<&StoredRun>)],
) -> Result<HashMap<String, Vec<Code>>> {
    let numbers: Vec<_> = runs.iter().filter_map(|(_, stored)| Some(stored.as_ref()?.number)).collect();
    let (restored_at, relatives) = tokio::try_join!(store.restored_at(), history.store.failed_relatives(&numbers))?;
    let has_parents =
        relatives.iter().any(|relatives| relatives.parent_flow.or(relatives.possible_parent_flow).is_some());
    let flows = if has_parents { Some(history.scope(access, Some(&flow.environment), None).await?) } else { None };
    let known = |number| flows.as_ref().and_then(|scope| scope.flow(number));
    // The runs of one batch share a tracking id too, but nothing has called them.
    let can_be_called = has_parents && definitions.of(access, flow).await.map_or(true, |it| it.can_be_called());
    let relatives: HashMap<_, _> = relatives.into_iter().map(|relatives| (relatives.number, relatives)).collect();
    let doubts = |&(run, stored): &(&SourceRun, Option<&StoredRun>)| {
        let FailedRelatives { parent_flow, possible_parent_flow, is_parent_resubmitted, is_child_resubmitted, .. } =
            stored.and_then(|stored| relatives.get(&stored.number)).copied().unwrap_or_default();
        // A parent that the caller may not read is only hinted at. One in a deleted flow repeats nothing.
        let has_parent = parent_flow.and_then(known).is_some_and(|flow| !flow.is_deleted);
        let any_parent = parent_flow.or(possible_parent_flow.filter(|_| can_be_called));
        let may_have_parent = any_parent.is_some_and(|number| known(number).is_none_or(|flow| !flow.is_deleted));
        let all = [
            (Code::Superseded, stored.is_some_and(|stored| stored.superseded_by.is_some())),
            (Code::Redelivered, stored.is_some_and(|stored| stored.later.redelivered_as.is_some())),
            (Code::ParentResubmitted, is_parent_resubmitted != 0),
            (Code::Child, has_parent),
            (Code::Restored, Some(run.ended.unwrap_or(run.started).as_millisecond()) < restored_at),
            (Code::ChildResubmitted, is_child_resubmitted != 0),
            (Code::MaybeChild, may_have_parent && !has_parent),
            (Code::MaybeSuperseded, stored.is_some_and(|stored| stored.later.maybe_superseded_by.is_some())),
        ];
        (run.id.clone(), all.into_iter().filter(|(_, holds)| *holds).map(|(code, _)| code).collect())
    };
    Ok(runs.iter().map(doubts).collect())
}

/// For the moment before a run is sent. What was read from `fresh_since` on is not read again. The later runs that
/// started before `seen_until` have been compared already.
pub async fn afresh(
    context: &Context,
    access: &Access,
    Check { flow, run, last_triggered, .. }: &Check,
    (fresh_since, seen_until): (i64, i64),
    until: Instant,
) -> Result<Vec<Code>> {
    let history = &*context.history;
    let are_compared = last_triggered.is_some_and(|time| time.as_millisecond() < seen_until);
    let (later_runs, _) = tokio::join!(
        timeout_at(until, history.read_later_runs(access, flow, run, fresh_since, are_compared)),
        timeout_at(until, read_relatives(context, access, flow, run, fresh_since)),
    );
    let stored = history.stored(flow, &run.id).await?;
    // The history only forbids, so what it lacks forbids nothing. But a queue delivers again by itself, so that is awaited.
    if !matches!(later_runs, Ok(Ok(()))) && history.is_message(flow, run).await? {
        later_runs.unwrap_or_else(|_| Err(too_slow())).map_err(|error| error.and("Nothing was sent."))?;
    }
    Ok(of(context, access, flow, &[(run, stored.as_ref())]).await?.remove(&run.id).unwrap_or_default())
}

/// Stores the failed runs above and below this one, with their resubmissions.
async fn read_relatives(source: &Context, access: &Access, flow: &Arc<FlowRef>, run: &SourceRun, fresh_since: i64) {
    let own = Relative { flow: flow.clone(), run: run.clone() };
    let line = source.families.failed_line(access, own, MAX_GENERATIONS).await;
    if line.len() > 1 {
        join_all(line.iter().map(|it| source.history.read_failure(access, &it.flow, &it.run, fresh_since))).await;
    }
}

/// A plan holds a run with such a doubt until a person releases it. With any other, it refuses the run.
pub fn is_for_a_person(doubt: Code) -> bool {
    matches!(doubt, Code::Restored | Code::ChildResubmitted | Code::MaybeChild | Code::MaybeSuperseded)
}

pub fn text(doubt: Code) -> &'static str {
    match doubt {
        Code::Superseded => "A later run about the same item has succeeded.",
        Code::Redelivered => "Another run got the same message, and stands for this one.",
        Code::ParentResubmitted => "The run that called this one has been resubmitted, which repeats its work.",
        Code::Child => "The run that called this one failed with it, and repeats its work when it is resubmitted.",
        Code::Restored => {
            "It failed before the database was restored, so it may have been sent or handled since the backup."
        }
        Code::ChildResubmitted => "A child run of it has been resubmitted by itself, and would run once more.",
        Code::MaybeChild => "A failed run of another flow may have called it, and would repeat its work.",
        _ => "A later run with an equal subject has succeeded, and nothing tells whether it was the same item.",
    }
}

pub fn refusal(doubt: Code) -> Error {
    Kind::Refused.because(format!("{} Nothing was sent.", text(doubt))).coded(doubt)
}
