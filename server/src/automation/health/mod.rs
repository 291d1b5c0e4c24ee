//! The health of flows, counted in the history.

mod causes;
mod mutings;
mod report;
mod service;
mod tally;
mod text;
mod tools;
mod trend;

pub use service::health;
pub use tools::add_tools;
