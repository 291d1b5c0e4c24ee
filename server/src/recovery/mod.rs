//! Running failed runs again, one at a time or by a plan, and none twice.

pub mod chains;
pub mod plans;
mod resubmit;
