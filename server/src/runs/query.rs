//! Which runs a page of the list holds.

use std::sync::Arc;

use flowdesk_shared::runs::{ListRunsArgs, Status};
use jiff::{SignedDuration, Timestamp};
use serde::{Deserialize, Serialize};

use super::missed::Missed;
use crate::error::{Result, refuse};
use crate::history::{LIST_LIFETIME, RunPages, Search};
use crate::sources::{FlowRef, RunFilter, SourceRun};
use crate::text::quoted;
use crate::{cursor, size, time};

const LIST: &str = "runs";

#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Query {
    pub environment: Option<String>,
    pub flow: Option<String>,
    pub limit: usize,
    pub has_default_limit: bool,
    status: Option<Status>,
    since: Option<Timestamp>,
    until: Option<Timestamp>,
    after: Option<Position>,
    pub missed: Missed,
}

#[derive(Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
struct Position(Timestamp, String, Anchor);

/// Where the reading behind the previous page began, and when.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Anchor(Option<Timestamp>, i64);

pub type Row = (Arc<FlowRef>, Arc<SourceRun>);

impl Query {
    pub fn read(args: ListRunsArgs) -> Result<Self> {
        if let Some(Status::Other(given)) = &args.status {
            refuse!("status must be Failed, Succeeded, Running or Cancelled, not {}.", quoted(given));
        }
        let (since, until) = time::window(args.since.as_deref(), args.until.as_deref())?;
        let (after, missed) = cursor::decode::<(Position, Missed)>(LIST, args.cursor.as_deref())?.unzip();
        Ok(Self {
            limit: size::limit(args.limit, 20, 250)?,
            has_default_limit: args.limit.is_none(),
            after,
            missed: missed.unwrap_or_default(),
            environment: args.environment,
            flow: args.flow,
            status: args.status,
            since,
            until,
        })
    }

    /// The next page shares the last one's reading while that is cached. After that it begins its own
    /// at the cursor, so that a page deep in the list never reads all those above it again.
    pub fn anchor(&self) -> Anchor {
        match &self.after {
            None => Anchor(self.until.map(|until| time::minutes_around(until)[1]), time::now_ms()),
            Some(Position(.., anchor)) if time::now_ms().abs_diff(anchor.1) < LIST_LIFETIME.as_millis() as u64 => {
                *anchor
            }
            Some(Position(started, ..)) => {
                Anchor(started.checked_add(SignedDuration::from_secs(1)).ok(), time::now_ms())
            }
        }
    }

    pub fn filter(&self, anchor: Anchor) -> RunFilter {
        RunFilter {
            status: self.status.clone(),
            since: self.since.map(|since| time::minutes_around(since)[0]),
            until: anchor.0,
        }
    }

    pub fn cursor_after(run: &SourceRun, anchor: Anchor, missed: &Missed) -> String {
        cursor::encode(LIST, (Position(run.started, run.id.clone(), anchor), missed))
    }

    /// A flow's first runs that belong on the page, and one more.
    fn matches<'a>(&self, runs: &'a [Arc<SourceRun>]) -> impl Iterator<Item = &'a Arc<SourceRun>> {
        let is_before_page = |run: &Arc<SourceRun>| {
            self.until.is_some_and(|until| run.started >= until)
                || self.after.as_ref().is_some_and(|Position(started, id, _)| run.position() >= (*started, id))
        };
        runs[runs.partition_point(is_before_page)..]
            .iter()
            .take_while(|run| self.since.is_none_or(|since| run.started >= since))
            .filter(|run| self.status.as_ref().is_none_or(|status| status.includes(&run.status)))
            .take(self.limit + 1)
    }

    /// The page as far as the flows have been read, and one more run if there is one.
    pub fn rows(&self, searches: &[Search]) -> Vec<Row> {
        let mut rows = Vec::new();
        for pages in searches.iter().flat_map(Search::pages) {
            rows.extend(self.matches(&pages.runs()).map(|run| (pages.flow.clone(), run.clone())));
        }
        rows.sort_by(|(_, a): &Row, (_, b)| b.position().cmp(&a.position()));
        rows.dedup_by(|(_, a), (_, b)| a.id == b.id);
        rows.truncate(self.limit + 1);
        rows
    }

    /// Whether nothing further down in `pages` can be on the page.
    pub fn has_enough_of(&self, pages: &RunPages, all: &[Search]) -> bool {
        if pages.runs().is_empty() {
            return false;
        }
        let is_full = self.matches(&pages.runs()).count() > self.limit;
        is_full
            || self.since.is_some_and(|since| pages.reaches(since))
            || self.rows(all).get(self.limit).is_some_and(|(_, last)| pages.reaches(last.started))
    }
}
