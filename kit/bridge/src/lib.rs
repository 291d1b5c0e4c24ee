#![doc = include_str!("../README.md")]
#![warn(missing_docs, clippy::missing_errors_doc)]

mod browser;
mod content;
mod context;
mod error;
mod host;
mod message;
mod method;
mod reply;
mod session;
#[cfg(feature = "leptos")]
pub mod signals;

pub use content::{Content, Resource, ToolResult};
pub use context::{DisplayMode, HostContext, Insets, Theme};
pub use error::Error;
pub use host::{Host, LogLevel};
pub use reply::Reply;
pub use session::{App, Event};
