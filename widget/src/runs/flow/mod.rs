//! A flow's page: its runs over time, how long they take, what its trigger did, what it is, its versions, and its latest runs.

mod about;
mod activity;
mod checks;
mod schedule;
mod screen;
mod settings;
mod texts;
mod versions;

pub use schedule::expectation;
pub use screen::FlowScreen;
