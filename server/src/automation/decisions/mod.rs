//! Marking failures and findings as handled, muting or assigning them, and undoing that.

mod change;
mod request;
mod runs;
mod service;
mod store;
mod text;
mod tools;
mod whole;

pub use tools::add_tools;
