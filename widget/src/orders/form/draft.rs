//! An order in the making. The draft's id is the key of the saved basket and the order's request id, so a reloaded
//! form finds the one or the other.

use flowdesk_shared::Order;
use flowdesk_shared::orders::{
    Line, MAX_COST_CENTERS, MAX_LINES, OrderAnswer, OrderForm, OrderFormArgs, OrderOfficeSupplies, PlaceOrder,
    PlaceOrderArgs, total_cents,
};
use leptos::prelude::*;
use mcp_app_bridge::Host;

use super::basket::{Basket, Step};
use crate::chat::{Chat, Failure, quoted};
use crate::nav::{FormState, Pages, Place};
use crate::orders::whole::whole_order;

pub type FormPlace = Place<OrderOfficeSupplies, FormState>;

#[derive(Clone, Copy)]
pub struct Draft {
    pub place: FormPlace,
    /// `None` until the first answer has filled it from the arguments.
    pub basket: RwSignal<Option<Basket>>,
    keys: StoredValue<Keys>,
}

/// Where the basket is saved.
#[derive(Clone)]
struct Keys {
    id: Option<String>,
    bookmark: Option<String>,
}

impl Keys {
    fn saved(&self) -> Option<Basket> {
        serde_json::from_value(Host.saved(self.id.as_ref()?)).ok()
    }

    fn save(&self, basket: Option<&Basket>) {
        let Some(id) = &self.id else { return };
        if let Some(bookmark) = &self.bookmark {
            Host.save(bookmark, basket.map(|_| id.as_str()).into());
        }
        Host.save(id, serde_json::to_value(basket).unwrap_or_default());
    }
}

impl Draft {
    pub fn open(place: FormPlace) -> Self {
        let FormState { draft_id, bookmark, repeats, .. } = place.state.get_untracked();
        let bookmarked = || serde_json::from_value(Host.saved(bookmark.as_ref()?)).ok();
        let keys = Keys { id: place.args.get_untracked().draft_id.or(draft_id).or_else(bookmarked), bookmark };
        let basket = keys.saved().or(repeats.map(Basket::repeating));
        Self { place, basket: RwSignal::new(basket), keys: StoredValue::new(keys) }
    }

    fn request_id(self) -> Option<String> {
        let later = self.basket.read_untracked().as_ref().and_then(|basket| basket.request_id.clone());
        later.or(self.keys.get_value().id)
    }

    /// Reads a page of the catalogue, and how the basket's prices, cost centre and order stand today.
    pub async fn read_form(self, chat: Chat, args: OrderFormArgs) -> Result<OrderForm, Failure> {
        let (mut args, mut chosen) =
            (OrderFormArgs { draft_id: self.request_id(), cost_center_limit: Some(MAX_COST_CENTERS), ..args }, None);
        if let Some(basket) = self.basket.get_untracked().filter(|basket| !basket.lacks(&args)) {
            args.items = Some(basket.items_to_price()).filter(|items| items.len() <= MAX_LINES);
            chosen = basket.cost_center.map(|center| center.id);
            (args.cost_center, args.note, args.deliver_to) = (chosen.clone(), None, None);
        }
        let mut form = chat.call::<OrderOfficeSupplies>(&args).await?;
        // The server would also take another cost centre whose name is this id.
        if chosen.is_some() && form.cost_center != chosen {
            form.unknown_cost_center = chosen;
        }
        if let Some(order) = form.order.as_mut().filter(|order| order.more_items > 0) {
            *order = whole_order(chat, order.number.clone()).await?;
        }
        Ok(form)
    }

    pub fn search(self, change: impl FnOnce(&mut OrderFormArgs)) {
        self.place.args.update(change);
        self.place.pages.set(Pages::default());
    }

