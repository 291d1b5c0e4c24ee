//! What lists, health and plans know of flows and their runs. Whatever is kept has its user in its key.

mod directory;
mod listed;
mod pages;
mod recent;
mod search;

use std::time::Duration;

pub use directory::{Directory, Naming};
pub use listed::ListedRuns;
pub use pages::RunPages;
pub use recent::History;
pub use search::Search;

/// How long a list is shown without being read again.
pub const LIST_LIFETIME: Duration = Duration::from_secs(30);
/// Takes its place for a while after a write, whose effect the user wants to watch.
pub const WATCHED_LIFETIME: Duration = Duration::from_secs(1);
pub const WATCHING: Duration = Duration::from_secs(120);
