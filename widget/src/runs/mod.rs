//! The screens of flows and their runs.

mod filters;
mod health;
mod labels;
mod left_out;
mod plan;
mod progress;
mod switch;
mod table;

pub use health::HealthScreen;
pub use plan::PlanScreen;
pub use table::{RunScreen, RunsScreen};
