//! Flows' definitions, kept for a while for each user: they say what is secured, and which steps call other flows.

use futures_util::future::try_join_all;

use std::sync::Arc;
use std::time::Duration;

use crate::automation::sources::{Access, FlowRef, RunSource};
use crate::automation::sources::{FlowHandle, Partial, SourceRun};
use crate::model::definition::Definition;
use crate::platform::cache::{Cache, cache};
use crate::support::error::{Kind, Result};

/// The service itself secures the runs that follow a change, so a stale definition shows nothing new.
const LIFETIME: Duration = Duration::from_secs(600);

pub struct Definitions {
    pub(super) source: Arc<dyn RunSource>,
    known: Cache<(Arc<str>, FlowRef), Arc<Definition>>,
    /// By user and environment.
    handles: Cache<(Arc<str>, String), Arc<Partial<FlowHandle>>>,
}

impl Definitions {
    pub fn new(source: &Arc<dyn RunSource>) -> Self {
        Self { source: source.clone(), known: cache(2_000, LIFETIME), handles: cache(1_000, LIFETIME / 2) }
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

    /// The trigger's inputs whose labels name a secret, and those in which a calling flow hands one over.
    pub async fn secret_inputs(&self, access: &Access, flow: &FlowRef, run: &SourceRun) -> Result<Vec<String>> {
        let definition = self.of(access, flow).await?;
        let mut inputs = definition.secret_inputs();
        if !definition.may_be_child(run) {
            return Ok(inputs);
        }
        let handles = self.handles(access, flow).await?;
        self.check_whole(access, flow, &handles).await?;
        let Some(own) = handles.items.iter().find(|it| it.id.eq_ignore_ascii_case(&flow.id)) else { return Ok(inputs) };
        let callers: Vec<_> = handles.items.iter().filter(|it| it.may_call(own)).collect();
        let read = async |it: &FlowHandle| self.of(access, &FlowRef::new(&flow.environment, &it.id, &it.name)).await;
        for (caller, definition) in callers.iter().zip(try_join_all(callers.iter().map(|it| read(it))).await?) {
            let calls =
                definition.steps.iter().filter(|step| step.callee().is_some_and(|it| own.is_called(&caller.id, it)));
            inputs.extend(calls.flat_map(|step| step.secret_arguments.clone()));
        }
        Ok(inputs)
    }

    pub async fn handles(&self, access: &Access, flow: &FlowRef) -> Result<Arc<Partial<FlowHandle>>> {
        let read = async { self.source.flow_handles(access, &flow.environment).await.map(Arc::new) };
        Ok(self.handles.try_get_with((access.user(), flow.environment.clone()), read).await?)
    }

    /// For when a flow was not found: fails if it may be among those that could not be listed for the moment.
    pub async fn check_whole(&self, access: &Access, flow: &FlowRef, handles: &Partial<FlowHandle>) -> Result<()> {
        let Some(error) = handles.error.clone().filter(|error| error.kind != Kind::Refused) else { return Ok(()) };
        self.handles.invalidate(&(access.user(), flow.environment.clone())).await;
        Err(error)
    }
}
