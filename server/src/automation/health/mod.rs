//! The health of flows, counted in the history.

mod causes;
mod report;
mod service;
mod tally;
mod trend;

pub use service::health;
