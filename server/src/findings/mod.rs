//! Trouble that no failed run shows: silence, stuck runs, suspensions, triggers, connections, and unread flows.

mod connections;
mod rules;
mod service;
mod wording;

pub use service::{Findings, kind_name};
pub use wording::{headline, remedy};
