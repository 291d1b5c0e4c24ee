//! Starting runs again or anew, one at a time or by a plan, and none twice. Plans also cancel a flow's runs.

mod assignments;
mod backlog;
mod chains;
mod check;
pub mod doubts;
mod expiry;
pub mod plans;
mod resubmit;
mod run_flow;
mod send;
pub mod skips;
mod standings;
mod switch;
mod trials;
pub mod view;
mod way;

pub use assignments::{Assignee, keep_assigned};
pub use backlog::{Backlog, Unrecovered, backlogs};
pub use chains::Chains;
pub use expiry::Expiry;
pub use resubmit::resubmit;
pub use run_flow::run_flow;
pub use standings::Standings;
pub use switch::switch;
pub use trials::trial_advice;
