//! Flow runs as people look at them: in a list, or one at a time.

mod list;
mod missed;
mod query;
mod single;

pub use list::RunLists;
pub use single::SingleRuns;
