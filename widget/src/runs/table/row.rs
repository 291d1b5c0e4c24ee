//! One run: how it ended, what became of it, and what can be done with it.

use flowdesk_shared::Run;
use flowdesk_shared::runs::{GetRunArgs, Handled, Outcome, Status};
use leptos::prelude::*;
use leptos::{ev, html};

use super::detail::{DetailRow, RowReadFailure};
use super::question::{Question, offer_texts};
use super::rows::{Rows, Setting};
use super::state::Row;
use crate::chat::use_chat;
use crate::nav::{Screen, use_nav};
use crate::runs::labels::{self, StatusBadge};
use crate::ui::{
    Badge, Button, IconButton, PortalLink, ScreenLink, Show, Tone, UnopenedLink, WriteFailure, note, scroll,
    use_questions,
};
use crate::words::{Text, dotted, format};

#[component]
pub fn RunRow(rows: Rows, id: String, row: RwSignal<Row>, is_list: Memo<bool>) -> impl IntoView {
    let (chat, questions, element) = (use_chat(), use_questions(), NodeRef::<html::Tr>::new());
    let (started, unopened_link) = (row.read_untracked().run.started, RwSignal::new(None));
    let tick_label = move || Text::Select.with(&[&dotted(&[&title(&row.read().run), &format::time(started)])]);
    let url = Memo::new(move |_| row.with(|row| row.run.url.clone().filter(|_| !row.run.forgotten)));
    if rows.ends_visit(&id) {
        Effect::new(move |_| element.get().map(|element| scroll::focus_in_place(&element)));
    }
    let (is_open, was_opened_here) = (Memo::new(move |_| row.read().is_open), StoredValue::new(false));
    let toggle = move |_| {
        was_opened_here.set_value(true);
        rows.toggle_open(&row.into());
    };

    // With the kind of write and its target in the id, a question closes if either changes under it.
    let offer = Memo::new(move |_| {
        let offer = row.read().offer().filter(|_| chat.can_write())?;
        let id = format!("{offer:?}-{}", row.read().target().id);
        Some((offer, questions.is_open(&id), id))
    });
    let button = move || {
        // While its question is open it keeps its room, so that nothing moves under the pointer.
        let (offer, is_asking, id) = offer.get()?;
        let question = id.clone();
        let ask = move || {
            questions.ask(question.clone());
            rows.read_detail(&row.into());
        };
        Some(view! {
            <Button id class=if is_asking { "unseen" } else { "" } on_press=ask>
                {offer_texts(offer).0}
            </Button>
        })
    };
    let confirmation = move || {
        let (offer, ..) = offer.get().filter(|(_, is_asking, _)| *is_asking)?;
        Some(view! { <Question rows row offer /> })
    };
    let has_trouble = move || {
        let row = row.read();
        row.writing.failure.is_some()
            || (row.reading.failure.is_some() && !row.is_open)
            || unopened_link.read().is_some()
    };
    let can_tick = move || row.read().run.can_run_again() && is_list.get() && chat.can_write();
    let (nav, is_page) = (use_nav(), rows.setting == Setting::RunPage);
    let is_link = move || !is_page && chat.can_read();
    let open_page = move |event: ev::MouseEvent| {
        event.prevent_default();
        if is_link() && event.detail() < 2 {
            rows.note_visit(&row.read_untracked().run.id);
            nav.open(Screen::run(GetRunArgs::of(&row.read_untracked().run)));
        }
    };
    // Their links are drawn anew only if they change, or each poll would take the focus from them.
    let (follow_up, standing) =
        (Memo::new(move |_| row.with(follow_up)), Memo::new(move |_| standing(&row.read().run)));
    let expand_id = format!("expand-{id}");

    view! {
        <tr id=format!("run-{id}") class:open=is_open tabindex="-1" node_ref=element>
            <td class="state">{move || view! { <StatusBadge status=row.read().run.status.clone() /> }}</td>
            <td class="main">
                <a class="name" href=move || is_link().then_some("#") on:click=open_page>
                    {move || title(&row.read().run)}
                </a>
                {move || remarks(&row.read())}
                // The region is always there, or a screen reader would not notice its first news.
                <div aria-live="polite">
                    {move || follow_up.get().map(FollowUp::view)} {move || standing.get().map(FollowUp::view)}
                </div>
                <Show when=has_trouble>
                    <WriteFailure failure=Signal::derive(move || {
                        row.with(|row| row.writing.failure.clone().filter(|_| !row.may_have_sent))
                    }) />
                    <Show when=move || !is_open.get()>
                        <RowReadFailure rows row />
                    </Show>
                    {move || unopened_link.get().map(|url| view! { <UnopenedLink url /> })}
                </Show>
                {confirmation}
            </td>
            <td class="when">{format::time(started)}</td>
            <td class="number when">{move || format::duration(started, row.read().run.ended)}</td>
            <td class="tools">
                <div class="actions">
                    {button} <span class="icons">
                        <Show when=can_tick>
                            <input
                                type="checkbox"
                                aria-label=tick_label
                                prop:checked=move || row.read().is_ticked
                                on:change:target=move |event| rows.tick(&row.into(), event.target().checked())
                            />
                        </Show>
                        {move || url.get().map(|url| view! { <PortalLink url unopened=unopened_link /> })}
                        <Show when=move || !is_page && (chat.can_read() || row.read().detail.is_some())>
                            <IconButton
                                icon="expand"
                                label=Text::Details
                                attr:id=expand_id.clone()
                                attr:aria-expanded=move || is_open.get().to_string()
                                on:click=toggle
                            />
                        </Show>
                    </span>
                </div>
            </td>
        </tr>
        <Show when=move || is_open.get()>
            <DetailRow rows row reveal_below=was_opened_here.get_value().then_some(element) />
        </Show>
    }
}

