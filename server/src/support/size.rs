//! Keeps answers small enough for every host.

use serde::Serialize;

use crate::support::error::{Result, refuse};

/// The most items that an answer lists unless it is asked for more.
pub const MAX_ITEMS: usize = 25;

/// 12 kB, less room for the cursor and the envelope.
pub const ANSWER_BYTES: usize = 11_400;

/// What the argument `full` adds to the room of each list.
pub fn extra_room(full: Option<bool>) -> usize {
    if full == Some(true) { 200_000 } else { 0 }
}

pub fn json_len(value: &impl Serialize) -> usize {
    serde_json::to_vec(value).map_or(0, |json| json.len())
}

/// The bytes that an answer has left beside `rest`.
pub fn room_beside(rest: &impl Serialize) -> usize {
    ANSWER_BYTES.saturating_sub(json_len(rest))
}

/// How many of the first items fit in `room` bytes; at least one, so that paging moves on.
pub fn fitting<T: Serialize>(items: &[T], room: usize) -> usize {
    let mut used = 0;
    let fit = items.iter().take_while(|item| {
        used += json_len(item) + 1;
        used <= room
    });
    fit.count().max(1).min(items.len())
}

/// Reads the argument `limit`.
pub fn limit(given: Option<u32>, default: usize, most: usize) -> Result<usize> {
    match given.map_or(default, |limit| limit as usize) {
        limit if (1..=most).contains(&limit) => Ok(limit),
        limit => refuse!("limit must be from 1 to {most}, not {limit}. Use cursor for more."),
    }
}
