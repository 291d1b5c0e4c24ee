//! The activity in the flows whose runs the caller may read, in pages.

use flowdesk_shared::decisions::{ActivityArgs, ActivityList};
use jiff::Timestamp;

use super::entries::{entries, readable, runs_of};
use crate::automation::Context;
use crate::automation::history::queries::{ActivityPosition, END_OF_TIME};
use crate::automation::sources::Access;
use crate::platform::identity::Caller;
use crate::support::error::Result;
use crate::support::omission::few;
use crate::support::size::{self, MAX_ITEMS};
use crate::support::words::{has_beginning, search_words};
use crate::support::{cursor, time};

const LIST: &str = "activity";
/// A search looks through this many entries at a time, and ends its page after so many times.
const SEARCHED_AT_ONCE: usize = 1_000;
const SEARCHES_A_PAGE: usize = 20;

pub async fn list(sources: &[Context], caller: &Caller, args: ActivityArgs) -> Result<ActivityList> {
    let (access, history) = (&Access::new(caller), &*sources[0].history);
    let (since, until) = time::window(args.since.as_deref(), args.until.as_deref())?;
    time::check_has_begun(since)?;
    let period = since.map_or(0, Timestamp::as_millisecond)..until.map_or(END_OF_TIME, Timestamp::as_millisecond);
    let searched = args.search.as_deref().map_or(Ok(Vec::new()), search_words)?;
    let mut after: Option<ActivityPosition> = cursor::decode(LIST, args.cursor.as_deref())?;
    let (by_source, scope) = readable(sources, access, args.environment.as_deref(), args.flow.as_deref()).await?;

    let at_once = if searched.is_empty() { MAX_ITEMS + 1 } else { SEARCHED_AT_ONCE };
    let mut found = Vec::new();
    for round in 0..SEARCHES_A_PAGE {
        let stored = history.store.activity(Some(&scope.readable_flows()), &period, after.as_ref(), at_once).await?;
        if round == 0 {
            let first = &stored[..stored.len().min(MAX_ITEMS)];
            let runs = runs_of(history, &scope, first).await?;
            for (history, scope) in &by_source {
                history.on_demand.subjects(access, scope, &runs).await;
            }
        }
        for (mut entry, stored) in entries(history, Some(&scope), &stored).await?.into_iter().zip(&stored) {
            // Another's plan cannot be opened, and may hold flows that the caller cannot read.
            if stored.plan_owner.as_deref().is_some_and(|owner| owner != &*caller.id) {
                (entry.activity.plan_id, entry.activity.cause) = (None, None);
            }
            let (activity, words) = entry.into_words();
            if searched.iter().all(|word| has_beginning(&words, word)) {
                found.push((activity, stored.position()));
            }
        }
        after = stored.get(at_once - 1).map(|last| last.position());
        if after.is_none() || found.len() > MAX_ITEMS {
            break;
        }
    }
    let incomplete = few(scope.omissions());
    let (mut activity, positions): (Vec<_>, Vec<_>) = found.into_iter().unzip();
    activity.truncate(size::fitting(&activity, size::room_beside(&incomplete)).min(MAX_ITEMS));
    if activity.len() < positions.len() {
        after = Some(positions[activity.len() - 1].clone());
    }
    Ok(ActivityList { activity, next_cursor: after.map(|after| cursor::encode(LIST, after)), incomplete })
}
