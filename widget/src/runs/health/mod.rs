//! The health of all flows: a compact card, and its details.

mod causes;
mod findings;
mod flows;
mod footer;
mod planning;
mod screen;
mod summary;
mod texts;
mod window;

pub use screen::HealthScreen;
