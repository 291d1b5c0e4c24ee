//! An environment's connections, as the service last said.

use std::sync::Arc;
use std::time::Duration;

use tokio::time::timeout;

use crate::automation::sources::{Access, ListedConnection, RunSource, too_slow};
use crate::platform::cache::{Cache, cache};
use crate::platform::jobs::Jobs;
use crate::support::error::Result;

const PATIENCE: Duration = Duration::from_millis(1500);

/// `None` where the source does not read their status.
pub type ConnectionList = Option<Arc<Vec<ListedConnection>>>;

pub struct Connections {
    source: Arc<dyn RunSource>,
    jobs: Jobs,
    /// By environment: they are read with the server's own credential. A refusal is kept too, so as not to ask each time.
    known: Cache<String, Result<ConnectionList>>,
}

impl Connections {
    pub fn new(source: &Arc<dyn RunSource>, jobs: &Jobs, lifetime: Duration) -> Self {
        Self { source: source.clone(), jobs: jobs.clone(), known: cache(1_000, lifetime) }
    }

    pub async fn of(&self, access: &Access, environment: &str) -> Result<ConnectionList> {
        let (source, known, access, id) =
            (self.source.clone(), self.known.clone(), access.clone(), environment.to_owned());
        let read = self.jobs.spawn("connections", async move {
            let read = async { Ok(source.connections(&access, &id).await?.map(Arc::new)) };
            known.get_with(id.to_lowercase(), read).await
        });
        timeout(PATIENCE, read.result()).await.map_err(|_| too_slow())?
    }
}
