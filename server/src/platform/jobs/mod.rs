//! The one way to run background work. A panic ends only the work that had it, and a shutdown waits for what must end.

mod joinable;
mod runner;
mod side_by_side;

pub use joinable::{Joinable, Progress};
pub use runner::{Job, Jobs, Task};
pub use side_by_side::SideBySide;
