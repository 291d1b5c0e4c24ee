//! The tools for office supplies.

use flowdesk_shared::orders::{
    CancelOrderArgs, DecideOrderArgs, ListOrdersArgs, OrderAnswer, OrderFormArgs, OrderStatusArgs, PlaceOrderArgs,
};

use super::Effect::{Destroys, Reads, Writes};
use super::{Call, Definition, Showing, tool};
use crate::error::Result;
use crate::mcp::answer::{Answer, refresh};
use crate::mcp::text;
use crate::text::clip;

pub fn all() -> Vec<Definition> {
    vec![
        tool(
            "order_office_supplies",
            "Order office supplies",
            Reads,
            form,
            "Opens the order form with the catalogue and the cost centres, optionally searched or filled in. Orders nothing: the user reviews and places the order in the form.",
        ),
        tool(
            "place_order",
            "Place an order",
            Writes,
            place,
            "Places a binding order at the catalogue's prices. Use it only where the form cannot be shown, after the user has confirmed articles, quantities, cost centre and total.",
        ),
        tool("order_status", "Show an order", Reads, status, "Shows one order with its status and approval trail."),
        tool(
            "list_orders",
            "List orders",
            Reads,
            list,
            "Shows the user's orders and those that wait for the user's approval, newest first.",
        ),
        tool(
            "decide_order",
            "Approve or reject an order",
            Writes,
            decide,
            "Approves or rejects a pending order. Only a person's click in the app may call it.",
        )
        .showing(Showing::WidgetOnly),
        tool(
            "cancel_order",
            "Cancel an order",
            Destroys,
            cancel,
            "Cancels one of the user's own pending or approved orders. Ask the user first.",
        ),
    ]
}

async fn form(call: Call, args: OrderFormArgs) -> Result<Answer> {
    let search = args.search.as_ref().map(|search| clip(search, 200));
    let form = call.orders.form(&call.caller, args).await?;
    let again = OrderFormArgs { draft_id: Some(form.draft_id.clone()), search, ..OrderFormArgs::default() };
    Ok(Answer::new(&form, text::orders::form(&form), refresh("order_office_supplies", &again)))
}

async fn place(call: Call, args: PlaceOrderArgs) -> Result<Answer> {
    call.orders.place(&call.caller, args).await.map(answer)
}

async fn status(call: Call, args: OrderStatusArgs) -> Result<Answer> {
    call.orders.status(&call.caller, args).await.map(answer)
}

async fn list(call: Call, args: ListOrdersArgs) -> Result<Answer> {
    let again = refresh("list_orders", &args);
    let list = call.orders.list(&call.caller, args).await?;
    Ok(Answer::new(&list, text::orders::list(&list), again))
}

async fn decide(call: Call, args: DecideOrderArgs) -> Result<Answer> {
    call.orders.decide(&call.caller, args).await.map(answer)
}

async fn cancel(call: Call, args: CancelOrderArgs) -> Result<Answer> {
    call.orders.cancel(&call.caller, args).await.map(answer)
}

fn answer(answer: OrderAnswer) -> Answer {
    let again = OrderStatusArgs { order_number: Some(answer.order.number.clone()), request_id: None };
    Answer::new(&answer, text::orders::one(&answer), refresh("order_status", &again))
}
