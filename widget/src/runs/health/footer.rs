//! The health screen's actions. The main one sends only what a retry can mend.

use flowdesk_shared::decisions::ActivityArgs;
use flowdesk_shared::health::Health;
use leptos::prelude::*;

use super::planning::{doubtful, plan_screen, retryable};
use super::screen::HealthPlace;
use crate::chat::use_chat;
use crate::nav::{Screen, use_nav};
use crate::runs::marks::LastDecision;
use crate::ui::{Button, Show, note};
use crate::words::Text;

#[component]
pub fn Footer(place: HealthPlace, health: Memo<Health>, on_details: Callback<()>) -> impl IntoView {
    let (chat, nav, state) = (use_chat(), use_nav(), place.state);
    let totals = Memo::new(move |_| health.read().totals.clone());
    // A second plan for the same runs would only send a second trial.
    let is_all_planned = move || totals.with(|totals| totals.in_plans > 0 && totals.in_plans >= totals.resubmittable);
    let is_retry_planned = move || totals.with(|it| it.retryable > 0 && it.retryable_in_plans >= it.retryable);
    let only_plan = Memo::new(move |_| match &health.read().active_plans[..] {
        [plan] if is_all_planned() || is_retry_planned() => Some(plan.id.clone()),
        _ => None,
    });
    let can_resubmit = move || totals.read().resubmittable > 0 && chat.can_write() && !is_all_planned();
    let in_plans = move || {
        let is_plain = is_all_planned() && only_plan.read().is_some();
        (totals.read().in_plans > 0 && !is_plain).then(|| note(Text::InPlans.count(totals.read().in_plans)))
    };
    let doubtful_runs = move || totals.with(|totals| totals.resubmittable.saturating_sub(totals.retryable));
    let plan = move |selection| {
        let screen = plan_screen(&health.read(), selection);
        nav.open(screen);
    };

    let show_activity = move || {
        let (flow, environment) = (place.args.get().flow, Some(health.get().environment));
        nav.open(Screen::activity(ActivityArgs { flow, environment, ..ActivityArgs::default() }));
    };
    view! {
        <footer class="health">
            <LastDecision />
            <Show when=move || can_resubmit() && totals.read().retryable != 0 && !is_retry_planned()>
                <Button id="resubmit-all" class="primary" on_press=move || plan(retryable())>
                    {move || Text::ResubmitRuns.count(totals.read().retryable)}
                </Button>
            </Show>
            <Show when=move || only_plan.read().is_some() && chat.can_read()>
                <Button
                    id="show-plan"
                    class="primary"
                    on_press=move || nav.open(Screen::plan(only_plan.get().unwrap_or_default()))
                >
                    {Text::ShowPlan}
                </Button>
            </Show>
            <Show when=move || can_resubmit() && doubtful_runs() != 0>
                <Button
                    id="review-rest"
                    class:primary=move || totals.read().retryable == 0
                    on_press=move || plan(doubtful())
                >
                    {move || Text::ReviewRuns.count(doubtful_runs())}
                </Button>
            </Show>
            {in_plans}
            <div class="actions">
                <Show when=move || !chat.is_full_screen() && totals.read().flows != 0>
                    <Button id="details" class="quiet" on_press=on_details>
                        {move || if state.read().is_expanded { Text::HideDetails } else { Text::Details }.get()}
                    </Button>
                </Show>
                <Show when=move || chat.can_read()>
                    <Button id="activity" class="quiet" on_press=show_activity>
                        {Text::Activity}
                    </Button>
                </Show>
            </div>
        </footer>
    }
}
