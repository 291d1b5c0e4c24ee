//! Failures by cause: the main ones, or all with a way to resubmit each.

use flowdesk_shared::health::{CauseGroup, Health};
use flowdesk_shared::plans::PlanArgs;
use leptos::prelude::*;

use super::planning::{ResubmitButton, can_plan};
use crate::runs::labels::{self, AdviceBadge};
use crate::ui::{Section, and_more, follow_item, note};
use crate::words::{Text, dotted, format, joined};

const MAIN_CAUSES: usize = 2;

#[component]
pub fn Causes(health: Memo<Health>, is_detailed: Memo<bool>) -> impl IntoView {
    let shown = Memo::new(move |_| {
        let count = if is_detailed.get() { usize::MAX } else { MAIN_CAUSES };
        health.read().causes.iter().take(count).cloned().collect::<Vec<_>>()
    });
    let entry = move |first: CauseGroup| {
        let (id, selection) =
            (format!("resubmit-{}", first.id), PlanArgs { cause: Some(first.id.clone()), ..PlanArgs::default() });
        let group = follow_item(shown, first, |group| &group.id);
        let count =
            Signal::derive(
                move || if is_detailed.get() && can_plan(&health.read()) { group.read().resubmittable } else { 0 },
            );
        view! { <div class="actions spread">{move || describe(group.get(), is_detailed.get())} <ResubmitButton health id count selection /></div> }
    };
    view! {
        <Show when=move || !shown.read().is_empty()>
            <Section heading=Text::Causes>
                <div class="list">
                    <For each=move || shown.get() key=|group| group.id.clone() children=entry />
                    {move || and_more(health.read().causes.len().saturating_sub(shown.read().len()))}
                </div>
            </Section>
        </Show>
    }
}

fn describe(group: CauseGroup, is_detailed: bool) -> impl IntoView {
    let extent = joined(" ", &[&Text::Failures.count(group.count), &Text::InFlows.count(group.flows)]);
    let unnamed = group.flows.saturating_sub(group.flow_names.len() as u32);
    let more = if unnamed > 0 && !group.flow_names.is_empty() { Text::AndMore.count(unnamed) } else { String::new() };
    let mut seen = Vec::from_iter(group.first_seen.into_iter().chain(group.last_seen).map(format::time));
    seen.dedup();
    view! {
        <div class="grow">
            <p class="name">{dotted(&[&extent, &labels::step_name(&group.action)])}</p>
            <p class="flow">{joined(" ", &[&group.flow_names.join(", "), &more])}</p>
            {is_detailed.then(|| note(seen.join(" – ")))}
            {note(joined(": ", &[&group.code, &group.message]))}
            <AdviceBadge advice=group.advice uncertain=group.uncertain />
            {(group.in_plans > 0).then(|| note(Text::InPlans.count(group.in_plans)))}
        </div>
    }
}
