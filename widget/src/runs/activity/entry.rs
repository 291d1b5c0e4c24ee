//! One thing that was done, with a link to what it was done to.

use flowdesk_shared::decisions::{Activity, ActivityKind};
use flowdesk_shared::flows::GetFlowArgs;
use flowdesk_shared::runs::{GetRunArgs, Outcome};
use leptos::prelude::*;

use crate::nav::Screen;
use crate::runs::labels;
use crate::ui::{Badge, ScreenLink, Tone, note};
use crate::words::{Text, dotted, format};

#[component]
pub fn Entry(entry: Activity) -> impl IntoView {
    let ((tone, text), screen) = (deed(&entry), screen_of(&entry));
    let Activity { at, by, flow, subject, note: remark, finding, until, plan_id, .. } = entry;
    let mut names = subject.into_iter().chain(flow);
    let title = names.next().or_else(|| plan_id.map(|_| Text::Resubmission.into()));
    let title = title.map(|title| match screen {
        Some(screen) => view! { <ScreenLink class="link name" label=title screen /> }.into_any(),
        None => view! { <p class="name">{title}</p> }.into_any(),
    });
    let finding = finding.map_or("", |kind| labels::finding_kind(kind).1.get());
    let until = until.map(|until| Text::MutedUntil.with(&[&format::time(until)])).unwrap_or_default();
    let about = dotted(&[&names.next().unwrap_or_default(), finding, &until, &by]);
    view! {
        <tr>
            <td class="state">
                <Badge tone text />
            </td>
            <td class="main">{title} {note(about)} {remark.map(labels::remark)}</td>
            <td class="when">{format::time(at)}</td>
        </tr>
    }
}

fn deed(entry: &Activity) -> (Tone, Text) {
    match entry.what {
        ActivityKind::Resubmitted if entry.outcome == Some(Outcome::Unknown) => (Tone::Warning, Text::MaybeResubmitted),
        ActivityKind::Resubmitted => (Tone::Info, Text::Resubmitted),
        ActivityKind::Refused => (Tone::Bad, Text::ResubmissionRefused),
        ActivityKind::Cancelled => (Tone::Off, Text::Cancelled),
        ActivityKind::SwitchedOn => (Tone::Good, Text::SwitchedOn),
        ActivityKind::SwitchedOff => (Tone::Off, Text::Off),
        ActivityKind::Configured => (Tone::Info, Text::Configured),
        ActivityKind::Handled => (Tone::Good, Text::Handled),
        ActivityKind::Muted => (Tone::Off, Text::Muted),
        ActivityKind::Reopened => (Tone::Info, Text::Reopened),
        ActivityKind::PlanStarted => (Tone::Info, Text::PlanStarted),
        ActivityKind::PlanStopped => (Tone::Off, Text::PlanStopped),
        ActivityKind::PlanReleased => (Tone::Info, Text::PlanReleased),
        ActivityKind::PlanDiscarded => (Tone::Off, Text::PlanDiscarded),
        ActivityKind::PlanDone => (Tone::Good, Text::PlanDone),
        ActivityKind::IncidentOpened => (Tone::Bad, Text::IncidentOpened),
        ActivityKind::IncidentResolved => (Tone::Good, Text::IncidentResolved),
        ActivityKind::Other => (Tone::Info, Text::OtherDeed),
    }
}

fn screen_of(entry: &Activity) -> Option<Screen> {
    let (flow, environment) = (entry.flow_id.clone(), Some(entry.environment.clone()));
    Some(match (entry.run_id.clone(), entry.plan_id.clone()) {
        (Some(run_id), _) => Screen::run(GetRunArgs { run_id, flow, environment, ..GetRunArgs::default() }),
        (None, Some(plan_id)) => Screen::plan(plan_id),
        (None, None) => Screen::flow(GetFlowArgs { flow: flow?, environment, since: None }),
    })
}
