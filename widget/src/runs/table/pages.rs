//! Reading the list as far down as it is shown.
//!
//! "Show more" and Refresh both read from the top. So the rows and the warnings about what they lack always belong
//! together, and no row is lost that had been there.

use flowdesk_shared::answer::Omission;
use flowdesk_shared::runs::{ListFlowRuns, ListRunsArgs, RunList};
use flowdesk_shared::{Run, Timestamp};

use crate::chat::{Chat, Failure};
use crate::nav::TableState;

pub const ROWS_A_STEP: u32 = 20;
const MAX_PAGE: u32 = 250;

/// `shown` is what is on the screen.
pub async fn read(chat: Chat, args: ListRunsArgs, state: TableState, shown: Vec<Run>) -> Result<RunList, Failure> {
    let TableState { depth, oldest_marked, .. } = state;
    let oldest = shown.last().map(|run| run.started).into_iter().chain(oldest_marked).min();
    // A search puts exact matches first, so an old run says nothing of how far down it is.
    let oldest = oldest.filter(|_| args.search.is_none());
    let rows = depth.unwrap_or_default().max(shown.len() as u32);
    let limit = depth.map(|depth| depth.min(MAX_PAGE)).or(args.limit);
    let mut list = chat.call::<ListFlowRuns>(&ListRunsArgs { limit, ..args.clone() }).await?;
    while let Some(limit) = rows_lacking(&list, rows, oldest) {
        let args = ListRunsArgs { limit: Some(limit), cursor: list.next_cursor.take(), ..args.clone() };
        let page = chat.call::<ListFlowRuns>(&args).await?;
        let is_stuck = page.runs.is_empty();
        append(&mut list, page);
        if is_stuck {
            break;
        }
    }
    let unread =
        shown.into_iter().filter(|run| list.incomplete.iter().any(|omission| may_hide(omission, run))).collect();
    keep(&mut list, unread);
    Ok(list)
}

/// Whether the run may be missing only because it could not be read. An omission cuts a long name short.
fn may_hide(omission: &Omission, run: &Run) -> bool {
    let is_about_it = omission.flow.as_ref().is_none_or(|flow| run.flow.starts_with(flow.trim_end_matches('…')));
    (omission.loading || omission.may_mend())
        && is_about_it
        && omission.source.is_none_or(|source| source == run.source)
}

/// New runs push the old ones down, so it may take more than `rows` to reach `oldest`, but not a whole page more.
fn rows_lacking(list: &RunList, rows: u32, oldest: Option<Timestamp>) -> Option<u32> {
    let last = list.runs.last().filter(|_| list.next_cursor.is_some())?;
    let read = list.runs.len() as u32;
    if read < rows {
        return Some((rows - read).min(MAX_PAGE));
    }
    (oldest.is_some_and(|oldest| oldest < last.started) && read < rows + MAX_PAGE).then_some(ROWS_A_STEP)
}

fn append(list: &mut RunList, page: RunList) {
    for omission in page.incomplete {
        if !list.incomplete.contains(&omission) {
            list.incomplete.push(omission);
        }
    }
    let unlisted: Vec<_> = page.runs.into_iter().filter(|run| !has(list, run)).collect();
    list.runs.extend(unlisted);
    list.next_cursor = page.next_cursor;
}

/// Adds those of `runs` that the list lacks, each in its place.
fn keep(list: &mut RunList, runs: Vec<Run>) {
    for run in runs {
        if !has(list, &run) {
            list.runs.insert(list.runs.partition_point(|listed| listed.started >= run.started), run);
        }
    }
}

fn has(list: &RunList, run: &Run) -> bool {
    list.runs.iter().any(|listed| listed.id == run.id)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn runs(seconds: &[i64]) -> Vec<Run> {
        let run = |&at| Run { id: format!("{at}"), started: Timestamp::from_second(at).unwrap(), ..Run::default() };
        seconds.iter().map(run).collect()
    }

    #[test]
    fn the_list_is_read_until_it_has_the_wanted_depth_and_the_last_row_that_was_shown() {
        let list = RunList { runs: runs(&[9, 8, 7]), next_cursor: Some("more".into()), ..RunList::default() };
        let at = |second| Timestamp::from_second(second).ok();
        assert_eq!(rows_lacking(&list, 3, at(7)), None);
        assert_eq!(rows_lacking(&list, 3, at(6)), Some(ROWS_A_STEP));
        assert_eq!(rows_lacking(&list, 1_000, None), Some(MAX_PAGE));
        assert_eq!(rows_lacking(&RunList { next_cursor: None, ..list }, 1_000, None), None);
    }

    #[test]
    fn rows_that_could_not_be_read_again_stay_in_their_place() {
        let mut list = RunList { runs: runs(&[9, 5]), ..RunList::default() };
        keep(&mut list, runs(&[7, 5, 3]));
        assert_eq!(list.runs, runs(&[9, 7, 5, 3]));
    }
}