    /// A replayed result may be days old, so it fills the basket but never corrects it.
    pub fn learn(self, form: &OrderForm, is_fresh: bool) {
        let id = self.keys.write_value().id.get_or_insert_with(|| form.draft_id.clone()).clone();
        let args = self.place.args.get_untracked();
        if args.draft_id.is_none() {
            self.place.state.update(|state| state.draft_id = Some(id));
        }
        match self.basket.get_untracked() {
            None => {
                // A call that came after the order had been placed asks for more.
                let is_edited = !is_fresh && form.order.is_some() && !form.items.is_empty();
                self.basket.set(Some(Basket { is_edited, ..Basket::filled_from(form, &args) }));
            }
            Some(basket) if basket.lacks(&args) => self.edit(|basket| basket.fill_in(form, &args)),
            Some(_) => {}
        }
    }

    pub fn reprice(self, form: &OrderForm) {
        self.basket.update(|basket| basket.iter_mut().for_each(|basket| basket.reprice(form)));
    }

    /// The order that the present request id has placed, if the form holds all of it.
    pub fn placed(self, form: &OrderForm) -> Option<Order> {
        let is_present = self.request_id().is_none_or(|id| id == form.draft_id);
        form.order.clone().filter(|order| is_present && order.more_items == 0)
    }

    /// Whether showing that order in the form's place would lose something that the person has entered.
    pub fn differs_from(self, order: &Order) -> bool {
        let differs = |basket: &Basket| basket.is_edited && !basket.is_placed_as(order);
        self.basket.read_untracked().as_ref().is_some_and(differs)
    }

    /// Makes these lines a further order. Its id follows from the earlier one, so it is the same after a reload.
    pub fn go_on_after(self, earlier: &Order, lines: Vec<Line>) {
        self.edit(|basket| {
            (basket.lines, basket.request_id) = (lines, Some(format!("after-{}", earlier.number)));
            basket.step = Step::Review;
            if !basket.can_go_on() {
                basket.step = Step::Quantities;
            }
        });
    }

    pub fn edit(self, change: impl FnOnce(&mut Basket)) {
        if let Some(basket) = &mut *self.basket.write() {
            change(basket);
            basket.is_edited = true;
        }
        self.keys.read_value().save(self.basket.read_untracked().as_ref());
    }

    /// For when its order has been shown.
    pub fn forget(self) {
        self.keys.read_value().save(None);
    }

    /// Gives `None` if the basket has been changed since, so that it is not the order.
    pub fn place_order(
        self,
        chat: Chat,
        basket: &Basket,
    ) -> impl Future<Output = Result<Option<OrderAnswer>, Failure>> + use<> {
        let (keys, sent) = (self.keys.get_value(), (basket.contents(), basket.request_id.clone()));
        let expected_total_cents = Some(total_cents(&basket.lines));
        let answer = chat.call::<PlaceOrder>(&PlaceOrderArgs {
            request_id: self.request_id(),
            expected_total_cents,
            expected_currency: Some(basket.currency.clone()),
            expected_cost_center_name: basket.cost_center.as_ref().map(|center| center.name.clone()),
            cost_center_is_id: true,
            ..basket.contents()
        });
        async move {
            let placed = answer.await?;
            tell_model_of(chat, &placed.order);

            let is_sent = |basket: Basket| (basket.contents(), basket.request_id) == sent;
            let on_screen = self.basket.try_get_untracked().flatten();
            // The form has been left, and its button must open a new one.
            if on_screen.is_none() && keys.saved().is_some_and(is_sent) {
                keys.save(None);
            }
            Ok(on_screen.is_some_and(is_sent).then_some(placed))
        }
    }
}

pub fn tell_model_of(chat: Chat, order: &Order) {
    let total = format!("{}.{:02} {}", order.total_cents / 100, order.total_cents % 100, order.currency);
    let [number, total, center] = [&order.number, &total, &order.cost_center].map(quoted);
    chat.tell_model(format!("The user placed order {number} for {total} on cost centre {center}."));
}
