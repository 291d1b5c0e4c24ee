//! What a plan would send, before it is started.

use flowdesk_shared::plans::Older;
use flowdesk_shared::plans::{Overlap, PlanArgs, PlanReport, SkipReason};
use flowdesk_shared::problem::Code;
use flowdesk_shared::runs::Advice;
use leptos::prelude::*;

use super::effects;
use super::held::HeldGroups;
use super::steering::Steering;
use super::ticks::Ticks;
use crate::nav::{Screen, use_nav};
use crate::runs::left_out::LeftOut;
use crate::ui::{Button, Notice, Show, Tone, note};
use crate::words::{Text, joined, problems};

#[component]
pub fn Proposal(steering: Steering, report: Memo<PlanReport>) -> impl IntoView {
    let has_runs = move || report.read().plan.count > 0;
    let is_retry_only = Memo::new(move |_| {
        let takes_retry = |selection: &PlanArgs| selection.advice.as_deref() == Some(&[Advice::Retry]);
        steering.place.state.read().selection.as_ref().is_some_and(takes_retry)
    });
    let include = move |reason| match reason {
        SkipReason::Superseded => steering.plan_again_with(|selection| selection.include_superseded = Some(true)),
        _ => steering.plan_again_with(|selection| selection.advice = None),
    };
    let explanation = move || {
        let version =
            if report.read().plan.source.may_run_original_version() { Text::OriginalVersion.get() } else { "" };
        joined(" ", &[Text::PlanExplained.get(), version])
    };
    let period = move || {
        let scope = report.read().scope.clone().unwrap_or_default();
        [scope.since, scope.until].map(|time| time.map(|time| time.to_string())).into()
    };
    let overlaps = Memo::new(move |_| report.read().overlaps.clone());
    let older = Memo::new(move |_| report.read().older);
    let older = move || {
        let Older { count, since } = older.get()?;
        let include = move || steering.plan_again_with(|selection| selection.since = Some(since.to_string()));
        Some(view! {
            <Notice tone=Tone::Info text=Text::OlderOpen.count(count)>
                <Button id="include-older" on_press=include>
                    {Text::IncludeOlder}
                </Button>
            </Notice>
        })
    };
    let is_from_start =
        move || steering.place.state.read().selection.as_ref().is_some_and(|it| it.from_start == Some(true));
    let choose_start = move |from_start| steering.plan_again_with(|selection| selection.from_start = Some(from_start));
    view! {
        <Show when=move || report.read().plan.expired>
            <Notice tone=Tone::Warning text=problems::of_code(Code::PlanExpired) />
        </Show>
        <Show when=move || !has_runs() && report.read().incomplete.is_empty()>
            <p class="name">{Text::NothingToSend}</p>
        </Show>
        {move || effects::scope(&report.read())}
        {move || overlaps.get().into_iter().map(|overlap| view! { <OverlapNotice overlap /> }).collect_view()}
        {older}
        <HeldGroups steering report />
        <Show when=has_runs>
            {move || effects::causes(&report.read())} {move || effects::flows(&report.read())}
            <p id="explanation" class="note">
                {explanation}
            </p> <Show when=move || is_from_start() || report.read().flows.iter().any(|flow| flow.from_step != 0)>
                <label class="tick">
                    <input
                        type="checkbox"
                        id="from-start"
                        prop:checked=is_from_start
                        on:change:target=move |event| choose_start(event.target().checked())
                    />
                    {Text::WholeRuns}
                </label>
            </Show>
        </Show>
        <LeftOut
            skipped=Memo::new(move |_| report.read().skipped_reasons.clone())
            environment=Signal::derive(move || report.read().plan.environment.clone())
            period=Signal::derive(period)
            on_switched_on=move || steering.plan_again()
            is_retry_only=is_retry_only.into()
            on_include=Callback::new(include)
        />
        <Show when=has_runs>
            <Ticks steering report />
        </Show>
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
