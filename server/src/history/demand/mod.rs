//! Reads what a call needs and the store lacks.
//!
//! Each flow's reading is an errand. The call waits for it as long as it can and then answers from the store; the
//! errand goes on, and the same call joins it again.

mod details;
mod runs;

use std::sync::Arc;
use std::time::Duration;

use futures_util::future::BoxFuture;
use tokio::time::Instant;

use super::causes::CauseReader;
use super::fetch::Fetcher;
use super::fields::FieldReader;
use super::writes::Writes;
use super::{BRIEF_PATIENCE, Scope};
use crate::error::{Error, Result};
use crate::jobs::{Joinable, Progress};
use crate::sources::Access;
use crate::store::history::KnownFlow;

/// How long a call waits for an errand that an earlier call has already waited for in vain.
const REPEAT_PATIENCE: Duration = Duration::from_millis(600);
/// An errand for causes ends after this long, unless somebody asks again.
const LONGEST_ERRAND: Duration = Duration::from_secs(60);

pub struct Demand {
    pub(super) fetcher: Arc<Fetcher>,
    pub(super) fields: Arc<FieldReader>,
    pub(super) causes: Arc<CauseReader>,
    pub(super) writes: Writes,
    /// By viewer, flow, and what the errand is for.
    pub(super) errands: Joinable<(Arc<str>, i64, String), ()>,
}

struct Errand {
    flow: i64,
    progress: Arc<Progress<()>>,
    /// Otherwise what is stored will do, if the errand takes long.
    is_needed: bool,
}

impl Demand {
    async fn begin(
        &self,
        flow: &KnownFlow,
        purpose: &str,
        is_needed: bool,
        work: BoxFuture<'static, Result<()>>,
    ) -> Errand {
        let progress = self.errands.join_unfinished((flow.viewer.clone(), flow.number, purpose.into()), work).await;
        Errand { flow: flow.number, progress, is_needed }
    }

    pub(super) async fn reload(&self, scope: &mut Scope) -> Result<()> {
        let numbers: Vec<_> = scope.flows.iter().map(|flow| flow.number).collect();
        scope.flows = self.fetcher.store.flows_numbered(&scope.viewer, &numbers).await?;
        Ok(())
    }
}

/// Waits for those that are needed until `patience` after their beginning, and for the others briefly.
async fn wait_for(errands: &[Errand], access: &Access, patience: Duration) {
    let at_least = (Instant::now() + REPEAT_PATIENCE).min(access.deadline());
    for Errand { progress, is_needed, .. } in errands {
        let began = progress.began().min(access.began);
        let until = match is_needed {
            true => (began + patience).clamp(at_least, access.deadline()),
            false => began + BRIEF_PATIENCE,
        };
        progress.wait(until, |()| false).await;
    }
}

impl Errand {
    fn error(&self) -> Option<Error> {
        self.progress.deliver(|()| ()).err()
    }
}
