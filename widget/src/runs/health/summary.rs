//! The top of the health screen: counts, active plans, and flows that cannot run.

use flowdesk_shared::health::{FlowHealth, Health, TIMELINE_SLICES, Timeline};
use flowdesk_shared::plans::Plan;
use flowdesk_shared::status::FlowState;
use leptos::prelude::*;

use crate::chat::use_chat;
use crate::nav::{Screen, use_nav};
use crate::runs::chart::{OutcomeChart, Period};
use crate::runs::labels;
use crate::runs::progress::PlanProgress;
use crate::ui::{Badge, Button, Section, Tone, and_more, figure, follow_item, note};
use crate::words::{Text, format};

const TROUBLES_SHOWN: usize = 4;

#[component]
pub fn Figures(health: Memo<Health>) -> impl IntoView {
    let figures = move || {
        let totals = health.read().totals.clone();
        [
            figure(Text::NotRecovered, format::number(totals.unrecovered), totals.unrecovered > 0),
            figure(Text::Failed, format::number(totals.failed), false),
            figure(Text::Runs, format::number(totals.runs), false),
            figure(Text::Flows, format::number(totals.flows), false),
        ]
    };
    view! { <dl class="figures">{figures}</dl> }
}

pub fn period(health: &Health) -> Period {
    Period { since: health.since, until: health.timeline.until.unwrap_or(health.as_of), slices: TIMELINE_SLICES }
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

/// The flows that are suspended or whose trigger fails; or that all is well.
#[component]
pub fn Troubles(health: Memo<Health>) -> impl IntoView {
    move || {
        let health = health.read();
        let is_troubled = |flow: &&FlowHealth| flow.state == FlowState::Suspended || flow.trigger_error.is_some();
        let troubled: Vec<_> = health.flows.iter().filter(is_troubled).collect();
        if troubled.is_empty() {
            let is_well = health.totals.unrecovered == 0 && health.incomplete.is_empty();
            return is_well.then(|| view! { <Badge tone=Tone::Good text=Text::AllWell /> }).into_any();
        }
        let line = |flow: &&FlowHealth| {
            view! {
                <div class="actions tight">
                    <span class="name">{flow.name.clone()}</span>
                    {condition(flow)}
                </div>
            }
        };
        let lines = troubled.iter().take(TROUBLES_SHOWN).map(line).collect_view();
        view! { <div class="list">{lines} {and_more(troubled.len().saturating_sub(TROUBLES_SHOWN))}</div> }.into_any()
    }
}

/// What keeps a flow from running at all.
pub fn condition(flow: &FlowHealth) -> impl IntoView + use<> {
    let trigger_fails = flow.state == FlowState::Started && flow.trigger_error.is_some();
    view! {
        {labels::flow_state(&flow.state)}
        {trigger_fails.then(|| view! { <Badge tone=Tone::Bad text=Text::TriggerFails small=true /> })}
    }
}
