//! How far a plan has come.

use flowdesk_shared::plans::{Plan, PlanState};
use leptos::prelude::*;

use crate::ui::{Badge, Notice, Tone, note};
use crate::words::{Text, format, problems};

#[component]
pub fn PlanProgress(plan: Memo<Plan>) -> impl IntoView {
    let processed = move || plan.with(|plan| plan.accepted + plan.refused + plan.unknown);
    let label = move || Text::SentOf.with(&[&format::number(processed()), &format::number(plan.read().count)]);
    let state = Memo::new(move |_| state(&plan.read()));
    let waiting = Memo::new(move |_| plan.with(|plan| plan.waiting.as_ref().map(|_| plan.waiting_code)));
    let waiting = move || {
        let why = waiting.get()?.map(|code| note(problems::of_code(code).into()));
        Some(view! {
            <Notice tone=Tone::Waiting text=Text::PlanWaits>
                {why}
            </Notice>
        })
    };
    let not_switched_off = Memo::new(move |_| plan.read().not_switched_off);
    let may_be_on = move || {
        let why = note(problems::of_code(not_switched_off.get()?).into());
        Some(view! {
            <Notice tone=Tone::Warning text=Text::MayBeOn>
                {why}
            </Notice>
        })
    };
    view! {
        <div class="progress">
            <div class="actions spread">
                <span class="name" role="status">
                    {move || view! { <Badge tone=state.get().0 text=state.get().1 /> }}
                </span>
                <p class="note">{label}</p>
            </div>
            <progress max=move || plan.read().count.max(1) value=processed aria-label=label></progress>
            <div class="actions">{move || counts(&plan.read())}</div>
            {waiting}
            {may_be_on}
        </div>
    }
}

fn state(plan: &Plan) -> (Tone, Text) {
    match plan.state {
        PlanState::Planned => (Tone::Info, Text::Planned),
        PlanState::Running if plan.pending == 0 && plan.held > 0 => (Tone::Warning, Text::Held),
        PlanState::Running => (Tone::Busy, Text::Running),
        PlanState::Stopped => (Tone::Off, Text::Stopped),
        PlanState::Discarded => (Tone::Off, Text::Discarded),
        PlanState::Done if plan.refused + plan.unknown + plan.failed == 0 => (Tone::Good, Text::Done),
        PlanState::Done => (Tone::Warning, Text::Done),
    }
}

fn counts(plan: &Plan) -> impl IntoView + use<> {
    let (held, pending, not_sent) = match plan.state {
        PlanState::Discarded => (0, 0, plan.held + plan.pending),
        _ => (plan.held, plan.pending, 0),
    };
    let [well, under_way, otherwise] = match plan.cancels {
        true => [Text::Cancelled, Text::Cancelling, Text::EndedOtherwise],
        false => [Text::Succeeded, Text::Accepted, Text::FailedAgain],
    };
    let counts = [
        (Tone::Good, well, plan.succeeded),
        (Tone::Busy, under_way, plan.accepted.saturating_sub(plan.succeeded + plan.failed)),
        (if plan.cancels { Tone::Off } else { Tone::Bad }, otherwise, plan.failed),
        (Tone::Off, Text::Refused, plan.refused.saturating_sub(plan.left_out)),
        (Tone::Off, Text::Skipped, plan.left_out),
        (Tone::Warning, Text::Unknown, plan.unknown),
        (Tone::Warning, Text::Held, held),
        (Tone::Waiting, Text::Pending, pending),
        (Tone::Off, Text::NotSent, not_sent),
    ];
    let badge = |(tone, text, count): (Tone, Text, u32)| {
        view! { <Badge tone text=format!("{}: {}", text.get(), format::number(count)) small=true /> }
    };
    counts.into_iter().filter(|count| count.2 > 0).map(badge).collect_view()
}
