//! A plan before and after its start.

use flowdesk_shared::plans::{HeldGroup, Plan, PlanReport, PlanState, SkipReason};

use super::{Batch, State, outcomes};
use crate::host;
use crate::runs::labels;
use crate::ui::parts::{
    Tone, and_more, badge, button, card, dotted, empty, failure, gaps, joined, keyed, note, notice, or_empty, section,
};
use crate::ui::{Node, Text, confirm, el, fill, format, nav};

pub fn plan(batch: Batch, state: &State) -> Node {
    let extent = |report: &PlanReport| {
        joined(" ", &[&Text::RunCount.count(report.plan.count), &Text::InFlows.count(report.plan.flow_count)])
    };
    let subtitle = state.report.as_ref().filter(|report| report.plan.count > 0).map(extent);
    let card =
        card(Text::Resubmission.get(), or_empty(&subtitle), &state.reading, state.report.is_some(), Node::default());
    let Some(report) = &state.report else { return card };
    let card = card.child(gaps(&report.incomplete)).child(failure(&state.writing));
    match report.plan.state {
        PlanState::Planned => card.child(proposal(batch, state, report)),
        _ => card.child(course(batch, state, report)),
    }
}

fn count_line(label: &str, count: u32) -> Node {
    el("li").child(el("span").text(label)).child(el("span number").text(&format::number(count)))
}

fn proposal(batch: Batch, state: &State, report: &PlanReport) -> Node {
    let count = report.plan.count;
    let flows = el("ul counts")
        .children(report.flows.iter().map(|flow| count_line(&flow.name, flow.count)))
        .child(and_more("li note", report.plan.flow_count.saturating_sub(report.flows.len() as u32)));
    let skipped = el("ul counts")
        .children(report.skipped_reasons.iter().map(|skipped| count_line(reason(skipped.reason).get(), skipped.count)));
    let start = button("start", Text::Confirm)
        .class("primary")
        .attr("aria-describedby", "explanation")
        .commits()
        .inert_if(state.writing.busy);
    let actions = el("div actions")
        .child(start.on_click(move || batch.start(count)))
        .child(button("leave", Text::NotNow).on_click(nav::back).only_if(nav::can_go_back()));
    el("div sections")
        .child(empty(Text::NothingToSend).only_if(count == 0 && report.incomplete.is_empty()))
        .child(section(Text::Flows, flows).only_if(count > 0))
        .child(section(Text::Skipped, skipped).only_if(!report.skipped_reasons.is_empty()))
        .child(note(Text::PlanExplained.get()).id("explanation").only_if(count > 0))
        .child(actions.only_if(count > 0 && host::can_write()))
}

fn reason(reason: SkipReason) -> Text {
    match reason {
        SkipReason::Recovered => Text::SkipRecovered,
        SkipReason::AlreadyResubmitted => Text::SkipResubmitted,
        SkipReason::StillRunning => Text::SkipRunning,
        SkipReason::OutcomeUnknown => Text::SkipUnknown,
        SkipReason::FlowOff => Text::SkipFlowOff,
        SkipReason::NotFailed => Text::SkipNotFailed,
        SkipReason::NotFound => Text::SkipNotFound,
    }
}

fn course(batch: Batch, state: &State, report: &PlanReport) -> Node {
    let (plan, count) = (&report.plan, report.plan.count);
    let control = match plan.state {
        PlanState::Running => {
            button("stop", Text::Stop).commits().inert_if(state.writing.busy).on_click(move || batch.stop())
        }
        PlanState::Stopped if plan.pending > 0 => {
            confirm::guarded("resume", Text::Resume, Text::AskResume.get(), Box::new(move |_| batch.start(count)))
        }
        _ => Node::default(),
    };
    let held = el("div list").children(report.held_groups.iter().map(|group| held(batch, group)));
    el("div sections")
        .child(progress(plan))
        .child(el("div actions").child(control.only_if(host::can_write())).unless_empty())
        .child(section(Text::Held, held).only_if(!report.held_groups.is_empty()))
        .child(outcomes::view(batch, state, report))
        .child(labels::history(&report.history))
}

pub fn progress(plan: &Plan) -> Node {
    let handled = plan.accepted + plan.refused + plan.unknown;
    let (tone, state) = match plan.state {
        PlanState::Planned => (Tone::Info, Text::Planned),
        PlanState::Running if plan.pending == 0 && plan.held > 0 => (Tone::Warning, Text::Held),
        PlanState::Running => (Tone::Busy, Text::Running),
        PlanState::Stopped => (Tone::Off, Text::Stopped),
        PlanState::Done => {
            (if plan.refused + plan.unknown + plan.failed == 0 { Tone::Good } else { Tone::Warning }, Text::Done)
        }
    };
    let label = Text::SentOf.with(&[&format::number(handled), &format::number(plan.count)]);
    let bar =
        el("progress").attr("max", &plan.count.max(1).to_string()).attr("value", &handled.to_string()).label(&label);
    let counts = [
        (Tone::Good, Text::Succeeded, plan.succeeded),
        (Tone::Busy, Text::Accepted, plan.accepted.saturating_sub(plan.succeeded + plan.failed)),
        (Tone::Bad, Text::FailedAgain, plan.failed),
        (Tone::Off, Text::Refused, plan.refused),
        (Tone::Warning, Text::Unknown, plan.unknown),
        (Tone::Warning, Text::Held, plan.held),
        (Tone::Waiting, Text::Pending, plan.pending),
    ];
    let count = |(tone, text, count): (Tone, Text, u32)| {
        badge(tone, &fill("{}: {}", &[text.get(), &format::number(count)])).class("small").only_if(count > 0)
    };
    el("div progress")
        .child(
            el("div actions spread")
                .child(badge(tone, state.get()).class("name").attr("role", "status"))
                .child(note(&label)),
        )
        .child(bar)
        .child(el("div actions").children(counts.map(count)))
        .child(notice(Tone::Waiting, or_empty(&plan.waiting)))
}

fn held(batch: Batch, group: &HeldGroup) -> Node {
    let id = group.id.clone();
    let release = confirm::guarded(
        &keyed("release", &id),
        Text::Release,
        Text::AskRelease.get(),
        Box::new(move |_| batch.release(&id)),
    );
    let about = el("div grow")
        .child(el("p name").text(&dotted(&[&group.flow, &Text::RunCount.count(group.count)])))
        .child(note(&group.cause))
        .child(
            badge(Tone::Warning, if group.trial_failed { Text::TrialFailed } else { Text::TrialSlow }.get())
                .class("small"),
        );
    el("div actions spread").child(about).child(release.only_if(host::can_write()))
}
