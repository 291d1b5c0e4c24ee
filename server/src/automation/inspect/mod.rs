//! Looks into one run: its data, its relatives, its cause, and the version of the flow that it had.

pub mod diagnosis;
pub mod family;
pub mod run_data;
pub mod versions;
