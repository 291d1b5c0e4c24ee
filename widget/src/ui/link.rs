//! Links to another screen, and to the portal, which only the host can open.

use leptos::prelude::*;

use super::button::Button;
use super::notice::{Notice, Tone};
use crate::chat::use_chat;
use crate::nav::{Screen, use_nav};
use crate::words::Text;

#[component]
pub fn ScreenLink(
    #[prop(into)] label: String,
    screen: Screen,
    #[prop(default = "")] class: &'static str,
) -> impl IntoView {
    let (chat, nav) = (use_chat(), use_nav());
    view! {
        <Button class inert=Signal::derive(move || !chat.can_read()) on_press=move || nav.open(screen.clone())>
            {label}
        </Button>
    }
}

/// `unopened` gets the address if the host cannot open it.
#[component]
pub fn PortalLink(url: String, unopened: RwSignal<Option<String>>) -> impl IntoView {
    let chat = use_chat();
    let href = url.starts_with("https://").then(|| url.clone())?;
    let open = move |event: leptos::ev::MouseEvent| {
        event.prevent_default();
        // The first click was meant for what stood here before.
        if event.detail() > 1 {
            return;
        }
        chat.open_link(url.clone(), unopened);
    };
    let label = if href.starts_with("https://portal.azure.") { Text::OpenInAzure } else { Text::OpenInPortal }.get();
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
