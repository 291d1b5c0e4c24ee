//! Shown while the first result is awaited, and when it leads to no other screen.

use leptos::prelude::*;
use serde_json::json;

use super::first_call::{Launch, Outcome};
use super::route::Route;
use crate::chat::use_chat;
use crate::nav::use_nav;
use crate::ui::{Button, Card, FailureNotice, Notice, Show, Skeleton, Tone};
use crate::words::Text;

const CHOICES: [(Text, Route); 5] = [
    (Text::FlowRuns, Route::Runs),
    (Text::FlowHealth, Route::Health),
    (Text::Activity, Route::Activity),
    (Text::OrderSupplies, Route::OrderForm),
    (Text::Orders, Route::Orders),
];

#[component]
pub fn StartScreen() -> impl IntoView {
    let (chat, nav, launch) = (use_chat(), use_nav(), expect_context::<Launch>());
    let say = |text: String| view! { <Notice tone=Tone::Info text /> }.into_any();
    let outcome = move || match launch.outcome.get() {
        Outcome::Awaited | Outcome::Shown => view! { <Skeleton /> }.into_any(),
        Outcome::Lost => say(Text::NoResult.into()),
        Outcome::Cancelled => say(Text::CallCancelled.into()),
        Outcome::Text(text) => say(text),
        Outcome::Failed(failure) => view! { <FailureNotice failure /> }.into_any(),
    };
    let choice = move |(label, route): (Text, Route)| {
        view! { <Button on_press=move || nav.open(route.screen(&json!({})))>{label}</Button> }
    };

    view! {
        <Card title=Text::Flowdesk>
            <div class="scroller">{outcome}</div>
            <Show when=move || launch.outcome.get() != Outcome::Awaited && chat.may_have_tools()>
                <footer>
                    <Show when=move || launch.likely_screen().is_some()>
                        <Button
                            class="primary"
                            on_press=move || launch.likely_screen().into_iter().for_each(|screen| nav.open(screen))
                        >
                            {Text::ShowCurrentState}
                        </Button>
                    </Show>
                    {CHOICES.map(choice)}
                </footer>
            </Show>
        </Card>
    }
}
