//! Looking up one order, or listing them.

use flowdesk_shared::Timestamp;
use flowdesk_shared::orders::{
    CostCenter, ListOrdersArgs, OrderAnswer, OrderList, OrderStatus, OrderStatusArgs, OrderTotals, Sums,
};
use flowdesk_shared::problem::Code;

use super::Orders;
use super::answer::cut;
use crate::orders::queries::lists::{OrderFilter, OrderSum};
use crate::orders::queries::orders::Repetition;
use crate::platform::identity::Caller;
use crate::support::error::{Kind, Result, refuse};
use crate::support::text::{clip, quoted, same_ignoring_case};
use crate::support::{cursor, size, time, words};

const LIST: &str = "orders";
const LINES_LISTED: usize = 5;
const COST_CENTERS_BYTES: usize = 1_500;

impl Orders {
    pub async fn status(&self, caller: &Caller, args: OrderStatusArgs) -> Result<OrderAnswer> {
        let rights = self.rights(caller).await?;
        let order = match (&args.order_number, &args.request_id) {
            (Some(number), _) => self.visible_order(&rights, number).await?,
            (None, Some(id)) => {
                self.store.repeated_order(&caller.id, Repetition::RequestId(id)).await?.ok_or_else(|| {
                    Kind::NotFound
                        .because(format!("No order has been placed with the requestId {}.", quoted(id)))
                        .coded(Code::OrderNotFound)
                })?
            }
            (None, None) => refuse!("Give orderNumber or requestId. list_orders shows the numbers."),
        };
        self.answer_from(&rights, &order, args.cursor.as_deref()).await
    }

    pub async fn list(&self, caller: &Caller, args: ListOrdersArgs) -> Result<OrderList> {
        let limit = size::limit(args.limit, 10, 100)?;
        let before = cursor::decode(LIST, args.cursor.as_deref())?.unwrap_or(i64::MAX);
        let (since, until) = time::window(args.since.as_deref(), args.until.as_deref())?;
        let rights = self.rights(caller).await?;
        let charged = self.store.charged_cost_centers(rights.viewer()).await?;
        let selection = OrderFilter {
            viewer: rights.viewer(),
            scope: args.scope,
            status: args.status,
            cost_center: match &args.cost_center {
                Some(given) => Some(self.cost_center_to_list(given, &charged).await?),
                None => None,
            },
            since: since.map(Timestamp::as_millisecond),
            until: until.map(Timestamp::as_millisecond),
            words: words::search_parts(args.search.as_deref().unwrap_or_default())?,
        };

        let mut totals = totals(self.store.order_sums(&selection).await?, self.pricing().await?.currency);
        totals.partial = args.scope.is_none() && !rights.sees_all_of(selection.cost_center.as_ref());
        let mut list = OrderList { totals, cost_centers: latest_names(charged), ..OrderList::default() };

        let stored = self.store.orders_before(&selection, before, limit + 1).await?;
        let mut orders: Vec<_> = stored.iter().take(limit).map(|order| rights.show(order)).collect();
        orders.iter_mut().for_each(|order| cut(order, LINES_LISTED));
        self.mark_undecidable_orders(caller, &mut orders).await?;
        if args.limit.is_none() {
            orders.truncate(size::fitting(&orders, size::room_beside(&(&list, &args))));
        }
        list.next_cursor = stored.get(orders.len()).map(|_| cursor::encode(LIST, stored[orders.len() - 1].id));
        Ok(OrderList { orders, ..list })
    }

    /// The id of one of today's cost centres, or of one that only earlier orders have.
    async fn cost_center_to_list(&self, given: &str, charged: &[CostCenter]) -> Result<String> {
        if charged.iter().any(|center| center.id == given) {
            return Ok(given.into());
        }
        self.ensure_lists().await?;
        let mut meant = self.cost_centers_called(given).await?;
        if meant.is_empty() {
            meant = latest_names(
                charged
                    .iter()
                    .filter(|center| same_ignoring_case(&center.id, given) || same_ignoring_case(&center.name, given))
                    .cloned()
                    .collect(),
            );
        }
        let ids = |centers: &[CostCenter]| {
            clip(&centers.iter().map(|center| quoted(&center.id)).collect::<Vec<_>>().join(", "), 300)
        };
        match &meant[..] {
            [only] => Ok(only.id.clone()),
            [] => refuse!(
                CostCenterNotFound(given),
                "There is no cost centre {}. order_office_supplies lists them.",
                quoted(given)
            ),
            several => refuse!(
                AmbiguousName(given),
                "Several cost centres are called {}. Give one's id: {}.",
                quoted(given),
                ids(several)
            ),
        }
    }
}

/// Each cost centre once, as far as an answer has room.
fn latest_names(charged: Vec<CostCenter>) -> Vec<CostCenter> {
    let mut centers = Vec::<CostCenter>::new();
    for center in charged {
        if centers.len() < size::MAX_ITEMS && centers.iter().all(|known| known.id != center.id) {
            centers.push(center);
        }
    }
    centers.truncate(size::fitting(&centers, COST_CENTERS_BYTES));
    centers
}

fn totals(parts: Vec<OrderSum>, todays_currency: String) -> OrderTotals {
    let (mut orders, mut all) = (0, Vec::<Sums>::new());
    for part in parts {
        let index = all.iter().position(|sums| sums.currency == part.currency).unwrap_or_else(|| {
            all.push(Sums { currency: part.currency, ..Sums::default() });
            all.len() - 1
        });
        orders += part.orders as u32;
        all[index].total_cents = all[index].total_cents.saturating_add(part.cents);
        match part.status.0 {
            OrderStatus::Approved => all[index].approved_cents = part.cents,
            OrderStatus::PendingApproval => all[index].pending_cents = part.cents,
            OrderStatus::Rejected | OrderStatus::Cancelled => {}
        }
    }
    let mut all = all.into_iter();
    let sums = all.next().unwrap_or(Sums { currency: todays_currency, ..Sums::default() });
    OrderTotals { orders, sums, other_currencies: all.collect(), partial: false }
}
