//! Listing orders, with filters and totals.

use serde::{Deserialize, Serialize};

use super::{CostCenter, Order, OrderStatus};
use crate::is_default;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
pub struct ListOrdersArgs {
    /// "mine", or "toApprove" for those that wait for the user's decision. Default: all that the user may see.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub scope: Option<OrderScope>,
    /// Only orders with this status.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub status: Option<OrderStatus>,
    /// Only this cost centre's: its id or name.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cost_center: Option<String>,
    /// Placed at or after: an RFC 3339 time, or how long ago, such as 7d.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub since: Option<String>,
    /// Placed before, in the same form.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub until: Option<String>,
    /// Words to find in the number, buyer, cost centre, articles, note or delivery place.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub search: Option<String>,
    /// Orders a page, 1 to 100. Default: 10.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub limit: Option<u32>,
    /// Cost centres to list, 1 to 500. Default: 25.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cost_center_limit: Option<u32>,
    /// nextCursor of the previous page.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cursor: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
pub enum OrderScope {
    Mine,
    ToApprove,
}

/// The result of `list_orders`.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
pub struct OrderList {
    /// Newest first.
    pub orders: Vec<Order>,
    /// Over all pages.
    #[serde(default)]
    pub totals: OrderTotals,
    /// Those that the caller's orders were last charged to, whatever the filters.
    #[serde(default, skip_serializing_if = "is_default")]
    pub cost_centers: Vec<CostCenter>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub more_cost_centers: bool,
    /// Nothing has all the words of `search`, so only these were looked for.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub searched_for: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub next_cursor: Option<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
pub struct OrderTotals {
    /// In all currencies.
    pub orders: u32,
    /// In the currency of the newest order.
    #[serde(flatten)]
    pub sums: Sums,
    /// Nothing is converted, so orders in an earlier currency are summed apart.
    #[serde(default, skip_serializing_if = "is_default")]
    pub other_currencies: Vec<Sums>,
    /// Other people's orders may match too, but the caller cannot see them.
    #[serde(default, skip_serializing_if = "is_default")]
    pub partial: bool,
    /// Of some orders only the lines that match `search` are summed.
    #[serde(default, skip_serializing_if = "is_default")]
    pub matching_lines: bool,
    /// The parts of the sums that were charged when the cost centre had another id or name.
    #[serde(default, skip_serializing_if = "is_default")]
    pub formerly: Vec<FormerCostCenter>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
pub struct FormerCostCenter {
    pub id: String,
    pub name: String,
    pub currency: String,
    pub total_cents: i64,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
pub struct Sums {
    pub currency: String,
    /// Without rejected and cancelled orders, unless `status` asks for them.
    pub total_cents: i64,
    /// What has been spent: approved, ordered or delivered.
    pub approved_cents: i64,
    pub pending_cents: i64,
}
