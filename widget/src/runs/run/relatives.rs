//! The run that called this one, and those that it called.

use flowdesk_shared::Run;
use flowdesk_shared::runs::{GetRunArgs, RunDetail};
use leptos::prelude::*;

use crate::nav::Screen;
use crate::runs::labels::StatusBadge;
use crate::ui::{ScreenLink, Section, note};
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
    let screen = Screen::run(GetRunArgs::of(&run));
    let about = dotted(&[run.subject.as_deref().unwrap_or_default(), &format::time(run.started)]);
    view! {
        <div class="actions spread tight">
            <div class="grow">
                <ScreenLink class="link name" label=run.flow screen />
                {note(about)}
            </div>
            <StatusBadge status=run.status />
        </div>
    }
}
