//! The run table, for a list of runs or for one.

mod coverage;
mod detail;
mod list;
mod marking;
mod mending;
mod pages;
mod question;
mod row;
mod rows;
mod state;
mod texts;
mod view;
mod waiting;

pub use list::RunsScreen;
pub use rows::{Rows, Setting};
pub use view::RunTable;
