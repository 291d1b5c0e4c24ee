//! Resubmitting the failures of a part of the period.

use flowdesk_shared::health::Health;
use flowdesk_shared::plans::PlanArgs;
use leptos::prelude::*;

use super::planning::{plan_screen, retryable};
use super::summary::period;
use crate::chat::use_chat;
use crate::nav::{HealthState, use_nav};
use crate::ui::{Button, Choice, Notice, Section, Select, Show, Tone};
use crate::words::{Text, format};

#[component]
pub fn TimeWindow(health: Memo<Health>, state: RwSignal<HealthState>) -> impl IntoView {
    let (chat, nav) = (use_chat(), use_nav());
    let slices = Memo::new(move |_| period(&health.read()).slices);
    let from = Memo::new(move |_| state.read().from_slice.unwrap_or(0));
    let until = Memo::new(move |_| state.read().until_slice.unwrap_or(slices.get()));
    let is_reversed = Memo::new(move |_| from.get() >= until.get());
    let plan = move || {
        let health = health.read();
        let time = |slice| period(&health).start_of(slice).to_string();
        let until = (until.get() < slices.get()).then(|| time(until.get()));
        nav.open(plan_screen(&health, PlanArgs { since: Some(time(from.get())), until, ..retryable() }));
    };
    let end =
        move |id, label: Text, first: usize, slice: Memo<usize>, field: fn(&mut HealthState) -> &mut Option<usize>| {
            let choice = move |slice: usize| {
                Choice::new(slice.to_string(), format::time(period(&health.read()).start_of(slice)))
            };
            view! {
                <label>
                    <span>{label}</span>
                    <Select
                        id
                        label
                        choices=Signal::derive(move || (first..first + slices.get()).map(choice).collect())
                        value=Signal::derive(move || slice.get().to_string())
                        on_change=move |slice: String| state.update(|state| *field(state) = slice.parse().ok())
                    />
                </label>
            }
        };
    view! {
        <Show when=move || health.read().totals.resubmittable != 0 && chat.can_write()>
            <Section heading=Text::TimeWindow>
                <div class="actions">
                    {end("from", Text::From, 0, from, |state| &mut state.from_slice)}
                    {end("until", Text::Until, 1, until, |state| &mut state.until_slice)}
                    <Button id="resubmit-window" inert=is_reversed on_press=plan>
                        {Text::Resubmit}
                    </Button>
                </div>
                <Show when=move || is_reversed.get()>
                    <Notice tone=Tone::Bad text=Text::WindowReversed />
                </Show>
            </Section>
        </Show>
    }
}
