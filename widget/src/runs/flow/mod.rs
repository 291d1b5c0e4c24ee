//! A flow's page: its runs over time, how long they take, what it is, and its latest runs.

mod about;
mod activity;
mod schedule;
mod screen;
mod settings;
mod texts;

pub use schedule::expectation;
pub use screen::FlowScreen;
