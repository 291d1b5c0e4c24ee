//! Flows' definitions, kept for a while for each user: they say what is secured, and which steps call other flows.

use std::sync::Arc;
use std::time::Duration;

use crate::automation::sources::{Access, FlowRef, RunSource};
use crate::model::definition::Definition;
use crate::platform::cache::{Cache, cache};
use crate::support::error::{Kind, Result};

/// The service itself secures the runs that follow a change, so a stale definition shows nothing new.
const LIFETIME: Duration = Duration::from_secs(600);

pub struct Definitions {
    source: Arc<dyn RunSource>,
    known: Cache<(Arc<str>, FlowRef), Arc<Definition>>,
}

impl Definitions {
    pub fn new(source: &Arc<dyn RunSource>) -> Self {
        Self { source: source.clone(), known: cache(2_000, LIFETIME) }
    }

    /// Empty if the service refuses it. The marks on a run's links then decide alone what is secured.
    pub async fn of(&self, access: &Access, flow: &FlowRef) -> Result<Arc<Definition>> {
        let read = async {
            match self.source.flow_details(access, &flow.environment, &flow.id).await {
                Ok(details) => Ok(Arc::new(Definition::read(&details.definition))),
                Err(error) if matches!(error.kind, Kind::Refused | Kind::NotFound) => Ok(Arc::default()),
                Err(error) => Err(error),
            }
        };
        Ok(self.known.try_get_with((access.user(), flow.clone()), read).await?)
    }
}
