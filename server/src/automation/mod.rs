//! Flows and their runs. Each feature is a set of functions over one source's [`Context`], or over several.

pub mod activity;
pub mod alerts;
mod context;
pub mod decisions;
pub mod erasure;
pub mod findings;
pub mod flows;
pub mod health;
pub mod history;
pub mod inspect;
pub mod records;
pub mod recovery;
mod router;
pub mod runs;
pub mod sources;
#[cfg(test)]
mod tests;

pub use context::{Context, PlanSettings};
pub use router::Router;
