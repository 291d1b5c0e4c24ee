//! The tools for office supplies.

use std::sync::Arc;

use flowdesk_shared::orders::{
    CancelOrder, CancelOrderArgs, DecideOrder, DecideOrderArgs, GetOrderStatus, ListOrders, ListOrdersArgs,
    OrderAnswer, OrderFormArgs, OrderOfficeSupplies, OrderStatusArgs, PlaceOrder, PlaceOrderArgs, UpdateOrder,
    UpdateOrderArgs,
};
use mcp_app_server::Showing;

use super::Orders;
use super::text;
use crate::platform::identity::Caller;
use crate::platform::tool::{Answer, Answered, Refresh, Serve, Tools};
use crate::support::text::clip;

pub fn add_tools(tools: &mut impl Tools<Arc<Orders>>) {
    tools
        .add::<OrderOfficeSupplies>()
        .add::<PlaceOrder>()
        .add::<GetOrderStatus>()
        .add::<ListOrders>()
        .add::<DecideOrder>()
        .add::<UpdateOrder>()
        .add::<CancelOrder>();
}

impl Serve<Arc<Orders>> for OrderOfficeSupplies {
    const TITLE: &str = "Order office supplies";
    const DESCRIPTION: &str = "Orders nothing: it opens the order form, optionally searched or filled in, where \
        the user reviews and places the order. Never say that something was ordered after this call. Also searches \
        the catalogue and the cost centres.";

    async fn answer(orders: &Arc<Orders>, caller: Caller, args: OrderFormArgs) -> Answered<Self> {
        let search = args.search.as_ref().map(|search| clip(search, 200));
        let form = orders.form(&caller, args).await?;
        let again = OrderFormArgs { draft_id: Some(form.draft_id.clone()), search, ..OrderFormArgs::default() };
        Ok(Answer::new(Refresh::with::<Self>(&again), form, text::form))
    }
}

impl Serve<Arc<Orders>> for PlaceOrder {
    const TITLE: &str = "Place an order";
    const DESCRIPTION: &str = "Places a binding order at the catalogue's prices. Use it only where the form cannot \
        be shown, after the user has confirmed articles, quantities, cost centre and total.";

    async fn answer(orders: &Arc<Orders>, caller: Caller, args: PlaceOrderArgs) -> Answered<Self> {
        orders.place(&caller, args).await.map(showing)
    }
}

impl Serve<Arc<Orders>> for GetOrderStatus {
    const TITLE: &str = "Show an order";
    const DESCRIPTION: &str = "Shows one order with its status and approval trail.";

    async fn answer(orders: &Arc<Orders>, caller: Caller, args: OrderStatusArgs) -> Answered<Self> {
        orders.status(&caller, args).await.map(showing)
    }
}

impl Serve<Arc<Orders>> for ListOrders {
    const TITLE: &str = "List orders";
    const DESCRIPTION: &str = "Shows the user's orders and those of the cost centres that the user approves, newest \
        first, with totals. With costCenter and since it tells what a cost centre has spent.";

    async fn answer(orders: &Arc<Orders>, caller: Caller, args: ListOrdersArgs) -> Answered<Self> {
        let refresh = Refresh::with::<Self>(&args);
        Ok(Answer::new(refresh, orders.list(&caller, args).await?, text::list))
    }
}

impl Serve<Arc<Orders>> for DecideOrder {
    const TITLE: &str = "Approve or reject an order";
    const DESCRIPTION: &str = "Approves or rejects a pending order. Only a person's click in the app may call it.";
    const SHOWING: Showing = Showing::ViewOnly;

    async fn answer(orders: &Arc<Orders>, caller: Caller, args: DecideOrderArgs) -> Answered<Self> {
        orders.decide(&caller, args).await.map(showing)
    }
}

impl Serve<Arc<Orders>> for UpdateOrder {
    const TITLE: &str = "Mark an order as ordered or delivered";
    const DESCRIPTION: &str = "Records that an approved order has gone to the supplier or has arrived, when the user \
        says so. It cannot be undone.";

    async fn answer(orders: &Arc<Orders>, caller: Caller, args: UpdateOrderArgs) -> Answered<Self> {
        orders.update(&caller, args).await.map(showing)
    }
}

impl Serve<Arc<Orders>> for CancelOrder {
    const TITLE: &str = "Cancel an order";
    const DESCRIPTION: &str = "Cancels one of the user's own pending or approved orders. Ask the user first.";

    async fn answer(orders: &Arc<Orders>, caller: Caller, args: CancelOrderArgs) -> Answered<Self> {
        orders.cancel(&caller, args).await.map(showing)
    }
}

fn showing(answer: OrderAnswer) -> Answer<OrderAnswer> {
    let status = OrderStatusArgs::of(&answer.order.number);
    Answer::new(Refresh::with::<GetOrderStatus>(&status), answer, text::one)
}
