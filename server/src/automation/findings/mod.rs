//! Trouble that no failed run shows: silence, stuck runs, suspensions, triggers, connections, and unread flows.

mod rules;
mod service;
mod wording;

pub use service::{in_scope, kind_name};
pub use wording::{headline, remedy};
