//! Flowdesk's widget: every view of runs and orders, in one page.
//!
//! Each screen keeps its state as a plain type in one signal, changes it by calling tools (`mod.rs`)
//! and draws it (`view.rs`).

mod answer;
mod host;
mod launch;
mod orders;
mod page;
mod runs;
mod ui;

use leptos::prelude::*;
use mcp_app_bridge::{App, DisplayMode, Host};

use crate::ui::{focus, nav};

fn main() {
    // Mounting nothing starts Leptos's executor; a `Node` has no use for its server-side traits.
    mount_to_body(|| ());
    launch::wait();

    let screen = || {
        focus::preserve();
        nav::current().map(|screen| screen.view()).unwrap_or_default()
    };
    let mut drawn = screen.build();
    if let Some(body) = document().body() {
        drawn.mount(&body, None);
    }
    std::mem::forget(drawn);
    page::keys();
    page::tick_while_visible();

    let app = App {
        name: "Flowdesk",
        version: env!("CARGO_PKG_VERSION"),
        display_modes: &[DisplayMode::Inline, DisplayMode::Fullscreen],
    };
    Host::connect(app, launch::handle);
}
