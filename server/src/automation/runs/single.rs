//! One run: its cause, its steps, its data, and what has been done about it.

use std::sync::Arc;
use std::time::Duration;

use flowdesk_shared::answer::{Omission, Part};
use flowdesk_shared::problem::Code;
use flowdesk_shared::runs::{Event, GetRunArgs, RunDetail};
use tokio::time::{timeout, timeout_at};

use super::business::{self, Business, WantedStep};
use super::finder::{self, Found};
use super::why;
use crate::automation::Context;
use crate::automation::history::Remembered;
use crate::automation::inspect::diagnosis::in_order;
use crate::automation::inspect::run_data::subject;
use crate::automation::records::ledger::{Attempt, AttemptState};
use crate::automation::recovery::Chains;
use crate::automation::recovery::view;
use crate::automation::sources::{Access, FlowRef, SourceRun};
use crate::platform::identity::Caller;
use crate::support::error::Kind;
use crate::support::error::{Error, Result};
use crate::support::omission::OmissionBuilder;
use crate::support::size;
use crate::support::time::from_ms;

const HISTORY_SHOWN: usize = 10;
const STORED_PATIENCE: Duration = Duration::from_millis(1500);
const NOTE_PATIENCE: Duration = Duration::from_millis(500);

/// What has been done about a run.
struct Resubmissions {
    chains: Chains,
    events: Vec<Event>,
    omission: Option<Omission>,
}

pub async fn detail(context: &Context, caller: &Caller, args: GetRunArgs) -> Result<RunDetail> {
    let (access, step) = (&Access::new(caller), WantedStep::of(&args)?);
    let (directory, history, own) = (context.directory.clone(), context.history.clone(), args.clone());
    let find = |access: Access| async move { finder::find(&directory, &history, &access, &own).await };
    let found = match access.in_time(&context.jobs, find).await {
        Err(error) if error.is_outage() => {
            match timeout(STORED_PATIENCE, finder::in_history(&context.history, &access.impatient(), &args)).await {
                Ok(Ok(Some(stored))) => Found::Stored(Box::new(stored), error),
                _ => return Err(error),
            }
        }
        found => found?,
    };
    let (found, is_off) = heeding_operator(context, access, &args, found).await?;
    let extra_room = size::extra_room(args.full);
    let (mut detail, business) = match found {
        Found::Live(flow, run) => {
            let (mut detail, business) = live(context, access, &flow, &run, step.as_ref(), is_off).await?;
            if args.full == Some(true) {
                add_cut_steps(context, access, &flow, &mut detail).await;
            }
            why::add_changes(context, access, &flow, &run, &mut detail, extra_room).await;
            why::add_waiting(context, access, &flow, &run, &mut detail).await;
            (detail, business)
        }
        Found::Forgotten(stored) => {
            let (flow, run) = (stored.flow.clone(), stored.run.clone());
            let (mut detail, business) = from_history(context, access, *stored, None, step.as_ref()).await?;
            why::add_changes(context, access, &flow, &run, &mut detail, extra_room).await;
            (detail, business)
        }
        Found::Stored(stored, error) => from_history(context, access, *stored, Some(error), step.as_ref()).await?,
    };
    detail.incomplete.extend(view::complete(context, access, std::slice::from_mut(&mut detail.run)).await);
    business.add_to(&mut detail, extra_room);
    Ok(detail)
}

/// An erased run is shown as it is stored, and not read again. Also says whether the flow's own `runData` is off.
async fn heeding_operator(
    context: &Context,
    access: &Access,
    args: &GetRunArgs,
    found: Found,
) -> Result<(Found, bool)> {
    let Found::Live(flow, run) = &found else { return Ok((found, false)) };
    // Without the database, the caller still sees what their own credential reads.
    let withholding =
        timeout(STORED_PATIENCE, context.history.store.withholding(&context.source.key_of(flow), &run.id)).await;
    let (is_off, is_erased) = withholding.ok().and_then(Result::ok).unwrap_or_default();
    if !is_erased {
        return Ok((found, is_off));
    }
    let erased = Kind::Refused.because("The run's data was erased, and is not read again.").coded(Code::Erased);
    let args = GetRunArgs { run_id: run.id.clone(), flow: Some(flow.id.clone()), ..args.clone() };
    let stored = finder::in_history(&context.history, access, &args).await?.ok_or_else(|| erased.clone())?;
    Ok((Found::Stored(Box::new(stored), erased), is_off))
}

