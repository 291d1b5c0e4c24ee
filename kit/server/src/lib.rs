#![doc = include_str!("../README.md")]
#![warn(missing_docs, clippy::missing_errors_doc)]

mod app;
mod schema;
mod view;

pub use app::App;
pub use view::{Showing, View};
