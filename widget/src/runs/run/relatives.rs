//! The run that called this one, and those that it called.

use flowdesk_shared::Run;
use flowdesk_shared::runs::{GetRunArgs, RunDetail};
use leptos::prelude::*;

use crate::chat::use_chat;
use crate::nav::{Screen, use_nav};
use crate::runs::labels::StatusBadge;
use crate::ui::{Button, Section, note};
use crate::words::{Text, dotted, format};

#[component]
pub fn Relatives(detail: Memo<RunDetail>) -> impl IntoView {
    let section = |heading: Text, runs: Memo<Vec<Run>>| {
        move || {
            let runs = Some(runs.get()).filter(|runs| !runs.is_empty())?;
            Some(view! {
                <Section heading>
                    <div class="list">{runs.into_iter().map(|run| view! { <Relative run /> }).collect_view()}</div>
                </Section>
            })
        }
    };
    view! {
        {section(Text::ChildRuns, Memo::new(move |_| detail.read().children.clone()))}
        {section(Text::CalledBy, Memo::new(move |_| Vec::from_iter(detail.read().parent.clone())))}
    }
}

#[component]
fn Relative(run: Run) -> impl IntoView {
    let (chat, nav, args) = (use_chat(), use_nav(), GetRunArgs::of(&run));
    let about = dotted(&[run.subject.as_deref().unwrap_or_default(), &format::time(run.started)]);
    view! {
        <div class="actions spread tight">
            <div class="grow">
                <Button
                    class="link name"
                    inert=Signal::derive(move || !chat.can_read())
                    on_press=move || nav.open(Screen::run(args.clone()))
                >
                    {run.flow}
                </Button>
                {note(about)}
            </div>
            <StatusBadge status=run.status />
        </div>
    }
}
