//! Running failed runs again, one at a time or by a plan, and none twice.

mod backlog;
mod chains;
mod check;
pub mod doubts;
mod expiry;
pub mod plans;
mod resubmit;
mod send;
pub mod skips;
mod standings;
mod trials;
pub mod view;

pub use backlog::{Backlog, Unrecovered, backlogs};
pub use chains::Chains;
pub use expiry::Expiry;
pub use resubmit::resubmit;
pub use standings::Standings;
pub use trials::trial_advice;