fn title(run: &Run) -> String {
    run.subject.as_ref().unwrap_or(&run.flow).clone()
}

fn remarks(row: &Row) -> impl IntoView + use<> {
    let run = &row.run;
    let in_plan = run.in_plan.as_ref().map(|plan| if plan.held { Text::HeldInPlan } else { Text::WaitsInPlan });
    let remarks = [
        run.resubmit_of.as_ref().map(|_| Text::IsResubmission),
        (run.flow_off && run.can_run_again()).then_some(Text::FlowIsOff),
        run.flow_deleted.then_some(Text::FlowIsDeleted),
        in_plan.filter(|_| run.can_run_again()),
    ];
    view! {
        {run.subject.as_ref().map(|_| view! { <p class="flow">{run.flow.clone()}</p> })}
        {run.matched.as_ref().map(|field| note(format!("{}: {}", field.name, field.value)))}
        {run.error.clone().map(|error| view! { <p class="error">{error}</p> })}
        {note(dotted(&remarks.map(|remark| remark.map_or("", Text::get))))}
        {run
            .assignee
            .as_ref()
            .filter(|_| run.handled.is_none() && !run.recovered)
            .map(|name| note(Text::AssignedTo.with(&[name])))}
        {(run.forgotten && !run.flow_deleted).then(|| note(Text::OnlyInHistory.with(&[run.source.service()])))}
    }
}

/// What has become of a failure.
#[derive(Clone, PartialEq)]
enum FollowUp {
    Badge(Tone, Text),
    NewRun(Status, GetRunArgs),
    LaterRun(Text, GetRunArgs),
    Handled(Handled),
}

impl FollowUp {
    fn view(self) -> AnyView {
        let link = |label: String, run| view! { <ScreenLink class="link later" label screen=Screen::run(run) /> };
        match self {
            Self::Badge(tone, text) => view! { <Badge tone text=String::from(text) small=true /> }.into_any(),
            Self::NewRun(status, run) => {
                let label = format!("{}: {}", Text::NewRun.get(), labels::status_name(&status));
                let class = format!("badge small {}", labels::tone(&status).class());
                view! { <span class=class>{link(label, run)}</span> }.into_any()
            }
            Self::LaterRun(label, run) => link(label.into(), run).into_any(),
            Self::Handled(handled) => labels::handled(&handled),
        }
    }
}

/// Why a failure may need no resubmission.
fn standing(run: &Run) -> Option<FollowUp> {
    let later = [
        (&run.superseded_by, Text::Superseded),
        (&run.redelivered_as, Text::Redelivered),
        (&run.maybe_superseded_by, Text::MaybeSuperseded),
    ];
    let later = later.into_iter().find_map(|(id, label)| Some((id.clone()?, label))).filter(|_| !run.recovered);
    let later = later.map(|(run_id, label)| FollowUp::LaterRun(label, GetRunArgs { run_id, ..GetRunArgs::of(run) }));
    run.handled.clone().map(FollowUp::Handled).or(later)
}

/// The resubmission of a run, as far as it is known.
fn follow_up(row: &Row) -> Option<FollowUp> {
    let newest = row.newest();
    Some(match newest.resubmission.as_ref().map(|open| open.outcome) {
        _ if row.writing.is_busy => FollowUp::Badge(Tone::Busy, Text::Sending),
        _ if row.may_have_sent => FollowUp::Badge(Tone::Warning, Text::OutcomeUnclear),
        Some(Outcome::Unknown) => FollowUp::Badge(Tone::Warning, Text::OutcomeUnclear),
        Some(_) => FollowUp::Badge(Tone::Waiting, Text::AcceptedUnseen),
        None if newest.id != row.run.id => FollowUp::NewRun(newest.status.clone(), GetRunArgs::of(newest)),
        None if row.run.recovered => FollowUp::Badge(Tone::Good, Text::Recovered),
        None if newest.resubmitted_as.is_some() => FollowUp::Badge(Tone::Info, Text::Resubmitted),
        None => return None,
    })
}
