//! Placed orders: a list of them, or one.

mod view;

use std::rc::Rc;

use flowdesk_shared::Order;
use flowdesk_shared::orders::{
    CancelOrderArgs, DecideOrderArgs, Decision, Item, ListOrdersArgs, OrderAnswer, OrderFormArgs, OrderList,
    OrderScope, OrderStatusArgs,
};
use leptos::prelude::*;
use mcp_app_bridge::Json;

use super::form;
use crate::ui::Node;
use crate::ui::nav::{self, Screen};
use crate::ui::paging::Pages;
use crate::ui::progress::Request;
use crate::{answer, host};

#[derive(Default)]
struct State {
    /// Set where one order is shown; otherwise `args` selects a list.
    one: Option<OrderStatusArgs>,
    args: ListOrdersArgs,
    orders: Option<Vec<Order>>,
    /// When the orders were last read, in milliseconds.
    checked: Option<f64>,
    reading: Request,
    acting: Request,
    /// The numbers of the order that was last acted on, and of the one whose lines are shown.
    acted_on: String,
    opened: String,
    comment: String,
    pages: Pages,
}

#[derive(Clone, Copy)]
struct Orders(RwSignal<State>);

pub fn of_list(args: ListOrdersArgs, hint: Json) -> Rc<dyn Screen> {
    let orders = answer::decode(hint).ok().map(|list: OrderList| list.orders);
    Rc::new(Orders(RwSignal::new(State { args, orders, ..State::default() })))
}

pub fn of_order(args: OrderStatusArgs, hint: Json) -> Rc<dyn Screen> {
    single(args, answer::decode(hint).ok().map(|answer: OrderAnswer| answer.order))
}

pub fn of_placed(order: Order) -> Rc<dyn Screen> {
    single(by_number(&order.number), Some(order))
}

fn single(args: OrderStatusArgs, order: Option<Order>) -> Rc<dyn Screen> {
    Rc::new(Orders(RwSignal::new(State {
        one: Some(args),
        orders: order.map(|order| vec![order]),
        ..State::default()
    })))
}

fn by_number(number: &str) -> OrderStatusArgs {
    OrderStatusArgs { order_number: Some(number.into()), request_id: None }
}

impl Screen for Orders {
    fn view(&self) -> Node {
        view::orders(*self, &self.0.read())
    }

    fn refresh(&self) {
        let (screen, mut state) = (*self, self.0.write());
        let turn = state.reading.begin();
        let done = move |answer: Result<OrderList, String>| {
            let mut state = screen.0.write();
            if let Some(list) = state.reading.finish(turn, answer) {
                (state.orders, state.pages.next, state.checked) =
                    (Some(list.orders), list.next_cursor, Some(js_sys::Date::now()));
            }
        };
        let as_list = |answer: OrderAnswer| OrderList { orders: vec![answer.order], next_cursor: None };
        match &state.one {
            Some(args) => host::call("order_status", args, move |answer| done(answer.map(as_list))),
            None => {
                host::call("list_orders", &ListOrdersArgs { cursor: state.pages.cursor(), ..state.args.clone() }, done)
            }
        }
    }
}

impl Orders {
    fn choose_scope(self, scope: Option<OrderScope>) {
        let mut state = self.0.write();
        (state.args.scope, state.orders, state.pages) = (scope, None, Pages::default());
        drop(state);
        self.refresh();
    }

    fn turn(self, forward: bool) {
        self.0.write().pages.turn(forward);
        self.refresh();
    }

    /// A list holds only the first lines of a long order, so opening one reads the rest.
    fn toggle(self, number: &str) {
        let mut state = self.0.write();
        state.opened = if state.opened == number { String::new() } else { number.into() };
        let is_cut = state.orders.iter().flatten().any(|order| order.number == state.opened && order.more_items > 0);
        drop(state);
        if is_cut {
            host::call("order_status", &by_number(number), self.begin(number, ""));
        }
    }

    fn decide(self, number: &str, decision: Decision) {
        let comment = Some(std::mem::take(&mut self.0.write().comment)).filter(|comment| !comment.is_empty());
        let news =
            if decision == Decision::Approve { "The user approved order {}." } else { "The user rejected order {}." };
        host::call(
            "decide_order",
            &DecideOrderArgs { order_number: number.into(), decision, comment },
            self.begin(number, news),
        );
    }

    fn cancel(self, number: &str) {
        host::call(
            "cancel_order",
            &CancelOrderArgs { order_number: number.into() },
            self.begin(number, "The user cancelled order {}."),
        );
    }

    /// Gives the function that shows the answer, and tells the model any `news`.
    fn begin(self, number: &str, news: &'static str) -> impl FnOnce(Result<OrderAnswer, String>) + use<> {
        let mut state = self.0.write();
        (state.acted_on, state.acting.error) = (number.into(), None);
        let turn = state.acting.begin();
        move |answer| {
            // After an error, reading shows who was quicker.
            let Some(OrderAnswer { order, .. }) = self.0.write().acting.finish(turn, answer) else {
                return self.refresh();
            };
            if !news.is_empty() {
                host::tell_model(news, &[&order.number]);
            }
            let mut state = self.0.write();
            state.reading.abandon();
            if let Some(shown) = state.orders.iter_mut().flatten().find(|shown| shown.number == order.number) {
                *shown = order;
            }
        }
    }

    fn order_again(self, number: &str) {
        let report = self.begin(number, "");
        host::call("order_status", &by_number(number), move |answer: Result<OrderAnswer, _>| {
            let args = answer.as_ref().ok().map(|OrderAnswer { order, .. }| OrderFormArgs {
                items: Some(order.items.iter().map(|line| Item { sku: line.sku.clone(), qty: line.qty }).collect()),
                cost_center: Some(order.cost_center.clone()),
                ..OrderFormArgs::default()
            });
            report(answer);
            args.into_iter().for_each(|args| nav::open(form::open(args, Json::Null)));
        });
    }
}
