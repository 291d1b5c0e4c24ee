//! Cancelling a run.

use flowdesk_shared::Run;
use flowdesk_shared::runs::{Phase, RunArgs, Status};
use tokio::time::timeout_at;

use crate::automation::Context;
use crate::automation::history::Naming;
use crate::automation::recovery::Chains;
use crate::automation::recovery::view;
use crate::automation::sources::Access;
use crate::platform::identity::Caller;
use crate::support::error::{Result, refuse};

pub async fn cancel(context: &Context, caller: &Caller, args: RunArgs) -> Result<Run> {
    let (access, directory, source) = (&Access::new(caller), context.directory.clone(), context.source.clone());
    let find = |access: Access| async move {
        let flow = directory
            .locate(&access, &args.run_id, args.flow.as_deref(), args.environment.as_deref(), Naming::Whole)
            .await?;
        Ok((source.run(&access, &flow, args.run_id.trim()).await?, flow))
    };
    let (mut run, flow) = access.in_time(&context.jobs, find).await?;
    match run.phase() {
        Phase::Cancelled => {}
        Phase::Succeeded | Phase::Failed => {
            refuse!(RunEnded, "This run has already ended ({}), so it cannot be cancelled.", run.status)
        }
        Phase::Running | Phase::Other => {
            let written = access.write(context.source.cancel(access, &flow, &run.id)).await;
            if written.is_ok() {
                // The run is cancelled all the same if this fails; it only shows as running until it has ended.
                let key = context.source.key_of(&flow);
                drop(timeout_at(access.deadline(), context.store.add_cancellation(&key, &run.id, caller)).await);
            }
            context.history.note_write(&flow).await;
            written?;
            let after = timeout_at(access.deadline(), context.source.run(access, &flow, &run.id)).await;
            run = after.ok().and_then(Result::ok).unwrap_or(run);
            if run.phase() == Phase::Running {
                run.status = Status::Cancelling;
            }
        }
    }
    Ok(view::show(context, access, &flow, &run, &Chains::default()).await)
}
