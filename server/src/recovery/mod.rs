//! Running failed runs again, one at a time or by a plan, and none twice.

mod backlog;
mod chains;
mod check;
pub mod doubts;
mod expiry;
mod live;
pub mod plans;
mod resubmit;
mod send;
pub mod skips;
mod standings;
mod view;

pub use backlog::{Backlog, Unrecovered, backlogs};
pub use chains::Chains;
pub use check::Checks;
pub use expiry::Expiry;
pub use live::LiveRuns;
pub use resubmit::Resubmits;
pub use send::Sender;
pub use standings::Standings;
pub use view::RunViews;
