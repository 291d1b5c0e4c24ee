//! What stands behind the verdict: counts, the chart and active plans.

use flowdesk_shared::health::EnvironmentHealth;
use flowdesk_shared::health::{Health, Timeline};
use flowdesk_shared::plans::Plan;
use leptos::prelude::*;

use crate::chat::use_chat;
use crate::nav::{Screen, use_nav};
use crate::runs::chart::{OutcomeChart, Period};
use crate::runs::labels;
use crate::runs::progress::PlanProgress;
use crate::ui::{Button, Section, Show, figure, follow_item, note};
use crate::words::joined;
use crate::words::{Text, format};

#[component]
pub fn Figures(health: Memo<Health>) -> impl IntoView {
    let figures = move || {
        let Health { totals, backlog, .. } = &*health.read();
        let all = [
            (Text::NotRecovered, Some(totals.unrecovered).filter(|_| !backlog)),
            (Text::Failed, Some(totals.failed)),
            (Text::Runs, Some(totals.runs)),
            (Text::Flows, Some(totals.flows)),
            (Text::Handled, Some(totals.handled).filter(|&count| count > 0)),
        ];
        all.map(|(label, count)| count.map(|count| figure(label, format::number(count), false)))
    };
    view! {
        <div class="counts">
            <dl class="figures">{figures}</dl>
            {move || note(where_open(&health.read()))}
            {move || note(extent(&health.read()))}
            <p class="note period">
                {move || if health.read().backlog { Text::CountedForADay } else { Text::OpenOfAnyAge }.get()}
            </p>
        </div>
    }
}

fn where_open(health: &Health) -> String {
    let place =
        |each: &EnvironmentHealth| format!("{}: {}", each.name.as_ref().unwrap_or(&each.id), format::number(each.open));
    let unnamed = health.totals.open.saturating_sub(health.environments.iter().map(|each| each.open).sum());
    let more = (unnamed > 0 && !health.environments.is_empty()).then(|| Text::AndMore.count(unnamed));
    health.environments.iter().map(place).chain(more).collect::<Vec<_>>().join(" · ")
}

fn extent(health: &Health) -> String {
    let oldest = health.open_since.map(|time| Text::OldestOpen.with(&[&format::time(time)]));
    let running = (health.totals.running > 0).then(|| Text::RunsUnderWay.count(health.totals.running));
    joined(" ", &[&oldest.unwrap_or_default(), &running.unwrap_or_default()])
}

pub fn period(health: &Health) -> Period {
    Period {
        since: health.since,
        until: health.timeline.until.unwrap_or(health.as_of),
        slices: health.timeline.failed.len().max(1),
    }
}

#[component]
pub fn HealthChart(health: Memo<Health>) -> impl IntoView {
    move || {
        let health = health.read();
        let Timeline { succeeded, failed, .. } = health.timeline.clone();
        view! {
            {labels::late_history(health.since, health.coverage.map(|coverage| coverage.from))}
            <OutcomeChart period=period(&health) succeeded failed />
        }
    }
}

#[component]
pub fn ActivePlans(health: Memo<Health>) -> impl IntoView {
    let (chat, nav) = (use_chat(), use_nav());
    let plans = Memo::new(move |_| health.read().active_plans.clone());
    let entry = move |first: Plan| {
        let (id, name, made) = (first.id.clone(), first.name.clone(), format::time(first.created_at));
        let plan = follow_item(plans, first, |plan| &plan.id);
        view! {
            <div class="progress">
                <div class="actions spread">
                    <div class="grow">
                        <p class="name">{name}</p>
                        {note(made)}
                    </div>
                    <Button
                        inert=Signal::derive(move || !chat.can_read())
                        on_press=move || nav.open(Screen::plan(id.clone()))
                    >
                        {Text::ShowProgress}
                    </Button>
                </div>
                <PlanProgress plan />
            </div>
        }
    };
    view! {
        <Show when=move || !plans.read().is_empty()>
            <Section heading=Text::Plans>
                <div class="list">
                    <For each=move || plans.get() key=|plan| plan.id.clone() children=entry />
                </div>
            </Section>
        </Show>
    }
}
