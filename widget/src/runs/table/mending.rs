//! What else an opened row offers: correcting a failure's data, or repeating a success.

use flowdesk_shared::runs::{Advice, GetRunArgs, RunDetail, Trigger};
use leptos::prelude::*;

use super::question::Question;
use super::rows::Rows;
use super::state::{Offer, Row};
use crate::chat::use_chat;
use crate::nav::{Screen, use_nav};
use crate::ui::{Button, Show, UnopenedLink, note, use_questions};
use crate::words::Text;

#[component]
pub fn Mending(rows: Rows, row: RwSignal<Row>, detail: Memo<RunDetail>) -> impl IntoView {
    let (chat, nav, questions) = (use_chat(), use_nav(), use_questions());
    let id = StoredValue::new(row.read_untracked().run.id.clone());
    let trigger = Memo::new(move |_| detail.read().trigger.clone().filter(|_| row.read().offer().is_some()));
    let is_correctable = move || trigger.read().as_ref().map(|trigger| trigger.correctable);
    let may_be_data = move || detail.read().cause.as_ref().is_some_and(|cause| cause.advice == Advice::FixFlow);
    let correct = move || {
        let step = trigger.get().map(|trigger| trigger.name);
        nav.open(Screen::correction(GetRunArgs { step, ..GetRunArgs::of(row.read().target()) }));
    };
    let repeat_id = move || format!("Repeat-{}", id.read_value());
    view! {
        <Show when=move || chat.can_write() && is_correctable() == Some(Some(true))>
            <div class="actions">
                <Button id=format!("correct-{}", id.read_value()) on_press=correct>
                    {Text::CorrectAndSend}
                </Button>
            </div>
        </Show>
        {move || trigger.get().filter(|it| it.correctable == Some(false) && may_be_data()).map(at_origin)}
        <Show when=move || chat.can_write() && row.read().can_be_repeated()>
            <Show
                when=move || !questions.is_open(&repeat_id())
                fallback=move || view! { <Question rows row offer=Offer::Repeat /> }
            >
                <div class="actions">
                    <Button id=repeat_id() on_press=move || questions.ask(repeat_id())>
                        {Text::RepeatRun}
                    </Button>
                </div>
            </Show>
        </Show>
    }
}

fn at_origin(Trigger { item_url, .. }: Trigger) -> AnyView {
    let (chat, unopened) = (use_chat(), RwSignal::new(None));
    let link = item_url.map(|url| {
        let open = move || chat.open_link(url.clone(), unopened);
        view! {
            <div class="actions">
                <Button on_press=open>{Text::OpenItem}</Button>
            </div>
        }
    });
    view! {
        {note(Text::MendAtOrigin.into())}
        {link}
        {move || unopened.get().map(|url| view! { <UnopenedLink url /> })}
    }
    .into_any()
}
