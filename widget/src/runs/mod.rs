//! The screens for flow runs.

mod environment;
pub mod health;
mod labels;
pub mod plan;
pub mod table;
