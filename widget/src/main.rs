//! Flowdesk's widget: every screen of runs and orders, in one page.

mod app;
mod chat;
mod launch;
mod nav;
mod orders;
mod requests;
mod runs;
mod ui;
mod words;

fn main() {
    leptos::mount::mount_to_body(app::App);
}
