//! Marking failures and findings as handled, muting them, and undoing that.

mod change;
mod request;
mod runs;
mod service;
mod text;
mod tools;

pub use tools::add_tools;
