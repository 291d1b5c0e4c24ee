//! A resubmission plan: what it would send, and then how far it has come.

mod controls;
mod effects;
mod held;
mod outcomes;
mod proposal;
mod screen;
mod search;
mod start;
mod steering;
mod texts;
mod ticks;

pub use screen::PlanScreen;
