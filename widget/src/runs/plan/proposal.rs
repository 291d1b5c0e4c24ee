//! What a plan would send, before it is started.

use flowdesk_shared::plans::{Overlap, PlanReport};
use flowdesk_shared::problem::Code;
use leptos::prelude::*;

use super::steering::Steering;
use crate::nav::{Screen, use_nav};
use crate::runs::left_out::{CountLine, LeftOut};
use crate::ui::{Button, Notice, Section, Tone, and_more, note};
use crate::words::{Text, problems};

#[component]
pub fn Proposal(steering: Steering, report: Memo<PlanReport>) -> impl IntoView {
    let has_runs = move || report.read().plan.count > 0;
    let flows = move || {
        let report = report.read();
        let lines = report.flows.iter().cloned().map(|flow| view! { <CountLine label=flow.name count=flow.count /> });
        view! {
            {lines.collect_view()}
            {and_more((report.plan.flow_count as usize).saturating_sub(report.flows.len()))}
        }
    };
    let overlaps = Memo::new(move |_| report.read().overlaps.clone());
    view! {
        <Show when=move || report.read().plan.expired>
            <Notice tone=Tone::Warning text=problems::of_code(Code::PlanExpired) />
        </Show>
        <Show when=move || !has_runs() && report.read().incomplete.is_empty()>
            <p class="name">{Text::NothingToSend}</p>
        </Show>
        {move || overlaps.get().into_iter().map(|overlap| view! { <OverlapNotice overlap /> }).collect_view()}
        <Show when=has_runs>
            <p id="explanation" class="note">
                {Text::PlanExplained}
            </p>
            <Section heading=Text::Flows>
                <div>{flows}</div>
            </Section>
        </Show>
        <LeftOut
            skipped=Memo::new(move |_| report.read().skipped_reasons.clone())
            environment=report.read_untracked().plan.environment.clone()
            on_switched_on=move || steering.plan_again()
        />
    }
}

#[component]
fn OverlapNotice(overlap: Overlap) -> impl IntoView {
    let (nav, Overlap { plan_id, name, count, held }) = (use_nav(), overlap);
    view! {
        <Notice tone=Tone::Warning text=Text::AlsoInPlan.count(count)>
            {note(name)}
            {(held > 0).then(|| note(Text::HeldInOtherPlan.count(held)))}
            <Button on_press=move || nav.open(Screen::plan(plan_id.clone()))>{Text::ShowPlan}</Button>
        </Notice>
    }
}
