//! Looks into one run: its data, its relatives and its cause.

pub mod diagnosis;
pub mod family;
pub mod run_data;
