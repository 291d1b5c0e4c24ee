//! The run table, for a list of runs or for one.

mod detail;
mod list;
mod one;
mod pages;
mod row;
mod rows;
mod state;
mod view;

pub use list::RunsScreen;
pub use one::RunScreen;
