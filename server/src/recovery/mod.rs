//! Running failed runs again, one at a time or by a plan, and none twice.

mod chains;
mod check;
mod expiry;
mod live;
pub mod plans;
mod resubmit;
mod send;
pub mod skips;
mod view;

pub use chains::Chains;
pub use check::Checks;
pub use expiry::Expiry;
pub use live::LiveRuns;
pub use resubmit::Resubmits;
pub use send::Sender;
pub use view::RunViews;
