//! A flow's versions, and what has changed since the one that is chosen.

use flowdesk_shared::changes::Version;
use flowdesk_shared::flows::{FlowDetail, GetFlowArgs};
use leptos::prelude::*;

use crate::chat::use_chat;
use crate::runs::changes::change_list;
use crate::ui::{Choice, Section, Select, Show, note};
use crate::words::{Text, format};

#[component]
pub fn Versions(flow: Memo<FlowDetail>, args: RwSignal<GetFlowArgs>, is_busy: ReadSignal<bool>) -> impl IntoView {
    let chat = use_chat();
    let choices = move || {
        let choice = |Version { id, saved, first_seen }: &Version| {
            Choice::new(
                id,
                if *first_seen { Text::VersionSeen } else { Text::VersionSaved }.with(&[&format::time(*saved)]),
            )
        };
        [Choice::new("", Text::CompareWith)]
            .into_iter()
            .chain(flow.read().versions.iter().skip(1).map(choice))
            .collect()
    };
    let changes = Memo::new(move |_| flow.read().changes.clone());
    let changes = move || match &changes.get().filter(|_| args.read().compare.is_some())?.items[..] {
        [] => Some(note(Text::SameAsToday.into()).into_any()),
        items => Some(change_list(items)),
    };
    view! {
        <Show when=move || { flow.read().versions.len() > 1 }>
            <Section heading=Text::Versions>
                <Show when=move || chat.can_read()>
                    <div class="actions">
                        <Select
                            id="compare"
                            label=Text::CompareWith
                            choices=Signal::derive(choices)
                            value=Signal::derive(move || args.get().compare.unwrap_or_default())
                            on_change=move |id: String| {
                                args.update(|args| args.compare = Some(id).filter(|id| !id.is_empty()))
                            }
                        />
                    </div>
                </Show>
                <div class="comparison" aria-busy=move || is_busy.get().to_string()>
                    {changes}
                </div>
            </Section>
        </Show>
    }
}
