//! A plan's runs before its start, each with a tick that can be taken away.

use flowdesk_shared::plans::ItemState;
use flowdesk_shared::plans::{PlanReport, RunOutcome};
use flowdesk_shared::runs::GetRunArgs;
use leptos::prelude::*;

use super::search::RunSearch;
use super::steering::Steering;
use crate::chat::use_chat;
use crate::nav::Screen;
use crate::ui::{Button, Paging, ScreenLink, Section, Show, follow_item};
use crate::words::{Text, dotted, format, problems};

#[component]
pub fn Ticks(steering: Steering, report: Memo<PlanReport>) -> impl IntoView {
    let (chat, state) = (use_chat(), steering.place.state);
    let runs = Memo::new(move |_| report.read().outcomes.clone());
    // A tick that changed after Confirm would count for nothing.
    let is_fixed = Memo::new(move |_| steering.is_starting.get() || !chat.can_write());
    // A plan that is made afresh may lack a run that was unticked, and any plan may have left it out since.
    Effect::new(move || {
        let PlanReport { plan, outcomes, .. } = &*report.read();
        let is_whole = outcomes.len() == plan.count as usize && plan.count > 0;
        let is_gone = |id: &String| {
            outcomes.iter().find(|run| run.run_id == *id).map_or(is_whole, |run| run.outcome == ItemState::Refused)
        };
        if state.read_untracked().unticked.iter().any(is_gone) {
            state.update(|state| state.unticked.retain(|id| !is_gone(id)));
        }
    });
    let line = move |first: RunOutcome| {
        let id = StoredValue::new(first.run_id.clone());
        let screen = Screen::run(GetRunArgs { run_id: first.run_id.clone(), ..GetRunArgs::default() });
        let run = follow_item(runs, first, |run| &run.run_id);
        let is_left_out = move || run.read().outcome == ItemState::Refused;
        let tick = move |is_ticked: bool| {
            state.update(|state| {
                state.unticked.retain(|other| *other != *id.read_value());
                state.unticked.extend((!is_ticked).then(|| id.get_value()));
            });
        };
        view! {
            <div class="planned">
                <label class="tick">
                    <input
                        type="checkbox"
                        prop:checked=move || !is_left_out() && !state.read().unticked.contains(&id.read_value())
                        disabled=move || is_fixed.get() || is_left_out()
                        on:change:target=move |event| tick(event.target().checked())
                    />
                    {move || describe(run.get())}
                </label>
                <ScreenLink class="link later" label=Text::Details screen />
            </div>
        }
    };
    view! {
        <Section heading=Text::Runs>
            <RunSearch place=steering.place report />
            <div>
                <For each=move || runs.get() key=|run| run.run_id.clone() children=line />
            </div>
            <Show when=move || !state.read().unticked.is_empty()>
                <Button class="quiet" inert=is_fixed on_press=move || state.update(|state| state.unticked.clear())>
                    {Text::TickAll}
                </Button>
            </Show>
            <Paging
                pages=steering.place.pages
                next=Signal::derive(move || report.read().next_cursor.clone())
                keeps_position=true
            />
        </Section>
    }
}

fn describe(RunOutcome { flow, subject, superseded_by, outcome, started, code, .. }: RunOutcome) -> impl IntoView {
    let mut names = subject.into_iter().chain([flow]);
    let (title, flow) = (names.next(), names.next().unwrap_or_default());
    let superseded = superseded_by.map_or("", |_| Text::Superseded.get());
    let held = if outcome == ItemState::Held { Text::NeedsYourLook.get() } else { code.map_or("", problems::of_code) };
    view! {
        <span>
            <span>{title}</span>
            <span class="note">{dotted(&[&flow, &format::time(started), superseded, held])}</span>
        </span>
    }
}
