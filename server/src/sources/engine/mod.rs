//! The workflow engine behind both Power Automate and Logic Apps: its requests, its JSON and its errors.

mod api;
mod body;
mod client;
mod errors;
mod origins;
mod runs;
pub mod wire;

pub use api::{Api, Detour, Listed};
pub use client::Client;
pub use errors::{Refusal, Service};
pub use origins::{Origins, below, with_query};
