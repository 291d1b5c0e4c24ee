//! What Flowdesk's server and widget say to each other, and the rules that both apply.
//!
//! Each tool has one argument type, which is also its input schema, and one result type.
//! Times are RFC 3339 text in UTC and money is whole cents.

pub mod answer;
pub mod health;
pub mod orders;
pub mod plans;
pub mod runs;

pub use orders::Order;
pub use runs::Run;

fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}
