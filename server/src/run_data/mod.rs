//! A run's business data, without its secrets: whole for showing, or as a few fields for finding the run again.

mod fields;
mod json;
mod relevance;
mod scrub;
mod subject;

pub use fields::{Fields, fields};
pub use subject::subject;

/// Larger content is not read, since reading counts against the flow's own allowance.
pub const MAX_CONTENT_BYTES: usize = 256 << 10;

/// Whose trigger fields are stored.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, clap::ValueEnum)]
pub enum RunDataMode {
    /// Those of every run.
    #[default]
    All,
    /// Those of failed runs.
    Failed,
    /// None. Trigger and step data are not shown either.
    Off,
}
