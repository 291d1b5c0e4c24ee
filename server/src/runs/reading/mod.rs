//! Reading from the source, and what is kept of it. Every entry that holds a tenant's data has its user in its key.

mod feed;
mod history;
mod job;
mod listed;
mod lookup;

use std::hash::Hash;
use std::sync::Arc;
use std::time::Duration;

use flowdesk_shared::runs::{Environment, Flow};
use moka::future::Cache;
use tokio::sync::{Mutex, Semaphore, watch};
use tokio::time::Instant;

use super::{Desk, list};
use crate::diagnosis::Diagnosis;
use crate::health;
use crate::recovery::plans;
use crate::sources::{Failure, FlowRef, Partial, RunFilter, SourceRun};
use crate::store::ledger::FlowKey;
use crate::store::listed_runs::ListedRun;

pub use feed::Feed;
pub use job::{Job, Jobs};

/// How long a list is shown without being read again.
pub const LIST_LIFETIME: Duration = Duration::from_secs(30);
/// Takes its place for a while after a write, whose effect the user wants to watch.
pub const WATCHED_LIFETIME: Duration = Duration::from_secs(1);
pub const WATCHING: Duration = Duration::from_secs(120);
const HOUR: Duration = Duration::from_secs(3600);

type User = Arc<str>;
type FlowList = Arc<Partial<Flow>>;
pub type RunKey = (User, Arc<FlowRef>, String);

pub struct Caches {
    pub permits: Cache<User, Arc<Semaphore>>,
    environments: Cache<User, Arc<Vec<Environment>>>,
    flows: Cache<(User, String), (Instant, FlowList)>,
    feeds: Cache<(User, Arc<FlowRef>, RunFilter), Arc<Feed>>,
    histories: Cache<(User, FlowKey), Arc<Mutex<history::History>>>,
    listed: Cache<(User, String), Arc<ListedRun>>,
    pub finished_runs: Cache<RunKey, Arc<SourceRun>>,
    pub diagnoses: Cache<RunKey, Arc<Diagnosis>>,
    pub triggers: Cache<(User, Arc<FlowRef>), Option<Failure>>,
    pub listings: Jobs<(User, list::Query), list::Listing>,
    pub surveys: Jobs<(User, health::Query), health::Survey>,
    pub collections: Jobs<(User, plans::Selection), Option<String>>,
    written_flows: Cache<FlowKey, Instant>,
    last_write: watch::Sender<Option<Instant>>,
}

fn cache<K, V>(capacity: u64, lifetime: Duration) -> Cache<K, V>
where
    K: Hash + Eq + Send + Sync + 'static,
    V: Clone + Send + Sync + 'static,
{
    Cache::builder()
        .max_capacity(capacity)
        .time_to_live(lifetime)
        .eviction_policy(moka::policy::EvictionPolicy::lru())
        .build()
}

impl Default for Caches {
    fn default() -> Self {
        Self {
            permits: Cache::builder().time_to_idle(HOUR).build(),
            environments: cache(10_000, LIST_LIFETIME),
            flows: cache(10_000, LIST_LIFETIME),
            feeds: cache(5_000, 4 * LIST_LIFETIME),
            histories: cache(5_000, HOUR / 6),
            listed: cache(50_000, HOUR),
            finished_runs: cache(10_000, HOUR),
            diagnoses: cache(50_000, 12 * HOUR),
            triggers: cache(20_000, LIST_LIFETIME),
            listings: Jobs::default(),
            surveys: Jobs::default(),
            collections: Jobs::default(),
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
