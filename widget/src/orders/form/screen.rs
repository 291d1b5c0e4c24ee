//! The form's frame: reading it, placing its order, and what is shown if that has been placed already.

use flowdesk_shared::Order;
use flowdesk_shared::orders::{OrderAnswer, OrderForm, OrderFormArgs};
use leptos::prelude::*;

use super::basket::Basket;
use super::draft::{Draft, FormPlace, tell_model_of};
use super::overtaken::Overtaken;
use super::steps::Steps;
use crate::chat::use_chat;
use crate::nav::{Screen, use_nav};
use crate::requests::{use_reading, use_repeatable_writing};
use crate::ui::{Body, Card, Show, when_some};
use crate::words::Text;

#[component]
pub fn OrderFormScreen(place: FormPlace) -> impl IntoView {
    let (chat, nav, draft) = (use_chat(), use_nav(), Draft::open(place));
    let query = move || OrderFormArgs { cursor: place.pages.read().cursor(), ..place.args.get() };
    let reading = use_reading(place.data, query, move |args| draft.read_form(chat, args));
    let show_order = move |placed| {
        draft.forget();
        nav.replace(Screen::placed_order(placed));
    };
    // An order that this form has placed, but that is not what the basket holds now.
    let earlier = RwSignal::new(None::<Order>);
    let on_form = move |form: &OrderForm, is_fresh| {
        let is_opened_as_new = place.state.with_untracked(|state| state.is_new && state.draft_id.is_none());
        draft.learn(form, is_fresh);
        let placed = draft.placed(form);
        // The answer to placing it may have been lost, and with it the note to the model.
        if let Some(order) = placed.as_ref().filter(|_| is_fresh && earlier.read_untracked().is_none()) {
            tell_model_of(chat, order);
        }
        match placed {
            Some(order) if !draft.differs_from(&order) && is_opened_as_new => {
                draft.forget();
                return nav.replace(Screen::new_order(&chat.answer_id()));
            }
            Some(order) if !draft.differs_from(&order) => {
                return show_order(OrderAnswer { duplicate: true, ..order.into() });
            }
            placed => earlier.set(placed),
        }
        if is_fresh {
            draft.reprice(form);
        }
    };
    let on_data =
        move |form: &Option<_>, before: Option<&_>, _| form.iter().for_each(|form| on_form(form, before.is_some()));
    Effect::watch(move || place.data.get(), on_data, true);
    // After an error, reading finds the new prices, or the order if only its answer was lost.
    let placing = use_repeatable_writing(
        move |basket: &Basket| draft.place_order(chat, basket),
        move |placed| placed.flatten().map_or_else(|| reading.read_again(), show_order),
    );
    let go_on = move |order: Order, lines| {
        draft.go_on_after(&order, lines);
        placing.failure.set(None);
        earlier.set(None);
        reading.read_again();
    };
    let keep = move |order: Order| show_order(order.into());

    let is_sample = move || place.data.read().as_ref().is_some_and(|form| form.sample);
    let both = Signal::derive(move || place.data.get().zip(draft.basket.get()));
    let earlier = Memo::new(move |_| earlier.get());
    let content = move |both: Memo<(OrderForm, Basket)>| {
        let (form, basket) = (Memo::new(move |_| both.read().0.clone()), Memo::new(move |_| both.read().1.clone()));
        move || match earlier.get() {
            Some(order) => view! { <Overtaken order basket reading go_on keep /> }.into_any(),
            None => view! { <Steps draft form basket reading placing /> }.into_any(),
        }
    };
    view! {
        <Card
            title=Text::OrderSupplies
            subtitle=Signal::derive(move || if is_sample() { Text::SampleCatalog.into() } else { String::new() })
            reading
            class:form=true
        >
            <Show when=move || draft.basket.read().is_none() || !reading.has_data.get()>
                <Body label=Text::OrderSupplies reading />
            </Show>
            {when_some(both, content)}
        </Card>
    }
}
