//! The order form. Its draft id is the key of the saved basket and the order's request id, so a
//! reloaded form finds the one or the other.

mod basket;
mod view;

use std::rc::Rc;
use std::time::Duration;

use flowdesk_shared::orders::{Article, MAX_LINES, OrderAnswer, OrderForm, OrderFormArgs, PlaceOrderArgs, total_cents};
use leptos::prelude::*;
use mcp_app_bridge::{Host, Json};

use self::basket::{Basket, Step};
use super::list;
use crate::ui::nav::{self, Screen};
use crate::ui::paging::Pages;
use crate::ui::progress::Request;
use crate::ui::{Node, focus, format};
use crate::{answer, host};

const TYPING_PAUSE: Duration = Duration::from_millis(250);

#[derive(Default)]
struct State {
    args: OrderFormArgs,
    /// The key under which the draft id is saved, if the form was opened without one.
    bookmark: Option<String>,
    form: Option<OrderForm>,
    basket: Basket,
    /// The basket is the user's now, and no longer to be filled from the arguments.
    is_filled: bool,
    /// What is in the basket but not on the catalogue's page, as of that page's arrival.
    off_page: Vec<Article>,
    reading: Request,
    placing: Request,
    pages: Pages,
    keystrokes: u32,
}

#[derive(Clone, Copy)]
struct Form(RwSignal<State>);

/// A form that no tool result names is found again by its arguments, until its order has been shown.
pub fn open(mut args: OrderFormArgs, hint: Json) -> Rc<dyn Screen> {
    let bookmark = args.draft_id.is_none().then(|| Json::encode(&args).unwrap_or_default().stringify());
    if let Some(bookmark) = &bookmark {
        args.draft_id = Host.saved(bookmark).as_str().map(Into::into);
    }
    let saved = args.draft_id.as_ref().and_then(|id| Host.saved(id).decode::<Basket>().ok());
    let mut state =
        State { args, bookmark, is_filled: saved.is_some(), basket: saved.unwrap_or_default(), ..State::default() };
    if let Ok(form) = answer::decode(hint) {
        state.show(form);
    }
    Rc::new(Form(RwSignal::new(state)))
}

pub fn blank() -> Rc<dyn Screen> {
    open(OrderFormArgs::default(), Json::Null)
}

impl State {
    fn show(&mut self, form: OrderForm) {
        if !std::mem::replace(&mut self.is_filled, true) {
            self.basket.lines.clone_from(&form.items);
        }
        self.basket.reprice(&form);
        if self.basket.cost_center.is_none() {
            let named = form.cost_centers.iter().find(|center| form.cost_center.as_ref() == Some(&center.id));
            self.basket.cost_center = named.or(form.cost_centers.first()).cloned();
        }
        self.off_page.clear();
        for line in self.basket.lines.iter().filter(|_| self.args.search.is_none() && self.pages.number() == 0) {
            if !form.catalog.iter().any(|article| article.sku == line.sku) {
                self.off_page.push(Article {
                    sku: line.sku.clone(),
                    name: line.name.clone(),
                    price_cents: line.price_cents,
                });
            }
        }
        (self.args.draft_id, self.pages.next) = (Some(form.draft_id.clone()), form.next_cursor.clone());
        self.form = Some(form);
    }

    fn draft_id(&self) -> &str {
        self.args.draft_id.as_deref().unwrap_or_default()
    }
}

impl Screen for Form {
    fn view(&self) -> Node {
        view::form(*self, &self.0.read())
    }

    fn refresh(&self) {
        let (screen, mut state) = (*self, self.0.write());
        let turn = state.reading.begin();
        let mut args = OrderFormArgs { cursor: state.pages.cursor(), ..state.args.clone() };
        if state.is_filled {
            args.items = Some(state.basket.items()).filter(|items| items.len() <= MAX_LINES);
        }
        host::call("order_office_supplies", &args, move |answer: Result<OrderForm, _>| {
            let Some(mut form) = screen.0.write().reading.finish(turn, answer) else { return };
            match form.order.take() {
                Some(order) => screen.hand_over(OrderAnswer { order, duplicate: true }),
                None => screen.0.write().show(form),
            }
        });
    }
}

impl Form {
    fn edit(self, change: impl FnOnce(&mut Basket)) {
        change(&mut self.0.write().basket);
        let basket = Json::encode(&self.0.read().basket).unwrap_or_default();
        self.save(basket);
    }

    /// Null forgets the draft.
    fn save(self, basket: Json) {
        let state = self.0.read();
        let (draft_id, bookmark) = (state.draft_id().to_owned(), state.bookmark.clone());
        drop(state);
        if let Some(bookmark) = bookmark {
            Host.save(&bookmark, if basket.is_null() { Json::Null } else { draft_id.as_str().into() });
        }
        Host.save(&draft_id, basket);
    }

    fn go_to(self, step: Step) {
        self.0.write().placing.error = None;
        self.edit(|basket| basket.step = step);
        focus::request(view::STEP);
    }

    fn choose_cost_center(self, id: &str) {
        let chosen =
            self.0.read().form.iter().flat_map(|form| &form.cost_centers).find(|center| center.id == id).cloned();
        if chosen.is_some() {
            self.edit(|basket| basket.cost_center = chosen);
        }
    }

    /// Asks the server once the user pauses.
    fn search(self, field: fn(&mut OrderFormArgs) -> &mut Option<String>, words: &str) {
        let mut state = self.0.write();
        *field(&mut state.args) = Some(words.into()).filter(|_| !words.is_empty());
        state.pages = Pages::default();
        state.keystrokes += 1;
        let keystroke = state.keystrokes;
        let ask = move || {
            if self.0.read().keystrokes == keystroke {
                self.refresh();
            }
        };
        set_timeout(ask, TYPING_PAUSE);
    }

    fn turn(self, forward: bool) {
        self.0.write().pages.turn(forward);
        self.refresh();
    }

    fn place(self) {
        let mut state = self.0.write();
        let args = PlaceOrderArgs {
            items: state.basket.items(),
            cost_center: state.basket.cost_center.as_ref().map(|center| center.id.clone()).unwrap_or_default(),
            request_id: state.args.draft_id.clone(),
            expected_total_cents: Some(total_cents(&state.basket.lines)),
        };
        let turn = state.placing.begin();
        host::call("place_order", &args, move |answer: Result<OrderAnswer, _>| {
            // After an error, reading finds the new prices, or the order if only its answer was lost.
            let Some(placed) = self.0.write().placing.finish(turn, answer) else { return self.refresh() };
            let total = format::money(placed.order.total_cents, &placed.order.currency);
            host::tell_model(
                "The user placed order {} for {} on cost centre {}.",
                &[&placed.order.number, &total, &placed.order.cost_center],
            );
            self.hand_over(placed);
        });
    }

    fn hand_over(self, placed: OrderAnswer) {
        let mut state = self.0.write();
        state.reading.abandon();
        state.placing.abandon();
        drop(state);
        self.save(Json::Null);
        nav::replace(list::of_placed(placed.order));
    }
}
