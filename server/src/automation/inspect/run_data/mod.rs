//! A run's business data, without its secrets: whole for showing, or as a few fields for finding the run again.
//!
//! [`service`], [`contents`], [`correction`], [`definitions`] and [`run_secrets`](mod@run_secrets) read from a source. The rest is pure.

mod carriers;
mod choice;
mod columns;
mod contents;
mod correction;
mod definitions;
mod fetched_item;
mod fields;
mod identity;
mod item_ids;
mod pairs;
mod patch;
mod relevance;
mod run_secrets;
mod schema;
mod scrub;
mod service;
mod shown;
mod subject;
mod waiting;

pub use choice::Iteration;
pub use contents::{Contents, MAX_CONTENT_BYTES, TriggerFields};
pub use correction::{new_request, with_way_to_correct};
pub use definitions::Definitions;
pub use fields::Fields;
pub use identity::{identity, message_id};
pub use run_secrets::run_secrets;
pub use scrub::{Purpose, Scrubber};
pub use service::RunData;
pub use shown::TriggerData;
pub use subject::{likeness, subject};

/// Whose trigger fields are stored, from the most to the fewest.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, clap::ValueEnum, serde::Serialize, serde::Deserialize,
)]
#[serde(rename_all = "camelCase")]
pub enum RunDataMode {
    /// Those of every run.
    #[default]
    All,
    /// Those of failed runs.
    Failed,
    /// None. Trigger and step data are not shown either.
    Off,
}
