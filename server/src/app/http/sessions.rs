//! MCP sessions. Each is only an id, its owner, what its client forbids, and perhaps a stream.

use std::sync::{Arc, Mutex};
use std::time::Duration;

use moka::future::Cache;
use moka::policy::EvictionPolicy;
use tokio_util::sync::{CancellationToken, DropGuard};
use uuid::Uuid;

use crate::platform::identity::Caller;

const MAX_SESSIONS: u64 = 10_000;
const IDLE_LIFETIME: Duration = Duration::from_secs(24 * 3600);

pub struct Sessions(Cache<Uuid, Arc<Session>>);

pub struct Session {
    id: Uuid,
    owner: Arc<str>,
    pub forbids_webassembly: bool,
    stream: Mutex<Option<DropGuard>>,
}

impl Session {
    /// Makes `stream` the session's only one. It is cancelled when another takes its place or the session ends.
    pub fn attach(&self, stream: Option<&CancellationToken>) {
        *self.stream.lock().expect("no panic while locked") = stream.map(|stream| stream.clone().drop_guard());
    }
}

impl Sessions {
    pub fn new() -> Self {
        let cache = Cache::builder()
            .max_capacity(MAX_SESSIONS)
            .eviction_policy(EvictionPolicy::lru())
            .time_to_idle(IDLE_LIFETIME);
        Self(cache.eviction_listener(|_, session: Arc<Session>, _| session.attach(None)).build())
    }

    /// Past the limit, the idlest session makes way.
    pub async fn open(&self, caller: &Caller, forbids_webassembly: bool) -> Uuid {
        let id = Uuid::new_v4();
        self.0
            .insert(
                id,
                Arc::new(Session { id, owner: caller.id.clone(), forbids_webassembly, stream: Mutex::default() }),
            )
            .await;
        self.0.run_pending_tasks().await;
        id
    }

    /// Another user's session is as unknown as one that has ended.
    pub async fn find(&self, id: &[u8], caller: &Caller) -> Option<Arc<Session>> {
        self.0.get(&Uuid::try_parse_ascii(id).ok()?).await.filter(|session| session.owner == caller.id)
    }

    pub async fn close(&self, session: &Session) {
        self.0.invalidate(&session.id).await;
    }
}
