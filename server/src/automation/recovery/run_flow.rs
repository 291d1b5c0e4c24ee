//! Starting a flow by its schedule's trigger or with a body, once for each request id.

use std::sync::Arc;
use std::time::Duration;

use flowdesk_shared::flows::TriggerKind;
use flowdesk_shared::mend::RunFlowArgs;
use flowdesk_shared::runs::{Outcome, Resubmission, ResubmitArgs, Resubmitted};
use serde_json::Value;
use tokio::time::{Instant, sleep, timeout_at};

use super::resubmit::{LOOKS_MS, TIME_LIMIT, repeat};
use super::send::{Request, Sending, outcome_of_other, send_for_outcome};
use super::way::{Way, cannot_feed, todays_trigger};
use super::{Chains, view};
use crate::automation::Context;
use crate::automation::history::Naming;
use crate::automation::inspect::run_data::new_request;
use crate::automation::records::ledger::{AttemptKey, AttemptKind, AttemptState, Purpose};
use crate::automation::sources::{Access, FlowRef, SourceRun, Start, too_slow};
use crate::model::link::NamedRuns;
use crate::platform::identity::Caller;
use crate::support::error::{Result, refuse};
use crate::support::text::quoted;

const MAX_REQUEST_ID_CHARS: usize = 200;

pub async fn run_flow(context: &Context, caller: &Caller, args: RunFlowArgs) -> Result<Resubmitted> {
    let RunFlowArgs { flow, request_id, body, corrects, patch, after_attempt, checked, environment } = args;
    context.check_can_act()?;
    let request_id = request_id.trim().to_owned();
    if request_id.chars().count() > MAX_REQUEST_ID_CHARS {
        refuse!("requestId has more than {MAX_REQUEST_ID_CHARS} characters. A UUID will do.");
    } else if corrects.is_some() != patch.is_some() || corrects.is_some() && body.is_some() {
        refuse!("Give corrects and patch together, to mend a failed run, or body alone. Nothing was sent.");
    }
    let (access, directory) = (&Access::new(caller), context.directory.clone());
    let find =
        |access: Access| async move { directory.flow(&access, environment.as_deref(), &flow, Naming::Whole).await };
    let flow = access.in_time(&context.jobs, find).await?;
    let flow = FlowRef::new(&flow.environment, &flow.id, &flow.name);

    let corrects =
        corrects.map(|id| NamedRuns::read("corrects", &[id])).transpose()?.and_then(|mut it| it.ids.pop_first());
    let name = corrects.clone().unwrap_or_else(|| AttemptKind::Start.in_place_of_run(&request_id));
    let earlier = context.store.attempt_of_request(&context.source.key_of(&flow), &request_id).await?;
    if earlier.as_ref().is_some_and(|earlier| !earlier.run_id.eq_ignore_ascii_case(&name)) {
        refuse!(
            RequestUsed,
            "The requestId {} was used for something else. Nothing was sent; take a new one.",
            quoted(&request_id)
        );
    }
    let Some((run_id, patch)) = corrects.zip(patch) else {
        return start(context, access, &flow, request_id, body).await;
    };
    let (flow, environment) = (Some(flow.id.clone()), Some(flow.environment.clone()));
    let after_attempt = after_attempt.filter(|_| earlier.is_none());
    let args = ResubmitArgs { run_id, flow, environment, after_attempt, checked, ..ResubmitArgs::default() };
    repeat(context, access, args, Way::Corrected { request_id, patch }).await
}

async fn start(
    context: &Context,
    access: &Access,
    flow: &Arc<FlowRef>,
    request_id: String,
    body: Option<Value>,
) -> Result<Resubmitted> {
    let (limit, run_id) = (access.began + TIME_LIMIT, AttemptKind::Start.in_place_of_run(&request_id));
    let mut key = AttemptKey { flow: context.source.key_of(flow), run_id, attempt: 0 };
    let last = context.store.attempts_for_run(&key.flow, &key.run_id).await?.pop();
    key.attempt = last.as_ref().map_or(0, |last| last.attempt);
    let outcome = if last.is_some_and(|last| last.state() != AttemptState::Refused) {
        timeout_at(limit, outcome_of_other(context, &key)).await
    } else {
        key.attempt += 1;
        let how = timeout_at(access.deadline(), way_to_start(context, access, flow, body)).await;
        let sending = Sending {
            request: Request::Start(how.map_err(|_| too_slow())??),
            purpose: Purpose { kind: AttemptKind::Start, request_id: Some(request_id), ..Purpose::default() },
            flow: flow.clone(),
            key: key.clone(),
        };
        timeout_at(limit, send_for_outcome(context, access, sending)).await
    };
    let (outcome, new_run_id) = outcome.unwrap_or(Ok((Outcome::Unknown, None)))?;
    let resubmission = Resubmission { run_id: String::new(), attempt: key.attempt as u32, outcome, new_run_id };
    Ok(report(context, access, flow, resubmission, limit).await)
}

async fn way_to_start(context: &Context, access: &Access, flow: &FlowRef, body: Option<Value>) -> Result<Start> {
    let (trigger, _) = todays_trigger(context, access, flow).await?;
    match &trigger.http {
        Some(http) => {
            let request = new_request(http, body.map(|body| body.to_string()))?;
            Ok(Start::Request(context.source.callback(access, flow, &trigger.name).await?, request))
        }
        None if trigger.kind == TriggerKind::Schedule && body.is_none() => Ok(Start::Schedule(trigger.name)),
        None => Err(cannot_feed(trigger.kind)),
    }
}

/// A run that the service has not named is not looked for: another that started just then would be taken for it.
async fn report(
    context: &Context,
    access: &Access,
    flow: &Arc<FlowRef>,
    mut resubmission: Resubmission,
    limit: Instant,
) -> Resubmitted {
    let look = async { look_for(context, access, flow, resubmission.new_run_id.as_ref()?).await };
    let (new_run, mut runs) = (timeout_at(limit, look).await.unwrap_or_default(), Vec::new());
    if let Some(run) = &new_run {
        if resubmission.outcome == Outcome::Accepted {
            resubmission.outcome = Outcome::Started;
        }
        runs.push(view::show(context, access, flow, run, &Chains::default()).await);
        drop(timeout_at(limit, view::complete(context, access, &mut runs)).await);
    }
    Resubmitted { runs, resubmission, version: new_run.and_then(|run| run.version), original_version: None }
}

async fn look_for(context: &Context, access: &Access, flow: &FlowRef, id: &str) -> Option<SourceRun> {
    for wait in LOOKS_MS {
        sleep(Duration::from_millis(wait)).await;
        if let Ok(run) = context.source.run(access, flow, id).await {
            return Some(run);
        }
    }
    None
}
