//! Flowdesk: an MCP server whose answers in chat are small working apps.
//!
//! Each layer uses only those after it: `app`; `orders` and `automation`; `platform`; `model`; `support`.

mod app;
mod automation;
mod model;
mod orders;
mod platform;
mod support;

pub use app::cli;

#[cfg(test)]
fn seeded() -> proptest::test_runner::Config {
    proptest::test_runner::Config { rng_seed: proptest::test_runner::RngSeed::Fixed(1), ..Default::default() }
}
