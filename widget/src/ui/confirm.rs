//! Confirming an action in place.

use gloo::events::{EventListener, EventListenerOptions};
use gloo::timers::callback::Timeout;
use gloo::utils::document;
use leptos::html;
use leptos::prelude::*;
use wasm_bindgen::JsCast;
use web_sys::{HtmlElement, KeyboardEvent};

use super::button::{Button, pass_focus_on};
use super::scroll;
use super::show::Show;
use crate::words::Text;

/// A screen's questions, of which one is open at a time. Each goes by the id of the button that opens it.
#[derive(Clone, Copy)]
pub struct Questions {
    open: RwSignal<Option<String>>,
    /// Wakes only the two questions that change, not one for each row.
    selector: StoredValue<Selector<Option<String>>>,
    /// A question that is only drawn again must not take the focus, or a key meant for elsewhere would confirm it.
    is_new: StoredValue<bool>,
}

pub fn use_questions() -> Questions {
    expect_context()
}

impl Questions {
    pub fn new() -> Self {
        let open = RwSignal::new(None);
        let selector = StoredValue::new(Selector::new(move || open.get()));
        let questions = Self { open, selector, is_new: StoredValue::new(false) };
        let options = EventListenerOptions::enable_prevent_default();
        StoredValue::new_local(EventListener::new_with_options(&document(), "keydown", options, move |event| {
            let event: &KeyboardEvent = event.unchecked_ref();
            match event.key().as_str() {
                "Escape" => questions.dismiss(),
                // A held key would press a button and then the Confirm that takes its place.
                "Enter" if event.repeat() => event.prevent_default(),
                _ => {}
            }
        }));
        questions
    }

    pub fn is_open(self, id: &str) -> bool {
        self.selector.read_value().selected(&Some(id.into()))
    }

    pub fn ask(self, id: String) {
        self.is_new.set_value(true);
        self.open.set(Some(id));
    }

    pub fn close(self) {
        self.open.set(None);
    }

    /// Closes the question, and gives the focus back to its button once that is drawn again.
    fn dismiss(self) {
        let Some(id) = self.open.write().take() else { return };
        let refocus = move || {
            if let Some(button) = document().get_element_by_id(&id) {
                button.unchecked_ref::<HtmlElement>().focus().ok();
            }
        };
        Timeout::new(0, refocus).forget();
    }
}

/// An open question. Its children stand between the text and the answers.
#[component]
pub fn Confirmation(
    #[prop(into)] question: Signal<String>,
    #[prop(into)] on_confirm: Callback<()>,
    /// While it cannot be confirmed yet.
    #[prop(optional)]
    inert: Signal<bool>,
    #[prop(optional)] children: Option<Children>,
) -> impl IntoView {
    let questions = use_questions();
    let (frame, button) = (NodeRef::<html::Div>::new(), NodeRef::<html::Button>::new());
    if std::mem::take(&mut *questions.is_new.write_value()) {
        Effect::new(move |_| button.get().map(|button| button.focus().ok()));
    }
    Effect::new(move |_| question.with(|_| frame.get().map(|frame| scroll::reveal(&frame, &frame))));
    let confirm = move || {
        button.get_untracked().inspect(|button| pass_focus_on(button));
        on_confirm.run(());
        questions.close();
    };
    // As in a form, which a frame's sandbox may forbid.
    let confirm_by_enter = move |event: KeyboardEvent| {
        let is_in_text = event_target::<HtmlElement>(&event).matches("input[type=text]") == Ok(true);
        if event.key() == "Enter" && is_in_text && !event.repeat() && !event.is_composing() && !inert.get_untracked() {
            event.prevent_default();
            frame.get_untracked().inspect(|frame| pass_focus_on(frame));
            confirm();
        }
    };
    view! {
        <div class="asking" node_ref=frame on:keydown=confirm_by_enter>
            <p id="question">{question}</p>
            {children.map(|children| children())}
            <div class="actions">
                <Button
                    id="confirm"
                    class="primary"
                    inert
                    node_ref=button
                    attr:aria-describedby="question"
                    on_press=confirm
                >
                    {Text::Confirm}
                </Button>
                <Button id="dismiss" on_press=move || questions.dismiss()>
                    {Text::NotNow}
                </Button>
            </div>
        </div>
    }
}

/// A button that gives way to its question, and acts once that is confirmed.
#[component]
pub fn Guarded(
    #[prop(into)] id: String,
    label: Text,
    question: Text,
    #[prop(into)] on_confirm: Callback<()>,
    #[prop(into)] inert: Signal<bool>,
    #[prop(default = "")] class: &'static str,
) -> impl IntoView {
    let (questions, id) = (use_questions(), StoredValue::new(id));
    let button = move || {
        view! {
            <Button id=id.get_value() class inert on_press=move || questions.ask(id.get_value())>
                {label}
            </Button>
        }
    };
    view! {
        <Show when=move || questions.is_open(&id.read_value()) fallback=button>
            <Confirmation question=String::from(question) on_confirm />
        </Show>
    }
}
