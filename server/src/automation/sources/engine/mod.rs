//! The workflow engine behind both Power Automate and Logic Apps: its requests, its JSON and its errors.

mod api;
mod body;
mod client;
mod errors;
mod held_back;
mod lenient;
mod origins;
mod run_wire;
mod runs;
mod starts;
pub mod wire;

pub use api::{Api, Detour, Listed};
pub use client::{Client, DEFAULT_PAUSE};
pub use errors::{Refusal, Service, status_named};
pub use held_back::{FlowsWithSecrets, HELD_BACK};
pub use lenient::{Lenient, without_half_pairs};
pub use origins::{Origins, below, with_query};
