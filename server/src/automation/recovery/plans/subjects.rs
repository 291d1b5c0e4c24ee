//! The part of a plan that rests on trigger data: the runs that a search finds, later runs' items, and subjects.

use std::collections::HashSet;

use flowdesk_shared::answer::{Omission, Part};
use flowdesk_shared::plans::{MAX_PLAN_RUNS, RunOutcome};
use flowdesk_shared::problem::Code;
use flowdesk_shared::runs::Status;

use super::candidate::Candidate;
use super::filter::check_size;
use crate::automation::history::queries::{END_OF_TIME, Position, RunSelection, StoredRun};
use crate::automation::history::{History, Need, Scope};
use crate::automation::sources::{Access, PATIENCE};
use crate::support::error::{Result, refuse};
use crate::support::omission::OmissionBuilder;
use crate::support::time::now_ms;

/// A plan reads the trigger data of up to this many runs to see which failures are superseded.
const LATER_RUNS_READ: i64 = 2_000;

/// The failures that a search finds among those that the service may still have. Adds what it could not look at.
pub async fn search(
    history: &History,
    access: &Access,
    scope: &mut Scope,
    text: &str,
    omissions: &mut Vec<Omission>,
) -> Result<Vec<StoredRun>> {
    let Some(status) = history.settings.with_fields(Some(Status::Failed)) else {
        refuse!(NotAvailable, "This server stores no trigger data (--run-data off), so search finds no runs.");
    };
    let period = now_ms() - history.store.retention().gone_ms..END_OF_TIME;
    let selection = RunSelection { flows: scope.readable_flows(), period, status };
    omissions.extend(
        history.on_demand.fields(&Access::new(&access.caller), scope, &selection, "plan search", PATIENCE).await?,
    );
    omissions.extend(
        history.on_demand.for_search(&Access::new(&access.caller), scope.part(|_| true), &selection.period).await?,
    );
    omissions.extend(scope.unstored_fields(selection.status.as_ref()));
    let selection = RunSelection { flows: scope.readable_flows(), ..selection };
    let children = history.readable_children(scope, true).await?;
    let found =
        history.store.search(&scope.names(), &selection, &children, text, Position::TOP, MAX_PLAN_RUNS + 1).await?;
    check_size(found.len())?;
    history.store.runs_numbered(&selection.flows, &Vec::from_iter(found.iter().map(|position| position.1))).await
}

/// Reads the runs since these, and their fields. Gives an omission if some are still lacking. `runs` are oldest first.
pub async fn read_later_runs(
    history: &History,
    access: &Access,
    scope: &Scope,
    runs: &[&Candidate],
) -> Option<Omission> {
    let period = runs.first()?.stored.run.started.as_millisecond()..END_OF_TIME;
    let flows: HashSet<_> = runs.iter().map(|each| each.stored.flow).collect();
    let (on_demand, mut scope) = (&history.on_demand, scope.part(|flow| flows.contains(&flow.number)));
    let is_read = async {
        let need = Need::Runs(period.clone());
        on_demand.runs(&Access::new(&access.caller), &mut scope, &need, &format!("{period:?}"), PATIENCE).await?;
        let unread =
            on_demand.later_runs(&Access::new(&access.caller), &scope, &period, LATER_RUNS_READ, PATIENCE).await?;
        Result::<_>::Ok(unread.is_empty() && scope.omissions().is_empty())
    };
    let why = "Not all of it has been read, so the plan may hold a failure whose item has succeeded since.";
    let omission = OmissionBuilder::new(Part::Fields, "Trigger data of later runs").because(Code::Slow, why);
    (!is_read.await.unwrap_or(false)).then_some(omission)
}

/// A plan takes no more runs once it is made, so nothing is still loading for it.
pub fn settled(omission: Omission) -> Omission {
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
    outcomes: &mut [&mut RunOutcome],
    reads_fields: bool,
) -> Result<()> {
    let scope = history.scope(access, Some(environment), None).await?;
    let ids: Vec<_> = outcomes.iter().map(|outcome| &*outcome.run_id).collect();
    let mut stored = history.store.runs_with_ids(&scope.readable_flows(), &ids).await?;
    if reads_fields && history.on_demand.subjects(access, &scope, &stored).await {
        stored = history.store.runs_with_ids(&scope.readable_flows(), &ids).await?;
    }
    for run in history.remembered(&scope, stored).await? {
        if let Some(outcome) = outcomes.iter_mut().find(|outcome| outcome.run_id == run.run.id) {
            (outcome.subject, outcome.superseded_by) = (run.subject, run.superseded_by);
            outcome.maybe_superseded_by = run.later.maybe_superseded_by;
        }
    }
    Ok(())
}
