//! The screens for office supplies.

pub mod form;
mod lines;
pub mod list;
