//! The health of flows, counted in the history.

mod causes;
mod mutings;
mod page;
mod rows;
mod service;
mod tally;
pub mod teams;
mod text;
mod tools;
mod trend;

pub use service::health;
pub use tools::add_tools;
