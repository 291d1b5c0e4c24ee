//! Links to the portal, which only the host can open.

use leptos::prelude::*;
use leptos::task::spawn_local;

use super::notice::{Notice, Tone};
use crate::chat::use_chat;
use crate::words::Text;

/// `unopened` gets the address if the host cannot open it.
#[component]
pub fn PortalLink(url: String, unopened: RwSignal<Option<String>>) -> impl IntoView {
    let chat = use_chat();
    let href = url.starts_with("https://").then(|| url.clone())?;
    let open = move |event: leptos::ev::MouseEvent| {
        event.prevent_default();
        let url = url.clone();
        spawn_local(async move { _ = unopened.try_set((!chat.open_link(&url).await).then_some(url)) });
    };
    let label = Text::OpenInPortal.get();
    Some(view! { <a class="icon portal" href=href aria-label=label title=label on:click=open></a> })
}

#[component]
pub fn UnopenedLink(url: String) -> impl IntoView {
    view! {
        <Notice tone=Tone::Info text=Text::LinkRefused>
            <p class="note address">{url}</p>
        </Notice>
    }
}
