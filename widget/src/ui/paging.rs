//! The buttons for turning pages.

use leptos::prelude::*;

use super::button::Button;
use super::scroll;
use super::show::Show;
use crate::chat::use_chat;
use crate::nav::Pages;
use crate::words::Text;

/// Left out while there is only one page. `next` is the shown page's `nextCursor`.
#[component]
pub fn Paging(
    pages: RwSignal<Pages>,
    #[prop(into)] next: Signal<Option<String>>,
    /// For a list that is only a part of its screen.
    #[prop(optional)]
    keeps_position: bool,
) -> impl IntoView {
    let chat = use_chat();
    let (is_first, is_last) = (Memo::new(move |_| pages.read().is_first()), Memo::new(move |_| next.read().is_none()));
    let turn = move |to: Option<String>| {
        pages.update(|pages| match to {
            Some(next) => pages.forward(next),
            None => pages.back(),
        });
        if !keeps_position {
            scroll::to_top();
        }
    };
    view! {
        <Show when=move || !(is_first.get() && is_last.get()) && chat.can_read()>
            <div class="actions paging">
                <Button id="previous" class="quiet" inert=is_first on_press=move || turn(None)>
                    {Text::Previous}
                </Button>
                <Button id="more" class="quiet" inert=is_last on_press=move || turn(next.get())>
                    {Text::ShowMore}
                </Button>
            </div>
        </Show>
    }
}
