//! A plan is for one environment, so a card about all of them offers one for each.

use flowdesk_shared::health::{EnvironmentHealth, Health};
use flowdesk_shared::plans::PlanArgs;
use leptos::prelude::*;

use super::planning::{doubtful, plan_screen, retryable};
use crate::nav::use_nav;
use crate::ui::{Button, follow_item, note};
use crate::words::{Text, dotted};

/// More would leave a side bar no room for anything else.
const SHOWN: usize = 2;

#[component]
pub fn EnvironmentPlans(health: Memo<Health>) -> impl IntoView {
    let shown = Memo::new(move |_| health.read().environments.iter().take(SHOWN).cloned().collect::<Vec<_>>());
    let has_more = move || {
        let offered: u32 = shown.read().iter().map(|environment| environment.resubmittable).sum();
        health.read().totals.resubmittable > offered
    };
    view! {
        <For each=move || shown.get() key=|environment| environment.id.clone() let(environment)>
            <Offer health environment=follow_item(shown, environment, |environment| &environment.id) />
        </For>
        {move || has_more().then(|| note(Text::PlanInDetails.into()))}
    }
}

#[component]
fn Offer(health: Memo<Health>, environment: Memo<EnvironmentHealth>) -> impl IntoView {
    let (nav, EnvironmentHealth { id, name, source, .. }) = (use_nav(), environment.get_untracked());
    let name = dotted(&[source.service(), name.as_ref().unwrap_or(&id)]);
    let label = move || match environment.get() {
        EnvironmentHealth { retryable: 0, resubmittable, .. } => Text::ReviewRuns.count(resubmittable),
        EnvironmentHealth { retryable, .. } => Text::ResubmitRuns.count(retryable),
    };
    let plan = move || {
        let environment = environment.get();
        let selection = if environment.retryable == 0 { doubtful() } else { retryable() };
        let screen = plan_screen(&health.read(), PlanArgs { environment: Some(environment.id), ..selection });
        nav.open(screen);
    };
    view! {
        <div class="environment" role="group" aria-label=name.clone()>
            {note(name.clone())}
            <Button id=format!("resubmit-{id}") class="primary" on_press=plan>
                {label}
            </Button>
        </div>
    }
}
