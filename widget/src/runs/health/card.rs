//! The compact card: counts, the picture, the main causes, and at most two actions.

use flowdesk_shared::health::{CauseGroup, FlowHealth, Health};
use flowdesk_shared::plans::PlanArgs;
use leptos::prelude::*;
use mcp_app_bridge::Json;

use super::{Overview, State, chart, detail};
use crate::host;
use crate::runs::{labels, plan};
use crate::ui::parts::{Tone, and_more, badge, button, card, dotted, empty, gaps, joined, note, or_empty};
use crate::ui::{Node, Text, el, format, nav};

const CAUSES_SHOWN: usize = 2;
const TROUBLES_SHOWN: usize = 2;

pub fn view(overview: Overview, state: &State) -> Node {
    let is_detailed = state.is_expanded || host::is_full_screen();
    let times = |health: &Health| {
        dotted(&[&Text::Since.with(&[&format::time(&health.since)]), &Text::AsOf.with(&[&format::time(&health.as_of)])])
    };
    let filters = detail::filters(overview, state).only_if(is_detailed);
    let card = card(
        Text::FlowHealth.get(),
        or_empty(&state.health.as_ref().map(times)),
        &state.reading,
        state.health.is_some(),
        filters,
    );
    let Some(health) = &state.health else { return card };
    if health.totals.flows == 0 && health.incomplete.is_empty() {
        return card.child(empty(Text::NoFlows)).child(detail::filters(overview, state).only_if(!is_detailed));
    }
    card.child(totals(health))
        .child(chart::timeline(health))
        .child(gaps(&health.incomplete))
        .child(el("div list").children(health.active_plans.iter().map(plan::progress)).unless_empty())
        .child(if is_detailed { detail::view(overview, state, health) } else { summary(health) })
        .child(actions(overview, state, health))
}

fn totals(health: &Health) -> Node {
    let figure = |label: Text, value| el("div").child(el("dt").say(label)).child(el("dd").text(&format::number(value)));
    let totals = &health.totals;
    el("dl figures")
        .child(figure(Text::NotRecovered, totals.unrecovered).class(if totals.unrecovered > 0 { "bad" } else { "" }))
        .child(figure(Text::Failed, totals.failed))
        .child(figure(Text::Runs, totals.runs))
        .child(figure(Text::Flows, totals.flows))
}

fn summary(health: &Health) -> Node {
    let troubled = || health.flows.iter().filter(|flow| flow.state == "Suspended" || flow.trigger_error.is_some());
    let trouble = |flow: &FlowHealth| el("div actions").child(el("span name").text(&flow.name)).child(condition(flow));
    let is_well = health.totals.unrecovered == 0 && health.incomplete.is_empty() && troubled().next().is_none();
    let unshown = health.causes.len().saturating_sub(CAUSES_SHOWN) + troubled().count().saturating_sub(TROUBLES_SHOWN);
    el("div list")
        .child(badge(Tone::Good, Text::AllWell.get()).only_if(is_well))
        .children(health.causes.iter().take(CAUSES_SHOWN).map(cause))
        .children(troubled().take(TROUBLES_SHOWN).map(trouble))
        .child(and_more("p note", unshown as u32))
        .unless_empty()
}

pub fn cause(group: &CauseGroup) -> Node {
    let extent = joined(" ", &[&Text::Failures.count(group.count), &Text::InFlows.count(group.flows)]);
    el("div grow")
        .child(el("p name").text(&dotted(&[&extent, &labels::step(&group.action)])))
        .child(note(&joined(": ", &[&group.code, &group.message])))
        .child(labels::advice(group.advice))
}

/// What keeps a flow from running at all.
pub fn condition(flow: &FlowHealth) -> Node {
    let (tone, text) = match &*flow.state {
        "Started" if flow.trigger_error.is_none() => return Node::default(),
        "Started" => (Tone::Bad, Text::TriggerFails.get()),
        "Suspended" => (Tone::Warning, Text::Suspended.get()),
        "Stopped" => (Tone::Off, Text::Off.get()),
        other => (Tone::Info, other),
    };
    badge(tone, text).class("small")
}

fn actions(overview: Overview, state: &State, health: &Health) -> Node {
    let main = match health.active_plans.first().map(|plan| plan.id.clone()) {
        Some(id) => button("progress", Text::ShowProgress)
            .on_click(move || nav::open(plan::of_id(&id, Json::Null)))
            .only_if(host::can_read()),
        None => el("button")
            .id("resubmit-all")
            .text(&Text::ResubmitRuns.count(health.totals.unrecovered))
            .on_click(move || overview.plan(PlanArgs::default()))
            .only_if(health.totals.unrecovered > 0 && host::can_write()),
    };
    let details = match state.is_expanded {
        true => button("details", Text::HideDetails).on_click(move || overview.0.write().is_expanded = false),
        false => button("details", Text::Details).on_click(move || overview.expand()),
    };
    el("div actions").child(main.class("primary")).child(details.only_if(!host::is_full_screen())).unless_empty()
}
