//! Which runs a page of the list holds.

use std::ops::Range;

use flowdesk_shared::runs::{ListRunsArgs, Status};
use jiff::Timestamp;

use super::missed::Missed;
use crate::automation::history::queries::{END_OF_TIME, Position};
use crate::support::error::{Result, refuse};
use crate::support::text::quoted;
use crate::support::words::search_words;
use crate::support::{cursor, size, time};

pub struct Query {
    pub limit: usize,
    pub has_default_limit: bool,
    pub status: Option<Status>,
    pub period: Range<i64>,
    /// Both are empty without a search.
    pub text: String,
    pub words: Vec<String>,
    pub after: Position,
    pub missed: Missed,
}

impl Query {
    pub fn read(args: &ListRunsArgs) -> Result<Self> {
        if let Some(Status::Other(given)) = &args.status {
            refuse!("status must be Failed, Succeeded, Running or Cancelled, not {}.", quoted(given));
        }
        let (since, until) = time::window(args.since.as_deref(), args.until.as_deref())?;
        let words = args.search.as_deref().map_or(Ok(Vec::new()), search_words)?;
        let (after, missed) = cursor::decode(list_name(&words), args.cursor.as_deref())?.unzip();
        Ok(Self {
            limit: size::limit(args.limit, 20, 250)?,
            has_default_limit: args.limit.is_none(),
            status: args.status.clone(),
            period: since.map_or(0, Timestamp::as_millisecond)..until.map_or(END_OF_TIME, Timestamp::as_millisecond),
            text: args.search.clone().unwrap_or_default(),
            words,
            after: after.unwrap_or(Position::TOP),
            missed: missed.unwrap_or_default(),
        })
    }

    pub fn is_search(&self) -> bool {
        !self.words.is_empty()
    }

    pub fn cursor_after(&self, position: Position, missed: &Missed) -> String {
        cursor::encode(list_name(&self.words), (position, missed))
    }
}

/// A search has another order, so it does not take a plain list's cursor.
fn list_name(words: &[String]) -> &'static str {
    if words.is_empty() { "runs" } else { "search" }
}
