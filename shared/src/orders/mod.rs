//! The catalogue, orders and their approval.

mod list;

use mcp_app_tool::tool;
use serde::{Deserialize, Serialize};

pub use self::list::{FormerCostCenter, ListOrdersArgs, OrderList, OrderScope, OrderTotals, Sums};
use crate::{Timestamp, is_default};

tool!(OrderOfficeSupplies = "order_office_supplies", Reads, OrderFormArgs => OrderForm);
tool!(PlaceOrder = "place_order", Writes, PlaceOrderArgs => OrderAnswer);
tool!(GetOrderStatus = "order_status", Reads, OrderStatusArgs => OrderAnswer);
tool!(ListOrders = "list_orders", Reads, ListOrdersArgs => OrderList);
tool!(DecideOrder = "decide_order", Writes, DecideOrderArgs => OrderAnswer);
tool!(UpdateOrder = "update_order", Writes, UpdateOrderArgs => OrderAnswer);
tool!(CancelOrder = "cancel_order", Destroys, CancelOrderArgs => OrderAnswer);

pub const MAX_LINES: usize = 200;
pub const MAX_COST_CENTERS: u32 = 500;
pub const MAX_QUANTITY: u32 = 10_000;
pub const MAX_NOTE_CHARS: usize = 500;
pub const MAX_DELIVER_TO_CHARS: usize = 200;
/// Keeps the largest order's total exact as a JavaScript number.
pub const MAX_PRICE_CENTS: i64 = 1_000_000_000;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
pub struct Article {
    pub sku: String,
    pub name: String,
    pub price_cents: i64,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
pub struct CostCenter {
    pub id: String,
    pub name: String,
    /// From this total up, the caller's order would wait with nobody to decide it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub undecidable_from_cents: Option<i64>,
    /// The budget less what has been spent in its period. An order above it waits for approval.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub budget_left_cents: Option<i64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub budget_period: Option<BudgetPeriod>,
}

impl CostCenter {
    pub fn new(id: String, name: String) -> Self {
        Self { id, name, ..Self::default() }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
pub enum BudgetPeriod {
    Month,
    Quarter,
    Year,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
pub struct Item {
    /// Article number from the catalogue.
    pub sku: String,
    /// Whole number from 1 to 10000.
    pub qty: u32,
}

/// An item with the name and the unit price that it had when it was ordered.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
pub struct Line {
    pub sku: String,
    pub name: String,
    pub qty: u32,
    pub price_cents: i64,
}

impl Line {
    pub fn article(&self) -> Article {
        Article { sku: self.sku.clone(), name: self.name.clone(), price_cents: self.price_cents }
    }

    pub fn total_cents(&self) -> i64 {
        self.price_cents.saturating_mul(self.qty.into())
    }
}

pub fn total_cents(lines: &[Line]) -> i64 {
    lines.iter().map(Line::total_cents).fold(0, i64::saturating_add)
}

pub fn is_valid_quantity(qty: u32) -> bool {
    (1..=MAX_QUANTITY).contains(&qty)
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
pub struct OrderFormArgs {
    /// Words to find in article names and numbers.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub search: Option<String>,
    /// nextCursor of the previous page of articles.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cursor: Option<String>,
    /// Articles to put in the basket.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub items: Option<Vec<Item>>,
    /// Cost centre to preselect: its id or name.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cost_center: Option<String>,
    /// Words to find in cost centres, when there are too many to list.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cost_center_search: Option<String>,
    /// Cost centres to list, 1 to 500. Default: 25.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cost_center_limit: Option<u32>,
    /// A note for purchasing to fill in.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub note: Option<String>,
    /// A delivery place to fill in.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub deliver_to: Option<String>,
    /// Continues an earlier form. Leave it out for a new order.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub draft_id: Option<String>,
}

/// The result of `order_office_supplies`.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
pub struct OrderForm {
    /// The `requestId` for placing this order.
    pub draft_id: String,
    pub catalog: Vec<Article>,
    pub cost_centers: Vec<CostCenter>,
    pub currency: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub next_cursor: Option<String>,
    /// Nothing has all the words of `search`, so only these were looked for.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub searched_for: Option<String>,
    /// More cost centres match than are listed.
    #[serde(default, skip_serializing_if = "is_default")]
    pub more_cost_centers: bool,
    /// The `items` argument at today's prices.
    #[serde(default, skip_serializing_if = "is_default")]
    pub items: Vec<Line>,
    /// The SKUs in the `items` argument that the catalogue lacks.
    #[serde(default, skip_serializing_if = "is_default")]
    pub unknown_skus: Vec<String>,
    /// The id for the `costCenter` argument, if it names one. It is among `costCenters`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cost_center: Option<String>,
    /// The `costCenter` argument, if no cost centre or several go by it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub unknown_cost_center: Option<String>,
    /// The `note` argument, else the note of the caller's last order.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub note: Option<String>,
    /// The `deliverTo` argument, else the place of the caller's last order.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub deliver_to: Option<String>,
    /// The number of the caller's last order, if it has these `items` and was placed within the hour.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub just_ordered: Option<String>,
    /// No catalogue has been imported, so these are made-up articles.
    #[serde(default, skip_serializing_if = "is_default")]
    pub sample: bool,
    /// The order that was placed from this draft, if any.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub order: Option<Order>,
}

impl OrderForm {
    /// From the page of the catalogue, or from the items.
    pub fn article(&self, sku: &str) -> Option<Article> {
        let listed = self.catalog.iter().find(|article| article.sku == sku).cloned();
        listed.or_else(|| self.items.iter().find(|line| line.sku == sku).map(Line::article))
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
pub struct PlaceOrderArgs {
    /// Up to 200 articles with their quantities.
    pub items: Vec<Item>,
    /// Cost centre id.
    pub cost_center: String,
    /// For purchasing and the approver; up to 500 characters.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub note: Option<String>,
    /// Where to deliver, such as a room; up to 200 characters.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub deliver_to: Option<String>,
    /// The form's draftId. Repeating a call with it returns the same order.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub request_id: Option<String>,
    /// The total that the user saw. If prices have changed, nothing is ordered.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub expected_total_cents: Option<i64>,
    /// Likewise, the currency.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub expected_currency: Option<String>,
    /// Likewise, the cost centre's name.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub expected_cost_center_name: Option<String>,
    /// Takes costCenter only as an exact id, never as a name that another cost centre may have by now.
    #[serde(default, skip_serializing_if = "is_default")]
    pub cost_center_is_id: bool,
}

/// The result of `place_order`, `order_status`, `decide_order`, `update_order` and `cancel_order`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
pub struct OrderAnswer {
    pub order: Order,
    /// The order already existed; nothing new was placed.
    #[serde(default, skip_serializing_if = "is_default")]
    pub duplicate: bool,
    /// With it, `order_status` gives the further lines of a long order.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub next_cursor: Option<String>,
}

impl From<Order> for OrderAnswer {
    fn from(order: Order) -> Self {
        Self { order, duplicate: false, next_cursor: None }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
pub struct Order {
    pub number: String,
    pub status: OrderStatus,
    pub items: Vec<Line>,
    /// Lines left out of `items` to keep the answer small; `order_status` pages through them.
    #[serde(default, skip_serializing_if = "is_default")]
    pub more_items: u32,
    pub total_cents: i64,
    pub currency: String,
    /// The cost centre's id.
    pub cost_center: String,
    pub cost_center_name: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub note: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub deliver_to: Option<String>,
    pub placed_by: String,
    #[cfg_attr(feature = "schemars", schemars(with = "String"))]
    pub placed_at: Timestamp,
    pub approvals: Vec<Approval>,
    /// The caller may approve or reject it now.
    #[serde(default, skip_serializing_if = "is_default")]
    pub can_decide: bool,
    /// The caller may cancel it now.
    #[serde(default, skip_serializing_if = "is_default")]
    pub can_cancel: bool,
    /// The caller may say now that it has been ordered or delivered.
    #[serde(default, skip_serializing_if = "is_default")]
    pub can_update: bool,
    /// While it waits: what is left of the budget that it would be taken from.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub budget_left_cents: Option<i64>,
    /// The caller's own order waits, but its cost centre has no other approver.
    #[serde(default, skip_serializing_if = "is_default")]
    pub undecidable: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
pub enum OrderStatus {
    #[serde(alias = "pendingApproval", alias = "Pending", alias = "pending")]
    PendingApproval,
    #[serde(alias = "approved")]
    Approved,
    #[serde(alias = "ordered")]
    Ordered,
    #[serde(alias = "delivered")]
    Delivered,
    #[serde(alias = "rejected")]
    Rejected,
    #[serde(alias = "cancelled", alias = "Canceled", alias = "canceled")]
    Cancelled,
}

impl OrderStatus {
    pub const SPENT: [Self; 3] = [Self::Approved, Self::Ordered, Self::Delivered];

    /// Nothing is bought.
    pub fn is_void(self) -> bool {
        matches!(self, Self::Rejected | Self::Cancelled)
    }
}

/// One entry in an order's trail.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
pub struct Approval {
    pub step: TrailStep,
    pub state: TrailState,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub by: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    #[cfg_attr(feature = "schemars", schemars(with = "Option<String>"))]
    pub at: Option<Timestamp>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub comment: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
pub enum TrailStep {
    Placed,
    /// Below the cost centre's limit, so nobody had to decide.
    AutomaticApproval,
    Approval,
    Ordered,
    Delivered,
    Cancelled,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
pub enum TrailState {
    Done,
    Pending,
    Approved,
    Rejected,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
pub struct OrderStatusArgs {
    /// The order's number. Give this or requestId.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub order_number: Option<String>,
    /// The requestId that the order was placed with.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub request_id: Option<String>,
    /// nextCursor of the previous page of a long order's lines.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cursor: Option<String>,
}

impl OrderStatusArgs {
    pub fn of(order_number: &str) -> Self {
        Self { order_number: Some(order_number.into()), ..Self::default() }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
pub struct DecideOrderArgs {
    /// The order's number.
    pub order_number: String,
    /// "approve" or "reject".
    pub decision: Decision,
    /// Shown in the order's trail; up to 500 characters.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub comment: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
pub enum Decision {
    Approve,
    Reject,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
pub struct UpdateOrderArgs {
    /// The order's number.
    pub order_number: String,
    /// "Ordered" from the supplier, or "Delivered".
    pub status: Progress,
    /// Shown in the order's trail; up to 500 characters.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub note: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
pub enum Progress {
    #[serde(alias = "ordered")]
    Ordered,
    #[serde(alias = "delivered")]
    Delivered,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
pub struct CancelOrderArgs {
    /// The order's number.
    pub order_number: String,
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn line(qty: u32, price_cents: i64) -> Line {
        Line { sku: String::new(), name: String::new(), qty, price_cents }
    }

    #[test]
    fn the_largest_order_is_exact_in_javascript() {
        let lines = vec![line(MAX_QUANTITY, MAX_PRICE_CENTS); MAX_LINES];
        assert!(total_cents(&lines) < 1 << 53);
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: prop::test_runner::RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn a_total_is_the_exact_sum(parts in prop::collection::vec((1..=MAX_QUANTITY, 0..=MAX_PRICE_CENTS), 0..=MAX_LINES)) {
            let exact: i128 = parts.iter().map(|&(qty, price)| i128::from(qty) * i128::from(price)).sum();
            let lines: Vec<_> = parts.into_iter().map(|(qty, price)| line(qty, price)).collect();
            prop_assert_eq!(i128::from(total_cents(&lines)), exact);
        }
    }
}
