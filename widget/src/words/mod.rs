//! Texts, times and numbers in the person's language.

pub mod format;
mod locale;
pub mod problems;
mod text;
mod texts;

pub use locale::Locale;
pub(crate) use text::texts;
pub use text::{Text, dotted, joined};
