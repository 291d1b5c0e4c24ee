//! The screens of flows and their runs.

mod activity;
mod changes;
mod chart;
mod correct;
mod filters;
mod flow;
mod health;
mod labels;
mod left_out;
mod marks;
mod period;
mod plan;
mod progress;
mod repeats;
mod run;
mod stop;
mod switch;
mod table;
mod texts;

pub use activity::ActivityScreen;
pub use correct::CorrectionScreen;
pub use flow::FlowScreen;
pub use health::HealthScreen;
pub use marks::Marker;
pub use plan::PlanScreen;
pub use run::RunScreen;
pub use table::RunsScreen;
