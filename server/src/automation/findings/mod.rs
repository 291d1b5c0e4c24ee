//! Trouble that no failed run shows: silence, stuck runs, suspensions, triggers, connections, unread flows, expiring
//! approvals, and flows that do not behave as usual.

mod approvals;
mod latest;
mod reading;
mod rules;
mod service;
mod unusual;
mod wording;

pub use reading::behind;
pub use service::{in_scope, kind_name};
pub use wording::{headline, particulars, remedy};
