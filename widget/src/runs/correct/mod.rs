//! Correcting a failed run's data in a form, and sending it.

mod fields;
mod input;
mod screen;
mod texts;

pub use screen::CorrectionScreen;
