//! What Flowdesk's server and widget say to each other, and the rules that both apply.
//!
//! Each feature's module has its tools, each a type that implements [`Tool`], with their arguments and results.
//! In JSON, times are RFC 3339 text in UTC and money is whole cents.

pub mod answer;
pub mod changes;
pub mod decisions;
pub mod findings;
pub mod flows;
pub mod health;
pub mod mend;
pub mod orders;
pub mod plans;
pub mod problem;
pub mod report;
pub mod run_data;
pub mod runs;
pub mod source;
pub mod status;
pub mod steps;

pub use jiff::Timestamp;
pub use mcp_app_tool::{Effect, Tool};
pub use orders::Order;
pub use runs::Run;

fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}
