//! One flow's page, from the service and the history, and what Flowdesk keeps about the flow.

use std::sync::Arc;

use flowdesk_shared::answer::{Omission, Part};
use flowdesk_shared::decisions::ActivityKind;
use flowdesk_shared::flows::{ConfigureFlowArgs, FlowCoverage, FlowDetail, FlowPage, GetFlowArgs};
use flowdesk_shared::problem::Code;
use jiff::SignedDuration;
use serde::Serialize;

use super::{checks, described, versions};
use crate::automation::Context;
use crate::automation::history::FlowHistory;
use crate::automation::history::queries::KnownFlow;
use crate::automation::inspect::run_data::Fields;
use crate::automation::records::activity::NewActivity;
use crate::automation::sources::{Access, FlowDetails, FlowRef};
use crate::model::expectation::Expectation;
use crate::platform::identity::Caller;
use crate::support::error::{Result, refuse};
use crate::support::omission::OmissionBuilder;
use crate::support::size::{self, MAX_ITEMS};
use crate::support::text::{counted, quoted};
use crate::support::time;

const DEFAULT_PERIOD: SignedDuration = SignedDuration::from_hours(30 * 24);
/// For each of the page's lists.
const LIST_BYTES: usize = 1_500;

pub async fn get(context: &Context, caller: &Caller, args: GetFlowArgs) -> Result<FlowPage> {
    read_page(context, &Access::new(caller), &args).await
}

pub async fn configure(context: &Context, caller: &Caller, args: ConfigureFlowArgs) -> Result<FlowPage> {
    let [subject_field, key_field, expected] =
        [&args.subject_field, &args.key_field, &args.expect_every].map(|given| given.as_deref().map(str::trim));
    if subject_field.or(key_field).or(expected).is_none() {
        refuse!(
            "Nothing to change. Give subjectField or keyField: one of get_flow's fields, or \"\" for the automatic \
                 choice. Or give expectEvery, such as 4h."
        );
    }
    expected.map(check_expectation).transpose()?;
    let access = &Access::new(caller);
    let scope = context.history.scope_to_change(access, args.environment.as_deref(), &args.flow).await?;
    let KnownFlow { environment, flow, .. } = &scope.flows()[0];
    let history = context.history.of_flow(access, Some(environment), &flow.id, None).await?;
    let chosen = async |given: Option<&str>| match given {
        None | Some("") => Ok(None),
        Some(given) => field_named(&history.recent_fields(access).await?, given).map(Some),
    };
    let (subject_name, key_name) = (chosen(subject_field).await?, chosen(key_field).await?);
    if subject_field.is_some() {
        history.set_subject_field(subject_name.as_deref()).await?;
    }
    if key_field.is_some() {
        history.set_key_field(access, key_name.as_deref()).await?;
    }
    if let Some(given) = expected {
        history.set_expect_every(Some(given).filter(|given| !given.is_empty())).await?;
    }
    let settings = [("subjectField", subject_field), ("keyField", key_field), ("expectEvery", expected)];
    let note =
        settings.iter().filter_map(|(name, value)| Some(format!("{name}: {}", quoted((*value)?)))).collect::<Vec<_>>();
    let activity = NewActivity::new(context.history.key_of(&history.flow), ActivityKind::Configured, &caller.name);
    context.store.add_activity(NewActivity { note: Some(note.join(", ")), ..activity }).await?;
    context.history.note_change();
    let same = GetFlowArgs { flow: flow.id.clone(), environment: Some(environment.clone()), ..GetFlowArgs::default() };
    let page = read_page(context, access, &same).await;
    page.map_err(|error| error.and("The change has been stored all the same."))
}

