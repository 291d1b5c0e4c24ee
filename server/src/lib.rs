//! Flowdesk: an MCP server whose answers in chat are small working apps.
//!
//! Dependencies point one way: `cli` → `http` → `mcp` → `runs`, `health`, `flows`, `decisions`, `activity`, `alerts`,
//! `orders` → `findings`, `recovery` → `history`, `diagnosis` → `family` → `run_data` → `sources` → `store`, `identity`, `jobs`.

pub mod cli;

mod activity;
mod alerts;
mod automation;
mod cache;
mod cursor;
mod decisions;
mod definition;
mod diagnosis;
mod error;
mod family;
mod findings;
mod flows;
mod health;
mod history;
mod http;
mod identity;
mod jobs;
mod link;
mod m365;
mod mcp;
mod net;
mod omission;
mod orders;
mod outbox;
mod recovery;
mod run_data;
mod runs;
mod secrets;
mod size;
mod source_run;
mod sources;
mod spreadsheet;
mod store;
mod text;
mod time;
mod words;
mod workflow_id;

#[cfg(test)]
fn seeded() -> proptest::test_runner::Config {
    proptest::test_runner::Config { rng_seed: proptest::test_runner::RngSeed::Fixed(1), ..Default::default() }
}
