//! Reads sources into the store, and decides who may see what of it.
//!
//! A *viewer* is an account at the service: the server's own, or with on-behalf-of each user's. A *top-up* reads a
//! flow's newest runs.

mod cause_names;
mod causes;
mod checks;
mod connections;
mod directory;
mod environments;
mod erase;
mod fetch;
mod fields;
mod judgements;
mod keys;
mod linked;
mod listed;
pub mod listed_queries;
mod live;
mod lookup;
mod naming;
mod need;
mod on_demand;
mod pruner;
pub mod queries;
mod reader;
mod recheck;
mod rights;
mod scope;
mod service;
mod settings;
mod silence;
mod sweeper;
mod twins;
mod unseen;
mod versions;
mod watched;
mod whole;
mod writes;

use std::time::Duration;

use crate::support::time::{DAY_MS, HOUR_MS, MINUTE_MS};

pub use connections::{ConnectionList, Connections};
pub use directory::Directory;
pub use judgements::Judgements;
pub use linked::{Linked, linked};
pub use listed::ListedRuns;
pub use live::LiveRuns;
pub use lookup::{Addition, FlowHistory, Remembered};
pub use naming::Naming;
pub use need::Need;
pub use pruner::Pruner;
pub use reader::Reader;
pub use scope::{Scope, flow_ref};
pub use service::History;
pub use settings::{Settings, days_ago};
pub use silence::missed_run;
pub use versions::{Comparison, Victim};

/// How long a list is shown without being read again.
const LIST_LIFETIME: Duration = Duration::from_secs(30);
/// Takes its place for a while after a write, whose effect the user wants to watch.
const WATCHED_LIFETIME: Duration = Duration::from_secs(1);
/// From a call's beginning: how long it waits for newer data, where what is stored would do.
const BRIEF_PATIENCE: Duration = Duration::from_millis(1500);
/// For up to this many flows, a call looks for newer data itself. For more, that is left to the reader.
const FEW_FLOWS: usize = 50;
