//! An order in the making. The draft's id is the key of the saved basket and the order's request id, so a reloaded
//! form finds the one or the other.

use flowdesk_shared::orders::{
    MAX_LINES, OrderAnswer, OrderForm, OrderFormArgs, OrderOfficeSupplies, PlaceOrder, PlaceOrderArgs, total_cents,
};
use leptos::prelude::*;
use mcp_app_bridge::{Host, Json};

use super::basket::Basket;
use crate::chat::{Chat, Failure, quoted};
use crate::nav::{FormState, Pages, Place};

pub type FormPlace = Place<OrderOfficeSupplies, FormState>;

#[derive(Clone, Copy)]
pub struct Draft {
    pub place: FormPlace,
    /// `None` until the first answer has filled it from the arguments.
    pub basket: RwSignal<Option<Basket>>,
    id: StoredValue<Option<String>>,
}

impl Draft {
    pub fn open(place: FormPlace) -> Self {
        let bookmarked = || Host.saved(place.state.read_untracked().bookmark.as_ref()?).read().ok();
        let id = place.args.get_untracked().draft_id.or_else(bookmarked);
        let saved = id.as_ref().and_then(|id| Host.saved(id).read().ok());
        Self { place, basket: RwSignal::new(saved), id: StoredValue::new(id) }
    }

    /// The call that gives a page of the catalogue, and today's prices for the basket.
    pub fn form_args(self, args: OrderFormArgs) -> OrderFormArgs {
        let items = match &*self.basket.read_untracked() {
            Some(basket) => Some(basket.items()).filter(|items| items.len() <= MAX_LINES),
            None => args.items,
        };
        OrderFormArgs { items, draft_id: self.id.get_value(), ..args }
    }

    pub fn search(self, change: impl FnOnce(&mut OrderFormArgs)) {
        self.place.args.update(change);
        self.place.pages.set(Pages::default());
    }

    pub fn learn(self, form: &OrderForm) {
        self.id.set_value(Some(form.draft_id.clone()));
        self.basket.update(|basket| basket.get_or_insert_with(|| Basket::filled_from(form)).reprice(form));
    }

    pub fn edit(self, change: impl FnOnce(&mut Basket)) {
        if let Some(basket) = &mut *self.basket.write() {
            change(basket);
        }
        self.save(Json::of(&*self.basket.read_untracked()).unwrap_or_default());
    }

    /// For when its order has been shown.
    pub fn forget(self) {
        self.save(Json::Null);
    }

    fn save(self, basket: Json) {
        let Some(id) = self.id.get_value() else { return };
        if let Some(bookmark) = &self.place.state.read_untracked().bookmark {
            Host.save(bookmark, (basket != Json::Null).then_some(id.as_str()).into());
        }
        Host.save(&id, basket);
    }

    pub fn place_order(
        self,
        chat: Chat,
        basket: &Basket,
    ) -> impl Future<Output = Result<OrderAnswer, Failure>> + use<> {
        let answer = chat.call::<PlaceOrder>(&PlaceOrderArgs {
            items: basket.items(),
            cost_center: basket.cost_center.as_ref().map(|center| center.id.clone()).unwrap_or_default(),
            request_id: self.id.get_value(),
            expected_total_cents: Some(total_cents(&basket.lines)),
        });
        async move {
            let placed = answer.await?;
            let order = &placed.order;
            let total = format!("{}.{:02} {}", order.total_cents / 100, order.total_cents % 100, order.currency);
            let [number, total, center] = [&order.number, &total, &order.cost_center].map(quoted);
            chat.tell_model(format!("The user placed order {number} for {total} on cost centre {center}."));
            Ok(placed)
        }
    }
}
