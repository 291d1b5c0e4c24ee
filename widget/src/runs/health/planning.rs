//! From health to a plan.

use flowdesk_shared::health::Health;
use flowdesk_shared::plans::PlanArgs;
use flowdesk_shared::runs::Advice;
use leptos::prelude::*;

use crate::chat::use_chat;
use crate::nav::{Screen, use_nav};
use crate::ui::{Button, Show};
use crate::words::Text;

pub fn only_flow(health: &Health) -> Option<String> {
    health.flows.first().filter(|_| health.totals.flows == 1).map(|flow| flow.id.clone())
}

/// That of [`only_flow`], if there is one.
pub fn environment(health: &Health) -> String {
    let only = health.flows.first().filter(|_| health.totals.flows == 1);
    only.and_then(|flow| flow.environment.clone()).unwrap_or_else(|| health.environment.clone())
}

/// Selects what a retry can mend. The plan's screen offers to take the rest in.
pub fn retryable() -> PlanArgs {
    PlanArgs { advice: Some(vec![Advice::Retry]), ..PlanArgs::default() }
}

/// Selects what a retry alone may not mend.
pub fn doubtful() -> PlanArgs {
    PlanArgs { advice: Some(Advice::NOT_RETRY.into()), ..PlanArgs::default() }
}

/// The screen that plans the failures which `health` shows, or those of them that `selection` names.
pub fn plan_screen(health: &Health, selection: PlanArgs) -> Screen {
    let since = health.open_since.filter(|_| health.backlog).unwrap_or(health.since);
    Screen::new_plan(PlanArgs {
        environment: selection.environment.or_else(|| Some(environment(health))),
        flow: selection.flow.or_else(|| only_flow(health)),
        since: selection.since.or_else(|| Some(since.to_string())),
        until: selection.until.or_else(|| health.until.map(|until| until.to_string())),
        team: health.team.clone(),
        assignee: health.assignee.clone(),
        ..selection
    })
}

/// Is left out while a plan would have nothing to send.
#[component]
pub fn ResubmitButton(
    health: Memo<Health>,
    #[prop(into)] id: String,
    #[prop(into)] count: Signal<u32>,
    selection: PlanArgs,
) -> impl IntoView {
    let (chat, nav, selection) = (use_chat(), use_nav(), StoredValue::new(selection));
    view! {
        <Show when=move || count.get() != 0 && chat.can_write()>
            <Button id=id.clone() on_press=move || nav.open(plan_screen(&health.read(), selection.get_value()))>
                {Text::Resubmit}
            </Button>
        </Show>
    }
}
