//! What the history adds to a plan: the runs that a search finds, their subjects, and which are superseded.
//!
//! It can only narrow a plan. What is sent is still decided on fresh data.

use std::collections::{BTreeSet, HashMap, HashSet};

use flowdesk_shared::answer::{Omission, Part};
use flowdesk_shared::plans::{MAX_PLAN_RUNS, RunOutcome};
use flowdesk_shared::problem::Code;
use flowdesk_shared::runs::Status;

use super::candidate::Candidate;
use super::selection::{self, check_size};
use crate::error::{Result, refuse};
use crate::history::{History, Need};
use crate::omission::Missing;
use crate::sources::{Access, PATIENCE};
use crate::store::history::{END_OF_TIME, Position, Selection};
use crate::time::now_ms;
use crate::words::search_words;

/// A plan reads the trigger data of up to this many runs to see which failures are superseded.
const SUCCESSORS_READ: i64 = 2_000;

/// The ids of runs, by their flow's id in lower case.
pub type Homes = HashMap<String, BTreeSet<String>>;

/// The failures that a search finds among those that the service may still have, and what it could not look at.
pub async fn search(
    history: &History,
    access: &Access,
    wanted: &selection::Selection,
    text: &str,
) -> Result<(Homes, Vec<Omission>)> {
    let Some(status) = history.settings.with_fields(Some(Status::Failed)) else {
        refuse!(NotAvailable, "This server stores no trigger data (--run-data off), so search finds no runs.");
    };
    let period = now_ms() - history.store.retention().gone_ms..END_OF_TIME;
    let mut scope = history.scope(access, wanted.environment.as_deref(), wanted.flow.as_deref()).await?;
    history.demand.runs(access, &mut scope, &Need::Runs(period.clone()), "plan search", PATIENCE).await?;
    let selection = Selection { flows: scope.numbers(), period, status };
    let unread =
        history.demand.fields(&Access::new(&access.caller), &mut scope, &selection, "plan search", PATIENCE).await?;
    let selection = Selection { flows: scope.numbers(), ..selection };
    let found = history.store.search(&selection, &search_words(text)?, Position::TOP, MAX_PLAN_RUNS + 1).await?;
    check_size(found.len())?;
    let stored = history.store.runs_numbered(&Vec::from_iter(found.iter().map(|position| position.1))).await?;
    let mut homes = Homes::new();
    for run in history.remembered(&scope, stored).await?.into_iter().filter(|run| !run.is_forgotten) {
        homes.entry(run.flow.id.to_lowercase()).or_default().insert(run.run.id);
    }
    Ok((homes, scope.omissions().into_iter().chain(unread).map(settled).collect()))
}

/// The ids of those that are superseded, and what could not be looked at. It also has the runs stored, for their subjects.
pub async fn superseded(
    history: &History,
    access: &Access,
    runs: &[&Candidate],
) -> Result<(HashSet<String>, Vec<Omission>)> {
    let Some(oldest) = runs.iter().min_by_key(|each| each.run.started) else { return Ok(Default::default()) };
    let (access, period) = (&Access::new(&access.caller), oldest.run.started.as_millisecond()..END_OF_TIME);
    let flows: HashSet<_> = runs.iter().map(|each| &each.flow.id).collect();
    let scope = history.scope(access, Some(&oldest.flow.environment), None).await?;
    let mut scope = scope.part(|flow| flows.contains(&flow.flow.id));
    history.demand.runs(access, &mut scope, &Need::Runs(period.clone()), &format!("{period:?}"), PATIENCE).await?;
    let unread =
        history.demand.successors(&Access::new(&access.caller), &scope, &period, SUCCESSORS_READ, PATIENCE).await?;
    let ids: Vec<_> = runs.iter().map(|each| &*each.run.id).collect();
    let stored = history.store.runs_with_ids(&scope.numbers(), &ids).await?;
    let superseded = stored.into_iter().filter(|stored| stored.superseded_by.is_some()).map(|stored| stored.run.id);
    let is_lacking = !unread.is_empty() || !scope.omissions().is_empty();
    Ok((superseded.collect(), Vec::from_iter(is_lacking.then(unchecked))))
}

pub fn unchecked() -> Omission {
    let why = "Not all of it has been read, so the plan may hold a failure whose subject has succeeded since.";
    Missing::new(Part::Fields, "Trigger data of later runs").because(Code::Slow, why)
}

/// A plan takes no more runs once it is made, so nothing is still loading for it.
fn settled(omission: Omission) -> Omission {
    match omission.loading {
        true => Omission {
            loading: false,
            code: Some(Code::Slow),
            why: "Not read in time. Plan again for the rest.".into(),
            ..omission
        },
        false => omission,
    }
}

/// Gives a page of outcomes their subjects. With `reads_fields`, it first fetches those that the history lacks.
pub async fn name(
    history: &History,
    access: &Access,
    environment: &str,
    outcomes: &mut [RunOutcome],
    reads_fields: bool,
) -> Result<()> {
    let scope = history.scope(access, Some(environment), None).await?;
    let ids: Vec<_> = outcomes.iter().map(|outcome| &*outcome.run_id).collect();
    let mut stored = history.store.runs_with_ids(&scope.numbers(), &ids).await?;
    if reads_fields && history.demand.subjects(access, &scope, &stored).await {
        stored = history.store.runs_with_ids(&scope.numbers(), &ids).await?;
    }
    for run in history.remembered(&scope, stored).await? {
        if let Some(outcome) = outcomes.iter_mut().find(|outcome| outcome.run_id == run.run.id) {
            (outcome.subject, outcome.superseded_by) = (run.subject, run.superseded_by);
        }
    }
    Ok(())
}
