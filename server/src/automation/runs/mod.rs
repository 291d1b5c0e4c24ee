//! Flow runs as people look at them: in a list, or one at a time.

mod business;
mod cancel;
mod export;
mod finder;
mod list;
mod missed;
mod query;
mod rows;
mod single;
mod text;
mod tools;
mod why;

pub use export::export;
pub use list::list;
pub use tools::{add_planning_tools, add_tools};
