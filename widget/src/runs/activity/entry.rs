//! One thing that was done, with a link to what it was done to.

use flowdesk_shared::decisions::{Activity, ActivityKind, MarkArgs};
use flowdesk_shared::runs::{GetRunArgs, Outcome};
use leptos::prelude::*;

use crate::nav::Screen;
use crate::runs::labels;
use crate::runs::marks::{Decide, Decision};
use crate::ui::{Badge, ScreenLink, Tone, note};
use crate::words::{Text, dotted, format, problems};

#[component]
pub fn Entry(entry: Activity) -> impl IntoView {
    let ((tone, text), screen) = (what(&entry), screen_of(&entry));
    let Activity {
        at,
        by,
        environment,
        flow,
        subject,
        note: remark,
        finding,
        from,
        until,
        assignee,
        plan_id,
        count,
        cause,
        decision,
        code,
        ..
    } = entry;
    let mut names = subject.into_iter().chain(flow);
    let title = names.next().or_else(|| plan_id.map(|_| Text::Resubmission.into()));
    let title = title.map(|title| match screen {
        Some(screen) => view! { <ScreenLink class="link name" label=title screen /> }.into_any(),
        None => view! { <p class="name">{title}</p> }.into_any(),
    });
    let finding = finding.map_or("", |kind| labels::finding_kind(kind).1.get());
    let count = count.map(|count| Text::RunCount.count(count)).unwrap_or_default();
    let until = until.map(|until| Text::MutedUntil.with(&[&format::time(until)])).unwrap_or_default();
    let from = from.map(|from| Text::MaintenanceFrom.with(&[&format::time(from)])).unwrap_or_default();
    let assignee = assignee.map(|name| Text::AssignedTo.with(&[&name])).unwrap_or_default();
    let about = dotted(&[&names.next().unwrap_or_default(), &count, finding, &from, &until, &assignee, &by]);
    let why = cause.or(code.map(|code| problems::of_code(code).into())).unwrap_or_default();
    let reopen = decision.map(|id| {
        let target = MarkArgs { decision: Some(id.clone()), environment: Some(environment), ..MarkArgs::default() };
        view! {
            <div class="actions">
                <Decide
                    id
                    offered=Signal::stored([Decision::ReopenAll].as_slice())
                    target=Callback::new(move |_| target.clone())
                />
            </div>
        }
    });
    view! {
        <tr tabindex="-1">
            <td class="state">
                <Badge tone text />
            </td>
            <td class="main">{title} {note(why)} {note(about)} {remark.map(labels::remark)} {reopen}</td>
            <td class="when">{format::time(at)}</td>
        </tr>
    }
}

fn what(entry: &Activity) -> (Tone, Text) {
    use ActivityKind as Kind;
    let tone = match entry.what {
        Kind::Started if entry.outcome == Some(Outcome::Unknown) => return (Tone::Warning, Text::OutcomeUnclear),
        _ if entry.outcome == Some(Outcome::Unknown) => return (Tone::Warning, Text::MaybeResubmitted),
        Kind::SwitchedOn | Kind::Handled | Kind::PlanDone | Kind::IncidentResolved => Tone::Good,
        Kind::Refused | Kind::IncidentOpened => Tone::Bad,
        Kind::NotSwitched | Kind::MaybeSwitched | Kind::EmergencyStop => Tone::Warning,
        Kind::Postponed => Tone::Waiting,
        Kind::Cancelled
        | Kind::SwitchedOff
        | Kind::Muted
        | Kind::Maintenance
        | Kind::Erased
        | Kind::PlanStopped
        | Kind::PlanLeftOut
        | Kind::PlanDiscarded => Tone::Off,
        Kind::Resubmitted
        | Kind::ResubmittedFromStep
        | Kind::Repeated
        | Kind::Corrected
        | Kind::Started
        | Kind::Configured
        | Kind::Unmuted
        | Kind::Assigned
        | Kind::Unassigned
        | Kind::Reopened
        | Kind::PlanStarted
        | Kind::PlanReleased
        | Kind::Other => Tone::Info,
    };
    (tone, Text(entry.what.names()))
}

fn screen_of(entry: &Activity) -> Option<Screen> {
    let (flow, environment) = (entry.flow_id.clone(), entry.environment.clone());
    Some(match (entry.run_id.clone(), entry.plan_id.clone()) {
        (Some(run_id), _) => {
            Screen::run(GetRunArgs { run_id, flow, environment: Some(environment), ..GetRunArgs::default() })
        }
        (None, Some(plan_id)) => Screen::plan(plan_id),
        (None, None) => Screen::flow_in(environment, flow?),
    })
}
