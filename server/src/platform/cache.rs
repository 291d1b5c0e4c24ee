//! The one shape of cache.

use std::hash::Hash;
use std::time::Duration;

pub use moka::future::Cache;

pub const HOUR: Duration = Duration::from_secs(3600);

/// Forgets an entry after `lifetime`, and the least recently used when it is full.
pub fn cache<K, V>(capacity: u64, lifetime: Duration) -> Cache<K, V>
where
    K: Hash + Eq + Send + Sync + 'static,
    V: Clone + Send + Sync + 'static,
{
    let lru = moka::policy::EvictionPolicy::lru();
    Cache::builder().max_capacity(capacity).time_to_live(lifetime).eviction_policy(lru).build()
}
