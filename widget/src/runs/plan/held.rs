//! The runs that wait for a person: their trial run did not succeed, or their work may be done.

use flowdesk_shared::plans::{HeldGroup, PlanReport, PlanState};
use flowdesk_shared::source::Source;
use leptos::prelude::*;

use super::steering::{Command, Steering};
use crate::chat::use_chat;
use crate::runs::labels::CauseLines;
use crate::ui::{Badge, Guarded, Section, Show, Tone, WriteFailure, follow_item, note};
use crate::words::problems;
use crate::words::{Text, dotted};

#[component]
pub fn HeldGroups(steering: Steering, report: Memo<PlanReport>) -> impl IntoView {
    let source = Signal::derive(move || report.read().plan.source);
    let groups = Memo::new(move |_| report.read().held_groups.clone());
    view! {
        <Show when=move || !groups.read().is_empty() && report.read().plan.state != PlanState::Discarded>
            <Section heading=Text::Held>
                <div class="list">
                    <For each=move || groups.get() key=|group| group.id.clone() let(group)>
                        <Group steering source group=follow_item(groups, group, |group| &group.id) />
                    </For>
                </div>
            </Section>
        </Show>
    }
}

#[component]
fn Group(steering: Steering, source: Signal<Source>, group: Memo<HeldGroup>) -> impl IntoView {
    let (chat, commands) = (use_chat(), steering.use_commands());
    let about = move || {
        let (source, group) = (source.get(), group.get());
        let trial = match group {
            _ if group.trial_failed => Text::TrialFailed,
            _ if group.trial_unclear => Text::TrialUnclear,
            _ => Text::TrialSlow,
        };
        let (text, why) = match (group.doubt, group.trial_cause) {
            (Some(doubt), _) => (Text::NeedsYourLook, note(problems::of_code(doubt).into()).into_any()),
            (None, Some(cause)) => (trial, view! { <CauseLines cause source /> }.into_any()),
            (None, None) => (trial, note(group.cause).into_any()),
        };
        view! {
            <p class="name">{dotted(&[&group.flow, &Text::RunCount.count(group.count)])}</p>
            <Badge tone=Tone::Warning text small=true />
            {why}
        }
    };
    let ask_release = if group.read_untracked().doubt.is_some() { Text::AskReleaseDoubted } else { Text::AskRelease };
    let button = move |kind: &str, label, question, command: fn(String) -> Command| {
        let id = format!("{kind}-{}", group.read_untracked().id);
        view! { <Guarded id label question inert=commands.is_busy on_confirm=move || commands.send(command(group.get().id)) /> }
    };
    view! {
        <div class="cause" tabindex="-1">
            {about}
            <Show when=move || chat.can_write()>
                <div class="actions">
                    {button("release", Text::Release, ask_release, Command::Release)}
                    {button("leave-out", Text::LeaveOut, Text::AskLeaveOut, Command::LeaveOut)}
                </div>
            </Show>
            <WriteFailure failure=commands.failure />
        </div>
    }
}
