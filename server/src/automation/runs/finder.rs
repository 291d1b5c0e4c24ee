//! From a tool's arguments to a run: the service's, or the history's if the service has forgotten it or is down.

use std::sync::Arc;

use flowdesk_shared::problem::Code;
use flowdesk_shared::runs::GetRunArgs;

use crate::automation::history::{Directory, History, Naming, Remembered};
use crate::automation::sources::{Access, FlowRef, SourceRun, only_recorded};
use crate::support::error::Error;
use crate::support::error::{Kind, Result};

pub enum Found {
    Live(Arc<FlowRef>, Arc<SourceRun>),
    Forgotten(Box<Remembered>),
    /// With why the service could not be asked.
    Stored(Box<Remembered>, Error),
}

pub async fn find(directory: &Directory, history: &History, access: &Access, args: &GetRunArgs) -> Result<Found> {
    let (id, flow) = (args.run_id.trim(), args.flow.as_deref());
    if history.source().only_records() {
        let missing = || {
            Kind::NotFound
                .because("The run was not found. Dataverse records runs up to an hour late.")
                .coded(Code::RunNotFound)
                .about(id)
        };
        let stored = history.recorded_run(access, args.environment.as_deref(), flow, id).await?.ok_or_else(missing)?;
        return Ok(Found::Stored(Box::new(stored), only_recorded()));
    }
    let live = async {
        let flow = directory.locate(access, id, flow, args.environment.as_deref(), Naming::Part).await?;
        let run = history.run(access, &flow, id).await?;
        Result::<_>::Ok(Found::Live(flow, run))
    };
    // The history also knows the flow of a run that no answer has shown, and flows that have been deleted.
    let error = match live.await {
        Err(error)
            if matches!(error.kind, Kind::NotFound | Kind::Refused) && error.problem.code != Code::AmbiguousName =>
        {
            error
        }
        settled => return settled,
    };
    let Some(stored) = in_history(history, access, args).await? else { return Err(error) };
    match history.run(access, &stored.flow, id).await {
        Ok(run) => Ok(Found::Live(stored.flow, run)),
        Err(error) if error.kind == Kind::NotFound => Ok(Found::Forgotten(Box::new(stored))),
        Err(error) => Err(error),
    }
}

pub async fn in_history(history: &History, access: &Access, args: &GetRunArgs) -> Result<Option<Remembered>> {
    let stored = history.find_run(access, args.run_id.trim()).await?;
    Ok(stored.filter(|stored| args.flow.as_ref().is_none_or(|given| may_mean(given, &stored.flow))))
}

fn may_mean(given: &str, flow: &FlowRef) -> bool {
    let given = given.trim().to_lowercase();
    flow.id.to_lowercase() == given || flow.name.to_lowercase().contains(&given)
}
