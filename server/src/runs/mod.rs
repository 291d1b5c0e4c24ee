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

pub use business::BusinessReader;
pub use cancel::Cancellations;
pub use export::RunExports;
pub use list::RunLists;
pub use single::SingleRuns;
