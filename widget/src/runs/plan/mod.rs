//! A resubmission plan: what it would send, and then how far it has come.

mod controls;
mod held;
mod outcomes;
mod proposal;
mod screen;
mod steering;

pub use screen::PlanScreen;
