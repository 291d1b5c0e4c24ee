//! The health of all flows: a compact card, and its details.

mod causes;
mod findings;
mod flows;
mod footer;
mod more;
mod mutings;
mod planning;
mod report;
mod run_now;
mod screen;
mod summary;
mod texts;
mod verdict;
mod window;

pub use screen::HealthScreen;
