//! From the host's first messages to the first screen.

mod first_call;
mod memory;
mod route;
mod start;

pub use first_call::Launch;
pub use start::StartScreen;