/// The service's part and the history's each answer without the other.
async fn read_page(context: &Context, access: &Access, args: &GetFlowArgs) -> Result<FlowPage> {
    let since = time::argument("since", args.since.as_deref())?;
    time::check_has_begun(since)?;
    let scope = context.history.scope(access, args.environment.as_deref(), Some(&args.flow)).await?;
    let known = &scope.flows()[0];
    let target = FlowRef::new(&known.environment, &known.flow.id, &known.flow.name);
    let flow = FlowDetail {
        id: target.id.clone(),
        name: target.name.clone(),
        environment: target.environment.clone(),
        source: context.source.kind(),
        cannot_switch: known.flow.cannot_switch,
        stateless: known.flow.stateless,
        state: if known.is_deleted { "Deleted".into() } else { known.flow.state.clone() },
        suspension_reason: known.flow.suspension_reason.clone(),
        url: context.source.flow_url(&target).filter(|_| !known.is_deleted),
        since: since.unwrap_or_else(|| time::now() - DEFAULT_PERIOD),
        ..FlowDetail::default()
    };
    let began = time::now_ms();
    let (history, details, checks, environment_name) = tokio::join!(
        context.history.of_flow(access, Some(&target.environment), &target.id, Some(flow.since)),
        read_details(context, access, &target),
        checks::read(context, access, &target, known.read_periods.trigger.clone()),
        read_environment_name(context, access, &target.environment),
    );

    let mut page = FlowPage { flow: FlowDetail { environment_name, ..flow }, incomplete: Vec::new() };
    let today = match &details {
        Ok(details) => context.history.note_details(known, details, began).await?,
        Err(_) => None,
    };
    let mut last_run = None;
    match history {
        Ok(history) => {
            last_run = history.last_triggered().await?;
            fill_from_history(&mut page, &history, access).await?;
            if let Err(error) = history.note_last_working_version(access, &context.jobs).await {
                page.incomplete.push(OmissionBuilder::new(Part::Versions, "The last success's version").after(&error));
            }
            versions::fill(&mut page, &history, today.as_deref(), args).await?;
        }
        Err(error) => page.incomplete.push(OmissionBuilder::runs_of(&target.name).after(&error)),
    }
    match details {
        Ok(details) => described::fill(&mut page, details, last_run),
        Err(error) => page.incomplete.push(described::missing_definition().after(&error)),
    }
    if let Some(trigger) = &mut page.flow.trigger {
        match checks {
            Ok(checks) => trigger.checks = checks,
            Err(error) => {
                page.incomplete.push(OmissionBuilder::new(Part::Triggers, "The trigger's checks").after(&error))
            }
        }
        checks::explain_skips(&mut trigger.checks, !trigger.conditions.is_empty());
    }
    if args.full != Some(true) {
        page.incomplete.extend(shorten(&mut page.flow.versions, Part::Versions, "older version"));
        page.incomplete.extend(shorten(&mut page.flow.connections, Part::Definition, "more connection"));
        page.incomplete.extend(shorten(&mut page.flow.fields, Part::Fields, "more field name"));
    }
    Ok(page)
}

async fn read_details(context: &Context, access: &Access, flow: &Arc<FlowRef>) -> Result<FlowDetails> {
    let (source, flow) = (context.source.clone(), flow.clone());
    let read = |access: Access| async move { source.flow_details(&access, &flow.environment, &flow.id).await };
    access.in_time(&context.jobs, read).await
}

async fn read_environment_name(context: &Context, access: &Access, id: &str) -> Option<String> {
    let directory = context.directory.clone();
    let read = |access: Access| async move { directory.all_environments(&access).await };
    let all = access.in_time(&context.jobs, read).await.ok()?;
    Some(all.iter().find(|environment| environment.id.eq_ignore_ascii_case(id))?.name.clone())
}

async fn fill_from_history(
    FlowPage { flow, incomplete }: &mut FlowPage,
    history: &FlowHistory<'_>,
    access: &Access,
) -> Result<()> {
    let statistics = history.statistics(flow.since).await?;
    (flow.counts, flow.durations, flow.timeline) = (statistics.counts, statistics.durations, statistics.timeline);
    flow.coverage = history.whole_from().map(|from| FlowCoverage { from });
    flow.subject_field = history.flow.subject_field.clone();
    flow.key_field = history.flow.key_field.clone();
    flow.expect_every = history.flow.expect_every.clone();
    flow.fields = field_names(&history.recent_fields(access).await?);
    incomplete.extend(history.omissions());
    Ok(())
}

/// An empty text removes it.
fn check_expectation(given: &str) -> Result<()> {
    if !given.is_empty() && Expectation::read(given).is_none() {
        refuse!(
            "expectEvery must be a length of time of up to a year, such as 30m, 4h or 3d. Working days and hours may follow, \
             with their time zone: 4h Mon-Fri 08:00-17:00 Europe/Berlin. It cannot be {}.",
            quoted(given)
        );
    }
    Ok(())
}

/// Each once, the newest run's most telling first.
fn field_names(runs: &[Fields]) -> Vec<String> {
    let mut names = Vec::new();
    for field in runs.iter().flat_map(|fields| fields.iter()) {
        if !names.contains(&field.name) {
            names.push(field.name.clone());
        }
    }
    names
}

fn field_named(runs: &[Fields], given: &str) -> Result<String> {
    if let Some(field) = runs.iter().find_map(|fields| fields.named(given)) {
        return Ok(field.name.clone());
    }
    let mut names = field_names(runs);
    if names.is_empty() {
        refuse!(
            FieldNotFound(given),
            "No trigger fields of this flow are stored, so {} cannot be chosen. Its trigger may carry no data, it may \
             not have run or been read yet, or --run-data may leave them out.",
            quoted(given)
        );
    }
    names.sort_by_key(|name| !name.to_lowercase().contains(&given.to_lowercase()));
    let candidates: Vec<_> = names.iter().take(MAX_ITEMS).map(|name| quoted(name)).collect();
    refuse!(
        FieldNotFound(given),
        "The flow's latest runs have no field {}. Among their fields are {}.",
        quoted(given),
        candidates.join(", ")
    )
}

fn shorten<T: Serialize>(list: &mut Vec<T>, part: Part, noun: &str) -> Option<Omission> {
    let rest = list.split_off(size::fitting(list, LIST_BYTES).min(MAX_ITEMS)).len();
    let missing = OmissionBuilder::new(part, counted(rest, noun)).count(rest);
    (rest > 0).then(|| missing.because(Code::TooMany, "get_flow with full: true lists all."))
}
