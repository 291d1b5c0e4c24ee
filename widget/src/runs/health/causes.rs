//! Failures by cause: the main ones, or all with ways to resubmit, mark and mute each.

use flowdesk_shared::changes::AfterChange;
use flowdesk_shared::decisions::{Mark, MarkArgs};
use flowdesk_shared::health::{CauseGroup, Health, Trend};
use flowdesk_shared::plans::PlanArgs;
use flowdesk_shared::runs::GetRunArgs;
use leptos::prelude::*;

use super::more::More;
use super::planning::{ResubmitButton, environment, only_flow};
use crate::nav::Screen;
use crate::runs::labels::{self, AdviceBadge};
use crate::runs::marks::{Decide, Decision};
use crate::ui::{Badge, ScreenLink, Section, Show, Tone, follow_item, note};
use crate::words::{Text, dotted, format, joined};

const MAIN_CAUSES: usize = 2;

#[component]
pub fn Causes(health: Memo<Health>, is_detailed: Memo<bool>, on_details: Callback<()>) -> impl IntoView {
    let shown = Memo::new(move |_| {
        let count = if is_detailed.get() { usize::MAX } else { MAIN_CAUSES };
        health.read().causes.iter().take(count).cloned().collect::<Vec<_>>()
    });
    let entry = move |first: CauseGroup| {
        let group = follow_item(shown, first, |group| &group.id);
        view! {
            <div class="cause" tabindex="-1">
                {move || describe(group.get(), is_detailed.get())}
                <Show when=move || is_detailed.get()>
                    <Actions health group />
                </Show>
            </div>
        }
    };
    view! {
        <Show when=move || !shown.read().is_empty()>
            <Section heading=Text::Causes>
                <div class="list">
                    <For each=move || shown.get() key=|group| group.id.clone() children=entry />
                    <More
                        count=Signal::derive(move || health.read().causes.len().saturating_sub(shown.read().len()))
                        on_details
                    />
                </div>
            </Section>
        </Show>
    }
}

#[component]
fn Actions(health: Memo<Health>, group: Memo<CauseGroup>) -> impl IntoView {
    let id = group.get_untracked().id;
    let selection = PlanArgs { cause: Some(id.clone()), ..PlanArgs::default() };
    let count = Signal::derive(move || group.read().resubmittable);
    let offered = move || -> &'static [Decision] {
        match group.read().muted_until {
            Some(_) => &[Decision::Handle, Decision::Assign, Decision::Unmute],
            None => &[Decision::Handle, Decision::Assign, Decision::Mute],
        }
    };
    let resubmit_id = format!("resubmit-{id}");
    view! {
        <div class="actions">
            <ResubmitButton health id=resubmit_id count selection />
            <Decide
                id
                offered=Signal::derive(offered)
                runs=Signal::derive(move || group.read().count)
                target=Callback::new(move |mark| naming(&health.read(), group.get(), mark))
            />
        </div>
    }
}

fn naming(health: &Health, cause: CauseGroup, mark: Mark) -> MarkArgs {
    // The period ends where the card's does, so that no failure is marked unseen.
    let before = health.until.or(health.timeline.until).unwrap_or(health.as_of);
    MarkArgs {
        cause: Some(cause.id),
        until: cause.muted_until.filter(|_| mark == Mark::Open).map(|until| until.to_string()),
        since: (!health.backlog && mark != Mark::Assigned).then(|| health.since.to_string()),
        before: (mark == Mark::Handled).then(|| before.to_string()),
        assignee: health.assignee.clone().filter(|_| mark == Mark::Handled),
        team: health.team.clone(),
        flow: only_flow(health),
        environment: Some(environment(health)),
        ..MarkArgs::default()
    }
}

fn edit_link(AfterChange { flow_id, environment, saved, step, run_id }: AfterChange) -> impl IntoView {
    let run = GetRunArgs { run_id, flow: Some(flow_id), environment: Some(environment), ..GetRunArgs::default() };
    let label = Text::AfterEdit.with(&[&format::time(saved), &labels::step_name(&step)]);
    view! { <ScreenLink class="link later" label screen=Screen::run(run) /> }
}

fn describe(group: CauseGroup, is_detailed: bool) -> impl IntoView {
    let extent = joined(" ", &[&Text::Failures.count(group.count), &Text::InFlows.count(group.flows)]);
    let unnamed = group.flows.saturating_sub(group.flow_names.len() as u32);
    let more = if unnamed > 0 && !group.flow_names.is_empty() { Text::AndMore.count(unnamed) } else { String::new() };
    let mut seen = Vec::from_iter(group.first_seen.into_iter().chain(group.last_seen).map(format::time));
    seen.dedup();
    let assigned = match &group.assignee {
        Some(name) if group.assigned < group.count => {
            Text::PartlyAssigned.with(&[&format::number(group.assigned), name])
        }
        name => name.as_ref().map(|name| Text::AssignedTo.with(&[name])).unwrap_or_default(),
    };
    let (tone, text) = match group.trend {
        Trend::New => (Tone::Info, Text::TrendNew),
        Trend::Regressed => (Tone::Warning, Text::TrendRegressed),
        Trend::Ongoing => (Tone::Waiting, Text::TrendOngoing),
    };
    view! {
        <div>
            <p class="name">{dotted(&[&extent, &labels::step_name(&group.action)])}</p>
            <p class="flow" class:only=group.flows == 1>
                {joined(" ", &[&group.flow_names.join(", "), &more])}
            </p>
            {is_detailed.then(|| note(seen.join(" – ")))}
            {note(
                joined(": ", &[if is_detailed || group.message.is_empty() { &group.code } else { "" }, &group.message]),
            )}
            {group.after_change.map(edit_link)}
            <div class="actions tight">
                <AdviceBadge advice=group.advice source=group.source uncertain=group.uncertain />
                {is_detailed.then(|| view! { <Badge tone text small=true /> })}
                {group.muted_until.map(labels::muted)}
            </div>
            {note(assigned)}
            {(group.in_plans > 0).then(|| note(Text::InPlans.count(group.in_plans)))}
        </div>
    }
}
