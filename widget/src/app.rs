//! The root: connects to the host, and shows the top screen.

use leptos::prelude::*;
use mcp_app_bridge::{DisplayMode, Event, Host};

use crate::chat::Chat;
use crate::launch::{Launch, StartScreen};
use crate::nav::{Nav, Screen};
use crate::orders::{OrderFormScreen, OrderScreen, OrdersScreen};
use crate::requests::{Refreshes, Visibility};
use crate::runs::{
    ActivityScreen, CorrectionScreen, FlowScreen, HealthScreen, Marker, PlanScreen, RunScreen, RunsScreen,
};
use crate::ui::Questions;
use crate::words::Locale;

const APP: mcp_app_bridge::App = mcp_app_bridge::App {
    name: "Flowdesk",
    version: env!("CARGO_PKG_VERSION"),
    display_modes: &[DisplayMode::Inline, DisplayMode::Fullscreen],
};

#[component]
pub fn App() -> impl IntoView {
    let (chat, nav, visibility) = (Chat::new(), Nav::new(), Visibility::watch());
    let launch = Launch::new(chat, nav);
    provide_context(chat);
    provide_context(nav);
    provide_context(visibility);
    provide_context(launch);
    provide_context(Refreshes::default());
    Host::connect(APP, move |event| match event {
        Event::Context(context) => chat.set_context(context),
        Event::Teardown => visibility.end(),
        event => launch.handle(event),
    });

    // A screen that is left is disposed of with all that it has asked for, so a late answer reaches no other.
    // A new language draws the screen anew, so that no text has to watch it.
    view! {
        <For each=move || [(nav.arrivals(), chat.locale())] key=Clone::clone let((_, (tag, time_zone)))>
            <CurrentScreen locale=Locale::new(tag, time_zone) screen=nav.current() />
        </For>
    }
}

#[component]
fn CurrentScreen(locale: Locale, screen: Screen) -> impl IntoView {
    provide_context(locale);
    provide_context(Questions::new());
    provide_context(Marker::new());
    match screen {
        Screen::Start => view! { <StartScreen /> }.into_any(),
        Screen::Runs(visit) => view! { <RunsScreen place=visit.enter() /> }.into_any(),
        Screen::Run(visit) => view! { <RunScreen place=visit.enter() /> }.into_any(),
        Screen::Correction(visit) => view! { <CorrectionScreen place=visit.enter() /> }.into_any(),
        Screen::Flow(visit) => view! { <FlowScreen place=visit.enter() /> }.into_any(),
        Screen::Health(visit) => view! { <HealthScreen place=visit.enter() /> }.into_any(),
        Screen::Plan(visit) => view! { <PlanScreen place=visit.enter() /> }.into_any(),
        Screen::Activity(visit) => view! { <ActivityScreen place=visit.enter() /> }.into_any(),
        Screen::OrderForm(visit) => view! { <OrderFormScreen place=visit.enter() /> }.into_any(),
        Screen::Order(visit) => view! { <OrderScreen place=visit.enter() /> }.into_any(),
        Screen::Orders(visit) => view! { <OrdersScreen place=visit.enter() /> }.into_any(),
    }
}
