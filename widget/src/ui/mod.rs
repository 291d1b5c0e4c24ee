//! What all views share: elements, parts, texts, focus and navigation.

pub mod confirm;
pub mod focus;
pub mod format;
pub mod nav;
mod node;
pub mod paging;
pub mod parts;
pub mod progress;
mod render;
mod text;
mod texts;

pub use node::{Node, el};
pub use text::fill;
pub use texts::Text;
