//! Stores why runs failed, so that health needs no requests.

use std::ops::Range;
use std::sync::Arc;

use flowdesk_shared::answer::{Omission, Part};
use flowdesk_shared::problem::Code;
use flowdesk_shared::runs::Cause;
use futures_util::future::join_all;

use super::fetch::{Fetcher, Work};
use super::need::Need;
use super::scope::flow_ref;
use crate::automation::history::queries::RunNumber;
use crate::automation::history::queries::{Child, Explanation, Identified, KnownFlow, Setback, StoredRun};
use crate::automation::inspect::diagnosis::{Diagnoses, Diagnosis, cause_id};
use crate::automation::sources::{Access, IN_FLIGHT};
use crate::support::error::{Error, Kind, Result};
use crate::support::time::now_ms;

pub struct CauseReader {
    pub(super) fetcher: Arc<Fetcher>,
    pub(super) diagnoses: Arc<Diagnoses>,
}

impl CauseReader {
    /// For a flow whose stored runs do not go back as far as that.
    pub async fn find_last_success(&self, access: &Access, flow: &KnownFlow) -> Result<()> {
        self.fetcher.fill(access, flow, &Need::LastSuccess, 3).await.map(drop)
    }

    /// Looks into a few failures of a period that were due at `began`. Says whether that was all.
    pub async fn diagnose_some(
        &self,
        access: &Access,
        flow: &KnownFlow,
        period: &Range<i64>,
        began: i64,
    ) -> Result<bool> {
        let _turn = self.fetcher.turn(access, flow, Work::Causes).await?;
        let runs = self.fetcher.store.runs_to_diagnose(flow.number, period, began, IN_FLIGHT).await?;
        let outcomes = join_all(runs.iter().map(|run| self.diagnose(access, flow, run))).await;
        // What holds for every request of this viewer says nothing about a run, which others may read.
        let is_viewers = |error: &&Error| error.kind == Kind::Credential || Setback::of(error).is_denial();
        let refusal = outcomes.iter().filter_map(|outcome| outcome.as_ref().err()).find(is_viewers).cloned();
        if let Some(error) = refusal {
            return Err(error);
        }
        let mut gone = Vec::new();
        for (run, outcome) in runs.iter().zip(&outcomes) {
            gone.extend(self.is_dropped(access, flow, run, outcome).await.then_some(run.number));
        }
        self.fetcher.store.mark_forgotten(flow.number, &gone).await?;
        // Before the causes, so that an alert knows of the edit. Without the versions, no edit is blamed.
        for run in
            runs.iter().filter(|run| run.explanation.is_none() && !run.is_forgotten && !flow.source.only_records())
        {
            if let Err(error) = self.fetcher.note_versions_around(access, flow, run).await {
                tracing::debug!(%error, "a flow's versions cannot be read");
                break;
            }
        }
        let has_other_viewers = !self.fetcher.settings.has_own_credential;
        let explained: Vec<_> =
            runs.iter().zip(outcomes).map(|(run, outcome)| explain(run, outcome, has_other_viewers)).collect();
        if !explained.is_empty() {
            self.fetcher.store.save_explanations(flow, &explained).await?;
        }
        Ok(runs.len() < IN_FLIGHT)
    }

    /// An old run can still be in a list when the service has dropped it, or its steps.
    async fn is_dropped(
        &self,
        access: &Access,
        flow: &KnownFlow,
        stored: &StoredRun,
        outcome: &Result<Arc<Diagnosis>>,
    ) -> bool {
        let source = &self.fetcher.source;
        let is_gone = |error: &Error| error.kind == Kind::NotFound && error.problem.code != Code::FlowNotFound;
        let lacks_steps = |it: &Omission| it.part == Part::Steps && it.code == Some(Code::RunNotFound);
        match outcome {
            _ if flow.source.only_records() => false,
            _ if stored.run.started.as_millisecond() >= now_ms() - source.retention().kept_ms => false,
            Ok(diagnosis) if diagnosis.omissions.iter().any(lacks_steps) => true,
            Ok(_) => source.run(access, &flow_ref(flow), &stored.run.id).await.is_err_and(|error| is_gone(&error)),
            Err(error) => is_gone(error),
        }
    }

    pub(super) async fn diagnose(
        &self,
        access: &Access,
        flow: &KnownFlow,
        stored: &StoredRun,
    ) -> Result<Arc<Diagnosis>> {
        let run = match self.fetcher.as_listed(stored).await.filter(|run| run.has_ended()) {
            _ if stored.is_forgotten => None,
            Some(run) => Some(run),
            None if stored.run.tracking_id.is_some() || flow.source.only_records() => {
                Some(Arc::new(stored.run.clone()))
            }
            // The maker's own tracking id is not stored, and it leads to its children.
            None => self.fetcher.read_again(access, flow, stored).await?,
        };
        let (flow, run) = (flow_ref(flow), run.ok_or_else(dropped)?);
        match access.is_background() {
            true => self.diagnoses.diagnose_once(access, &flow, &run).await.map(Arc::new),
            false => self.diagnoses.diagnose(access, &flow, &run).await,
        }
    }
}

fn dropped() -> Error {
    Kind::NotFound.because("The service dropped the run before its steps were read.")
}

/// With the run's number, and whether looking again would give the same. Another viewer may be able to read a child.
fn explain(
    stored: &StoredRun,
    outcome: Result<Arc<Diagnosis>>,
    has_other_viewers: bool,
) -> (RunNumber, Explanation, bool) {
    let (explanation, is_final) = match outcome {
        Ok(diagnosis) => {
            (explanation_of(&diagnosis), diagnosis.is_final && !(diagnosis.lacks_child && has_other_viewers))
        }
        Err(error) => {
            let error = if error.problem.code == Code::RunNotFound { dropped() } else { error };
            let earlier = stored.explanation.clone().filter(|earlier| matches!(earlier, Explanation::Found(..)));
            (earlier.unwrap_or(Explanation::Missing(error.problem.code, error.message)), error.kind == Kind::NotFound)
        }
    };
    (stored.number, explanation, is_final)
}

pub(super) fn explanation_of(diagnosis: &Diagnosis) -> Explanation {
    let Some(cause) = &diagnosis.cause else {
        let last = diagnosis.omissions.last();
        let (code, why) = last.map(|omission| (omission.code, omission.why.clone())).unwrap_or_default();
        return Explanation::Missing(code.unwrap_or(Code::NotAvailable), why);
    };
    let identified = |cause: &Cause| Identified {
        id: cause_id(cause),
        cause: cause.clone(),
        repeats: None,
        from_step: None,
        failed_children: Vec::new(),
    };
    let child = diagnosis.inherited.as_ref().map(|inherited| {
        Box::new(Child { flow: inherited.origin.to_lowercase(), own: inherited.own_cause.as_ref().map(identified) })
    });
    let repeats = diagnosis.repeats.clone().filter(|_| !diagnosis.has_called);
    let failed_children = diagnosis.failed_children.clone();
    Explanation::Found(
        Identified { repeats, failed_children, from_step: diagnosis.from_step.clone(), ..identified(cause) },
        child,
    )
}
