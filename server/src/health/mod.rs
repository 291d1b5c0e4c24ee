//! The health of all flows in an environment.

mod report;
mod service;
mod survey;
mod tally;

pub use service::HealthReports;
