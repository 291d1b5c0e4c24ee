//! One flow's page, from the service and the history.

use std::sync::Arc;

use flowdesk_shared::answer::{Omission, Part};
use flowdesk_shared::flows::{FlowCoverage, FlowDetail, FlowPage, GetFlowArgs};
use flowdesk_shared::problem::Code;
use jiff::SignedDuration;
use serde::Serialize;

use super::configure::field_names;
use super::{checks, described, owners, versions};
use crate::automation::Context;
use crate::automation::history::FlowHistory;
use crate::automation::sources::{Access, FlowDetails, FlowRef};
use crate::platform::identity::Caller;
use crate::platform::store::name_of;
use crate::support::error::Result;
use crate::support::omission::OmissionBuilder;
use crate::support::size::{self, MAX_ITEMS};
use crate::support::text::counted;
use crate::support::time;

const DEFAULT_PERIOD: SignedDuration = SignedDuration::from_hours(30 * 24);
/// For each of the page's lists.
const LIST_BYTES: usize = 1_500;

pub async fn get(context: &Context, caller: &Caller, args: GetFlowArgs) -> Result<FlowPage> {
    read_page(context, &Access::new(caller), &args).await
}

/// The service's part and the history's each answer without the other.
pub(super) async fn read_page(context: &Context, access: &Access, args: &GetFlowArgs) -> Result<FlowPage> {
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
        team: known.flow.team.clone(),
        owner: known.flow.owner.clone(),
        run_data: known.run_data.map(name_of),
        keep_days: known.keep_days.map(Into::into),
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
        Ok(details) if details.flow.desktop => page.flow.last_modified = details.last_modified,
        Ok(details) => described::fill(&mut page, details, last_run),
        Err(error) => page.incomplete.push(described::missing_definition().after(&error)),
    }
    let (people, _) = owners::people(context, access, page.flow.owner.iter(), owners::BRIEFLY).await;
    page.flow.owner_name = people.into_values().next().and_then(|person| person.name).or(known.flow.owner_name.clone());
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

fn shorten<T: Serialize>(list: &mut Vec<T>, part: Part, noun: &str) -> Option<Omission> {
    let rest = list.split_off(size::fitting(list, LIST_BYTES).min(MAX_ITEMS)).len();
    let missing = OmissionBuilder::new(part, counted(rest, noun)).count(rest);
    (rest > 0).then(|| missing.because(Code::TooMany, "get_flow with full: true lists all."))
}
