//! The screens of flows and their runs.

mod chart;
mod filters;
mod flow;
mod health;
mod labels;
mod left_out;
mod plan;
mod progress;
mod run;
mod switch;
mod table;

pub use flow::FlowScreen;
pub use health::HealthScreen;
pub use plan::PlanScreen;
pub use run::RunScreen;
pub use table::RunsScreen;
