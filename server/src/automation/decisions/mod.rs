//! Marking failures and findings as handled, muting them, and undoing that.

mod request;
mod runs;
mod service;

pub use service::mark;
