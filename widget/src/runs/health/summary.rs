//! The top of the health screen: counts, active plans, and flows that cannot run.

use flowdesk_shared::health::{FlowHealth, Health};
use flowdesk_shared::plans::Plan;
use flowdesk_shared::status::FlowState;
use leptos::prelude::*;

use crate::chat::use_chat;
use crate::nav::{Screen, use_nav};
use crate::runs::progress::PlanProgress;
use crate::ui::{Badge, Button, Section, Tone, and_more, follow_item, note};
use crate::words::{Text, format};

const TROUBLES_SHOWN: usize = 4;

#[component]
pub fn Figures(health: Memo<Health>) -> impl IntoView {
    let figure = |label: Text, value: u32, is_bad: bool| {
        view! {
            <div class:bad=is_bad>
                <dt>{label}</dt>
                <dd>{format::number(value)}</dd>
            </div>
        }
    };
    let figures = move || {
        let totals = health.read().totals.clone();
        [
            figure(Text::NotRecovered, totals.unrecovered, totals.unrecovered > 0),
            figure(Text::Failed, totals.failed, false),
            figure(Text::Runs, totals.runs, false),
            figure(Text::Flows, totals.flows, false),
        ]
    };
    view! { <dl class="figures">{figures}</dl> }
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
    let (tone, text) = match &flow.state {
        FlowState::Started if flow.trigger_error.is_none() => return None,
        FlowState::Started => (Tone::Bad, Text::TriggerFails.get()),
        FlowState::Suspended => (Tone::Warning, Text::Suspended.get()),
        FlowState::Stopped => (Tone::Off, Text::Off.get()),
        FlowState::Other(state) => (Tone::Info, state.as_str()),
    };
    let text = text.to_owned();
    Some(view! { <Badge tone text small=true /> })
}
