//! Cancelling a run.

use std::sync::Arc;

use flowdesk_shared::runs::{Phase, RunArgs, RunList, Status};
use tokio::time::timeout_at;

use crate::error::{Result, refuse};
use crate::history::{Directory, History, Naming};
use crate::identity::Caller;
use crate::jobs::Jobs;
use crate::recovery::{Chains, RunViews};
use crate::sources::{Access, RunSource};
use crate::store::Store;

pub struct Cancellations {
    source: Arc<dyn RunSource>,
    store: Store,
    directory: Arc<Directory>,
    history: Arc<History>,
    views: Arc<RunViews>,
    jobs: Jobs,
}

impl Cancellations {
    pub fn new(
        source: &Arc<dyn RunSource>,
        store: &Store,
        directory: &Arc<Directory>,
        history: &Arc<History>,
        views: &Arc<RunViews>,
        jobs: &Jobs,
    ) -> Self {
        Self {
            source: source.clone(),
            store: store.clone(),
            directory: directory.clone(),
            history: history.clone(),
            views: views.clone(),
            jobs: jobs.clone(),
        }
    }

    pub async fn cancel(&self, caller: &Caller, args: RunArgs) -> Result<RunList> {
        let (access, directory, source) = (&Access::new(caller), self.directory.clone(), self.source.clone());
        let find = |access: Access| async move {
            let flow = directory
                .locate(&access, &args.run_id, args.flow.as_deref(), args.environment.as_deref(), Naming::Whole)
                .await?;
            Ok((source.run(&access, &flow, args.run_id.trim()).await?, flow))
        };
        let (mut run, flow) = access.in_time(&self.jobs, find).await?;
        match run.phase() {
            Phase::Cancelled => {}
            Phase::Succeeded | Phase::Failed => {
                refuse!(RunEnded, "This run has already ended ({}), so it cannot be cancelled.", run.status)
            }
            Phase::Running | Phase::Other => {
                let written = access.write(self.source.cancel(access, &flow, &run.id)).await;
                if written.is_ok() {
                    // The run is cancelled all the same if this fails; it only shows as running until it has ended.
                    let key = self.source.key_of(&flow);
                    drop(timeout_at(access.deadline(), self.store.add_cancellation(&key, &run.id, caller)).await);
                }
                self.history.note_write(&flow).await;
                written?;
                let after = timeout_at(access.deadline(), self.source.run(access, &flow, &run.id)).await;
                run = after.ok().and_then(Result::ok).unwrap_or(run);
                if run.phase() == Phase::Running {
                    run.status = Status::Cancelling;
                }
            }
        }
        Ok(RunList { runs: vec![self.views.show(access, &flow, &run, &Chains::default()).await], ..RunList::default() })
    }
}
