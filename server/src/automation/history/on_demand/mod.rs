//! Reads what a call needs and the store lacks.
//!
//! Each flow is read by a task of its own. The call waits for it as long as it can, and then answers from the store.
//! The task goes on, and the same call joins it again.

mod details;
mod runs;
mod search;
mod swept;

use std::sync::Arc;
use std::time::Duration;

use futures_util::future::BoxFuture;
use tokio::time::Instant;

use super::causes::CauseReader;
use super::fetch::Fetcher;
use super::fields::FieldReader;
use super::writes::Writes;
use super::{BRIEF_PATIENCE, Scope};
use crate::automation::history::queries::FlowNumber;
use crate::automation::history::queries::KnownFlow;
use crate::automation::sources::Access;
use crate::platform::jobs::{Joinable, Progress};
use crate::support::error::{Error, Result};

/// How long a call waits for a read that an earlier call has already waited for in vain.
const REPEAT_PATIENCE: Duration = Duration::from_millis(600);
/// A read for causes ends after this long, unless somebody asks again.
const LONGEST_READ: Duration = Duration::from_secs(60);

pub struct OnDemand {
    pub(super) fetcher: Arc<Fetcher>,
    pub(super) fields: Arc<FieldReader>,
    pub(super) causes: Arc<CauseReader>,
    pub(super) writes: Writes,
    /// By viewer, flow, and what the read is for.
    pub(super) flow_reads: Joinable<(Arc<str>, FlowNumber, String), ()>,
}

struct FlowRead {
    flow: FlowNumber,
    progress: Arc<Progress<()>>,
    /// Otherwise what is stored will do, if the read takes long.
    is_needed: bool,
}

impl OnDemand {
    async fn begin(
        &self,
        flow: &KnownFlow,
        purpose: &str,
        is_needed: bool,
        work: BoxFuture<'static, Result<()>>,
    ) -> FlowRead {
        let progress = self.flow_reads.join_unfinished((flow.viewer.clone(), flow.number, purpose.into()), work).await;
        FlowRead { flow: flow.number, progress, is_needed }
    }

    pub async fn reload(&self, scope: &mut Scope) -> Result<()> {
        let numbers: Vec<_> = scope.flows.iter().map(|flow| flow.number).collect();
        scope.flows = self.fetcher.store.flows_numbered(&scope.viewer, &numbers).await?;
        Ok(())
    }
}

/// Waits for those that are needed until `patience` after their beginning, and for the others briefly.
async fn wait_for(flow_reads: &[FlowRead], access: &Access, patience: Duration) {
    let at_least = (Instant::now() + REPEAT_PATIENCE).min(access.deadline());
    for FlowRead { progress, is_needed, .. } in flow_reads {
        let began = progress.began().min(access.began);
        let until = match is_needed {
            true => (began + patience).clamp(at_least, access.deadline()),
            false => began + BRIEF_PATIENCE,
        };
        progress.wait(until, |()| false).await;
    }
}

impl FlowRead {
    fn error(&self) -> Option<Error> {
        self.progress.deliver(|()| ()).err()
    }
}
