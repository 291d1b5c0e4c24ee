//! The ways in which a run is repeated, and what each has to read first.

use std::sync::Arc;

use flowdesk_shared::flows::TriggerKind;
use flowdesk_shared::problem::Code;
use flowdesk_shared::runs::Phase;
use flowdesk_shared::status::FlowState;
use serde_json::{Map, Value};

use super::check::Check;
use super::send::{Request, Sending};
use crate::automation::Context;
use crate::automation::records::ledger::{AttemptKind, Purpose};
use crate::automation::sources::{Access, FlowRef, SourceRun, Start};
use crate::model::definition::{Definition, Trigger};
use crate::support::error::{Error, Kind, Result, refuse};
use crate::support::text::{quoted, same_ignoring_case, tidy};

pub enum Way {
    Whole,
    FromStep(String),
    Corrected { request_id: String, patch: Map<String, Value> },
}

impl Way {
    pub async fn prepare(&self, context: &Context, access: &Access, check: &Check) -> Result<Sending> {
        let Check { flow, run, next_attempt, .. } = check;
        let (start, mut purpose) = match self {
            Self::Whole => (Start::Resubmission(run.clone()), Purpose::default()),
            Self::FromStep(step) => from_step(context, access, flow, run, step).await?,
            Self::Corrected { request_id, patch } => {
                let (start, purpose) = corrected(context, access, flow, run, patch).await?;
                (start, Purpose { request_id: Some(request_id.clone()), ..purpose })
            }
        };
        if run.phase() == Phase::Succeeded {
            purpose.kind = AttemptKind::Again;
        }
        Ok(Sending { flow: flow.clone(), key: next_attempt.clone(), purpose, request: Request::Start(start) })
    }
}

async fn from_step(
    context: &Context,
    access: &Access,
    flow: &FlowRef,
    run: &Arc<SourceRun>,
    given: &str,
) -> Result<(Start, Purpose)> {
    let steps = context.source.actions(access, flow, &run.id).await?.whole()?;
    let offered: Vec<_> = steps.iter().filter(|step| step.can_resubmit).map(|step| &step.name).collect();
    // The designer shows a name with spaces.
    let Some(&step) = offered.iter().find(|name| same_ignoring_case(name, &given.trim().replace(' ', "_"))) else {
        let names = Vec::from_iter(offered.iter().map(|name| quoted(name))).join(", ");
        let others =
            if names.is_empty() { "Only Logic Apps Standard does that, for some steps" } else { "It does from" };
        refuse!(
            NotFromStep(given),
            "The service does not resubmit this run from the step {}, so nothing was sent. {}. Without fromStep, the \
             whole run is repeated.",
            quoted(given),
            format!("{others} {names}").trim()
        );
    };
    let purpose = Purpose { kind: AttemptKind::FromStep, note: Some(tidy(step, 80)), ..Purpose::default() };
    Ok((Start::FromStep(run.clone(), step.clone()), purpose))
}

async fn corrected(
    context: &Context,
    access: &Access,
    flow: &FlowRef,
    run: &SourceRun,
    patch: &Map<String, Value>,
) -> Result<(Start, Purpose)> {
    let (trigger, definition) = todays_trigger(context, access, flow).await?;
    let Some(http) = &trigger.http else { return Err(cannot_feed(trigger.kind)) };
    let (request, fields) = context.run_data.corrected_request(access, flow, run, (http, &definition), patch).await?;
    let link = context.source.callback(access, flow, &trigger.name).await?;
    let purpose =
        Purpose { kind: AttemptKind::Correct, note: Some(tidy(&fields.join(", "), 500)), ..Purpose::default() };
    Ok((Start::Request(link, request), purpose))
}

/// Of a flow that is on, with its whole definition.
pub async fn todays_trigger(context: &Context, access: &Access, flow: &FlowRef) -> Result<(Trigger, Value)> {
    let details = context.source.flow_details(access, &flow.environment, &flow.id).await?;
    if details.flow.state != FlowState::Started {
        refuse!(FlowOff(&flow.name), "The flow is switched off or suspended. Switch it on first.");
    }
    let Some(trigger) = Definition::read(&details.definition).trigger else {
        refuse!(CannotFeed, "The service does not show this account the flow's trigger, so nothing was sent.");
    };
    Ok((trigger, details.definition))
}

/// Says what to do instead.
pub fn cannot_feed(kind: TriggerKind) -> Error {
    let instead = match kind {
        TriggerKind::Schedule => "It has a schedule, which takes no data. Mend what its steps read, then run it.",
        TriggerKind::Button | TriggerKind::App => "Start it from its button or app, with the right values.",
        TriggerKind::Child => "Mend the data of the flow that calls it, and run that.",
        _ => {
            "Mend the item where it comes from; get_flow_run has its link if the trigger names one. If the change starts \
             no run, resubmit the failed one: that helps where its steps read the item afresh."
        }
    };
    let why = "Only an HTTP trigger can be sent data, and this flow has none, so nothing was sent.";
    Kind::Refused.because(why).and(instead).coded(Code::CannotFeed)
}
