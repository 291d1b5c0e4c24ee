//! The background reader. It keeps one watch for each credential that it may use.

mod lag;
mod lane;
mod rounds;
mod visit;
mod watch;

use std::sync::Arc;
use std::time::Duration;

use async_trait::async_trait;
use tokio::time::{sleep, timeout};

use self::visit::Visitor;
use self::watch::Watch;
use super::causes::CauseReader;
use super::fields::FieldReader;
use super::rights::Rights;
use crate::platform::cache::{Cache, HOUR, cache};
use crate::platform::identity::Caller;
use crate::platform::jobs::{Job, SideBySide};
use crate::platform::store::Store;
use crate::support::error::{Kind, Result};
use crate::support::time::until_ms;

/// A server is often started for one call, which should not have to compete with the reader.
const FIRST_PAUSE: Duration = Duration::from_secs(5);
const DATABASE_PAUSE: Duration = Duration::from_secs(5);

pub struct Reader {
    database: Store,
    rights: Arc<Rights>,
    visitor: Arc<Visitor>,
    /// With on-behalf-of: who has called lately, with their latest token.
    guests: Cache<Arc<str>, Caller>,
}

impl Reader {
    pub(super) fn new(
        database: &Store,
        rights: &Arc<Rights>,
        fields: &Arc<FieldReader>,
        causes: &Arc<CauseReader>,
    ) -> Self {
        Self {
            database: database.clone(),
            rights: rights.clone(),
            visitor: Arc::new(Visitor {
                fetcher: causes.fetcher.clone(),
                fields: fields.clone(),
                causes: causes.clone(),
            }),
            guests: cache(10_000, 24 * HOUR),
        }
    }

    /// Without a credential of its own, the server reads for this caller until their token expires.
    pub(super) async fn welcome(&self, caller: &Caller) {
        if !self.rights.settings.has_own_credential {
            self.guests.insert(caller.id.clone(), caller.clone()).await;
        }
    }

    /// Ends when the caller's token does, or some time after a failure.
    fn watch(&self, caller: Caller) -> impl Future<Output = Result<()>> + use<> {
        let (database, rights, visitor) = (self.database.clone(), self.rights.clone(), self.visitor.clone());
        async move {
            let interval = rights.settings.watch_interval;
            let watch = async {
                if rights.source.is_remote() {
                    sleep(FIRST_PAUSE.min(interval)).await;
                }
                Watch::new(&database, &rights, &visitor, &caller).await?.keep().await
            };
            if let Ok(Err(error)) = timeout(caller.expires_at.map_or(Duration::MAX, until_ms), watch).await {
                tracing::warn!(user = caller.name, %error, "the history cannot be read");
                sleep(if error.kind == Kind::Database { DATABASE_PAUSE } else { interval }).await;
            }
            Ok(())
        }
    }
}

#[async_trait]
impl Job for Reader {
    const NAME: &'static str = "reader";

    /// Never ends. The watches belong to it, so that a shutdown ends them with it.
    async fn round(&self) -> Result<Duration> {
        let (settings, mut watches) = (&self.rights.settings, SideBySide::new("watch"));
        while settings.is_watching() {
            let guests = self.guests.iter().map(|(_, caller)| caller);
            let guests = guests.filter(|caller| caller.expires_at.is_some_and(|time| !until_ms(time).is_zero()));
            for caller in guests.chain(settings.has_own_credential.then(Caller::local)) {
                watches.begin(caller.id.to_string(), self.watch(caller));
            }
            sleep(Duration::from_secs(1)).await;
            watches.ended_within(Duration::ZERO).await;
        }
        std::future::pending().await
    }
}