async fn live(
    context: &Context,
    access: &Access,
    flow: &Arc<FlowRef>,
    run: &Arc<SourceRun>,
    step: Option<&WantedStep>,
    is_off: bool,
) -> Result<(RunDetail, Business)> {
    let (diagnosis, resubmissions, business) = tokio::join!(
        access.in_time(&context.jobs, |access| {
            let (diagnoses, flow, run) = (context.diagnoses.clone(), flow.clone(), run.clone());
            async move { diagnoses.diagnose(&access, &flow, &run).await }
        }),
        read_resubmissions(context, access, flow, run),
        business::read(context, access, flow, run, step, is_off),
    );
    let (Resubmissions { chains, events, omission }, business) = (resubmissions?, business?);
    let mut incomplete = Vec::from_iter(omission);
    let lack = |error| incomplete.push(OmissionBuilder::new(Part::Steps, "The run's steps").after(&error));
    let diagnosis = diagnosis.map_err(lack).unwrap_or_default();
    incomplete.extend(diagnosis.omissions.iter().cloned());

    note(context.history.note_diagnosis(flow, &run.id, &diagnosis)).await;
    let mut shown = view::show(context, access, flow, run, &chains).await;
    if shown.subject.is_none() && !business.trigger.fields.is_empty() {
        // The history has not got to this run yet. Without the database, the automatic choice will do.
        let chosen = timeout_at(access.deadline(), context.history.subject_field(flow)).await;
        shown.subject = subject(&business.trigger.fields, chosen.ok().and_then(Result::ok).flatten().as_deref());
    }
    let detail = RunDetail {
        run: shown,
        cause: diagnosis.cause.clone(),
        failed_child: diagnosis.inherited.as_ref().map(|inherited| inherited.child.clone()),
        steps: diagnosis.steps.clone(),
        from_step: diagnosis.from_step.clone(),
        repeats: diagnosis.repeats.clone(),
        history: events,
        incomplete,
        ..RunDetail::default()
    };
    Ok((detail, business))
}

/// A diagnosis keeps only some steps of a long run. If they cannot be read again, its omission stays.
async fn add_cut_steps(context: &Context, access: &Access, flow: &FlowRef, detail: &mut RunDetail) {
    let is_cut = |omission: &Omission| omission.part == Part::Steps && omission.code == Some(Code::TooMany);
    if let Some(index) = detail.incomplete.iter().position(is_cut)
        && let Ok(Ok(steps)) = timeout_at(access.deadline(), context.source.actions(access, flow, &detail.run.id)).await
        && steps.error.is_none()
    {
        detail.steps = in_order(&steps.items);
        detail.incomplete.remove(index);
    }
}

/// From the history alone. Without an `outage`, the service has forgotten the run.
async fn from_history(
    context: &Context,
    access: &Access,
    stored: Remembered,
    outage: Option<Error>,
    step: Option<&WantedStep>,
) -> Result<(RunDetail, Business)> {
    let steps = OmissionBuilder::new(Part::Steps, "The run's steps");
    let (steps, forgotten) = match outage {
        Some(error) => (steps.because(error.problem.code, format!("This is what the history holds. {error}")), false),
        None => {
            note(context.history.note_forgotten(&stored)).await;
            (steps.because(Code::NotAvailable, "The history keeps no steps."), true)
        }
    };
    let run = Arc::new(stored.run.clone());
    let Resubmissions { chains, events, omission } = read_resubmissions(context, access, &stored.flow, &run).await?;
    let mut shown = view::show_remembered(context, access, &stored, &chains).await;
    shown.forgotten |= forgotten;
    let detail = RunDetail {
        forgotten: shown.forgotten,
        run: shown,
        cause: stored.cause,
        history: events,
        incomplete: omission.into_iter().chain([steps]).collect(),
        ..RunDetail::default()
    };
    Ok((detail, business::remembered(context, &run, stored.fields, step)))
}

async fn read_resubmissions(
    context: &Context,
    access: &Access,
    flow: &Arc<FlowRef>,
    run: &Arc<SourceRun>,
) -> Result<Resubmissions> {
    let read = access.in_time(&context.jobs, |access| {
        let (history, flow, run) = (context.history.clone(), flow.clone(), run.clone());
        async move { history.read_repeats(&access, &flow, &run).await }
    });
    let missing = OmissionBuilder::new(Part::Resubmissions, "Resubmissions in the portal");
    let omission = read.await.err().map(|error| missing.after(&error));
    let ids = [&run.id].into_iter().chain(&run.resubmit_of).cloned().collect();
    let linked = context.history.chain_of(flow, ids).await?;
    let (attempts, handled) = view::records(context, flow).await?;
    let mut events: Vec<_> =
        attempts.iter().filter(|attempt| attempt.run_id.eq_ignore_ascii_case(&run.id)).map(event).collect();
    events.drain(..events.len().saturating_sub(HISTORY_SHOWN));
    let chains = Chains::new([run].into_iter().chain(&linked), &attempts).with_decided(&handled);
    Ok(Resubmissions { chains, events, omission })
}

/// The answer is good without this, and the reader would learn the same later.
async fn note(write: impl Future<Output = Result<()>>) {
    drop(timeout(NOTE_PATIENCE, write).await);
}

fn event(attempt: &Attempt) -> Event {
    let what = match attempt.state() {
        AttemptState::Accepted if attempt.new_run_id.is_some() => "started",
        AttemptState::Accepted => "accepted",
        AttemptState::Sending | AttemptState::Unknown => "unknown",
        AttemptState::Refused => "refused",
    };
    Event { what: what.into(), by: Some(attempt.by_name.clone()), at: from_ms(attempt.at) }
}
