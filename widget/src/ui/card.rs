//! The frame of every screen: a header, one scrolling body, and a footer that is always in sight.

use gloo::utils::document;
use leptos::html;
use leptos::prelude::*;
use leptos::task::spawn_local;

use super::button::IconButton;
use super::notice::ReadFailure;
use super::scroll;
use super::show::Show;
use crate::chat::use_chat;
use crate::nav::use_nav;
use crate::requests::{Reading, use_refreshes};
use crate::words::Text;

/// Keeps a long list from stretching the chat, also where the host would allow it.
const MAX_HEIGHT: f64 = 660.0;

/// Its children are any filters, a [`Body`] and a `<footer>`.
#[component]
pub fn Card(
    #[prop(into)] title: Signal<Text>,
    #[prop(optional, into)] subtitle: Signal<String>,
    #[prop(optional)] reading: Option<Reading>,
    children: Children,
) -> impl IntoView {
    let (chat, nav) = (use_chat(), use_nav());
    let heading = NodeRef::<html::H1>::new();
    // While the person is elsewhere, such as in the chat's input, nothing is focused.
    if nav.has_moved() && document().has_focus() == Ok(true) {
        Effect::new(move |_| heading.get().map(|heading| heading.focus().ok()));
    }
    let limit = move || format!("{}px", chat.max_height().map_or(MAX_HEIGHT, |host| host.min(MAX_HEIGHT)) as u32);
    // Data that came from elsewhere is complete as it is, whatever became of looking for tools.
    let failure = move || reading.filter(|reading| chat.can_read() || !reading.has_data.get())?.failure.get();

    view! {
        <main class="card" tabindex="-1" style=("--limit", limit)>
            <header>
                {nav
                    .can_go_back()
                    .then(|| {
                        view! {
                            <IconButton
                                icon="return"
                                label=Text::Return
                                attr:id="return"
                                on:click=move |event| {
                                    if event.detail() < 2 {
                                        nav.back()
                                    }
                                }
                            />
                        }
                    })} <div class="titles">
                    <h1 tabindex="-1" node_ref=heading>
                        {move || title.get().get()}
                    </h1>
                    {move || parts(subtitle.get())}
                </div> {reading.map(|reading| view! { <HeaderButtons reading /> })}
            </header>
            <ReadFailure failure=Signal::derive(failure) />
            {children()}
        </main>
    }
}

/// A narrow card breaks the line between them, and not inside a date.
fn parts(subtitle: String) -> impl IntoView {
    let parts: Vec<_> = subtitle
        .split_inclusive('·')
        .map(|part| {
            view! {
                <span>{part.trim().to_owned()}</span>
                " "
            }
        })
        .collect();
    (!subtitle.is_empty()).then(|| view! { <p class="note">{parts}</p> })
}

#[component]
fn HeaderButtons(reading: Reading) -> impl IntoView {
    let (chat, refreshes) = (use_chat(), use_refreshes());
    let label = move || if chat.is_full_screen() { Text::ExitFullScreen } else { Text::FullScreen }.get();
    view! {
        <Show when=move || chat.can_read()>
            <IconButton
                icon="refresh"
                label=Text::Refresh
                attr:id="refresh"
                attr:aria-busy=move || reading.is_busy.get().then_some("true")
                on:click=move |_| refreshes.refresh()
            />
        </Show>
        <Show when=move || chat.is_full_screen() || (chat.offers_full_screen() && reading.has_data.get())>
            <button
                id="full-screen"
                class="icon full-screen"
                aria-label=label
                title=label
                on:click=move |_| spawn_local(chat.set_full_screen(!chat.is_full_screen()))
            ></button>
        </Show>
    }
}

/// The one region that scrolls. It shows a placeholder until there is data.
#[component]
pub fn Body(label: Text, reading: Reading, #[prop(optional)] children: Option<Children>) -> impl IntoView {
    let scroller = NodeRef::new();
    let on_scroll = scroll::remember_position(scroller, reading);
    view! {
        <div
            class="scroller"
            role="region"
            tabindex="0"
            aria-label=label.get()
            node_ref=scroller
            on:scroll=move |_| on_scroll()
        >
            <Show when=move || !reading.has_data.get() && (reading.is_busy.get() || reading.failure.read().is_none())>
                <Skeleton />
            </Show>
            {children.map(|children| children())}
        </div>
    }
}

#[component]
pub fn Section(heading: Text, children: Children) -> impl IntoView {
    view! {
        <section>
            <h2>{heading}</h2>
            {children()}
        </section>
    }
}

#[component]
pub fn Skeleton() -> impl IntoView {
    view! {
        <div class="skeleton" role="status">
            <span class="hidden">{Text::Loading}</span>
        </div>
    }
}
