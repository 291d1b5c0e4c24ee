//! The ways in, and the wiring.

mod backup;
pub mod cli;
mod http;
mod m365;
mod mcp;
#[cfg(test)]
mod query_tests;
mod restored;
