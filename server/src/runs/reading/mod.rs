//! Reading from the source, and what is kept of it. Every entry that holds a tenant's data has its user in its key.

mod feed;
mod history;
mod listed;
mod lookup;

use std::sync::Arc;
use std::time::Duration;

use flowdesk_shared::runs::{Environment, Flow};
use tokio::sync::{Mutex, watch};
use tokio::time::Instant;

use super::{Desk, list};
use crate::cache::{Cache, HOUR, cache};
use crate::health;
use crate::jobs::{Jobs, Joinable};
use crate::recovery::plans;
use crate::sources::{Failure, FlowRef, Partial, RunFilter, SourceRun};
use crate::store::ledger::FlowKey;
use crate::store::listed_runs::ListedRun;

pub use crate::jobs::Progress as Job;
pub use feed::Feed;

/// How long a list is shown without being read again.
pub const LIST_LIFETIME: Duration = Duration::from_secs(30);
/// Takes its place for a while after a write, whose effect the user wants to watch.
pub const WATCHED_LIFETIME: Duration = Duration::from_secs(1);
pub const WATCHING: Duration = Duration::from_secs(120);

type User = Arc<str>;
type FlowList = Arc<Partial<Flow>>;
pub type RunKey = (User, Arc<FlowRef>, String);

pub struct Caches {
    environments: Cache<User, Arc<Vec<Environment>>>,
    flows: Cache<(User, String), (Instant, FlowList)>,
    feeds: Cache<(User, Arc<FlowRef>, RunFilter), Arc<Feed>>,
    histories: Cache<(User, FlowKey), Arc<Mutex<history::History>>>,
    listed: Cache<(User, String), Arc<ListedRun>>,
    pub finished_runs: Cache<RunKey, Arc<SourceRun>>,
    pub triggers: Cache<(User, Arc<FlowRef>), Option<Failure>>,
    pub listings: Joinable<(User, list::Query), list::Listing>,
    pub surveys: Joinable<(User, health::Query), health::Survey>,
    pub collections: Joinable<(User, plans::Selection), Option<String>>,
    written_flows: Cache<FlowKey, Instant>,
    last_write: watch::Sender<Option<Instant>>,
}

impl Caches {
    pub fn new(jobs: &Jobs) -> Self {
        Self {
            environments: cache(10_000, LIST_LIFETIME),
            flows: cache(10_000, LIST_LIFETIME),
            feeds: cache(5_000, 4 * LIST_LIFETIME),
            histories: cache(5_000, HOUR / 6),
            listed: cache(50_000, HOUR),
            finished_runs: cache(10_000, HOUR),
            triggers: cache(20_000, LIST_LIFETIME),
            listings: Joinable::new("list", jobs),
            surveys: Joinable::new("health", jobs),
            collections: Joinable::new("plan", jobs),
            written_flows: cache(10_000, WATCHING),
            last_write: watch::Sender::default(),
        }
    }
}

impl Desk {
    /// Makes what was read of a flow before now count as stale, for every user.
    pub async fn note_write(&self, flow: &FlowRef) {
        self.caches().written_flows.insert(self.ledger_key(flow), Instant::now()).await;
        self.caches().last_write.send_replace(Some(Instant::now()));
    }

    pub fn last_write(&self) -> Option<Instant> {
        *self.caches().last_write.borrow()
    }
}
