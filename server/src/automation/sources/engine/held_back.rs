//! Holds back the error messages of the runs of a flow that handles secrets.
//!
//! A Terminate step may put one into its run's error, and lists are stored and shown before any step is read.
//! A diagnosis asks for the message in full, once it can hide the secret.

use std::sync::Arc;
use std::time::Duration;

use crate::automation::sources::{Access, FlowRef, RunSource, SourceRun};
use crate::model::definition::Definition;
use crate::platform::cache::{Cache, cache};
use crate::support::error::Kind;

pub const HELD_BACK: &str = "The message is held back until the run's secrets can be hidden in it.";
const LIFETIME: Duration = Duration::from_secs(600);

/// Whether a flow's errors may hold a secret, by user.
pub struct FlowsWithSecrets(Cache<(Arc<str>, FlowRef), bool>);

impl FlowsWithSecrets {
    pub fn new() -> Self {
        Self(cache(5_000, LIFETIME))
    }

    /// Costs a request now and then, and only if a run has a message of its own.
    pub async fn hold_back(&self, source: &dyn RunSource, access: &Access, flow: &FlowRef, runs: &mut [SourceRun]) {
        let errors = runs.iter_mut().filter_map(|run| run.error.as_mut());
        let errors: Vec<_> = errors.filter(|error| error.is_specific()).collect();
        let read = async {
            match source.flow_details(access, &flow.environment, &flow.id).await {
                Ok(details) => Some(Definition::read(&details.definition).may_tell_secret()),
                Err(error) => matches!(error.kind, Kind::Refused | Kind::NotFound).then_some(false),
            }
        };
        if !errors.is_empty() && self.0.optionally_get_with((access.user(), flow.clone()), read).await != Some(false) {
            errors.into_iter().for_each(|error| error.message = HELD_BACK.into());
        }
    }
}
