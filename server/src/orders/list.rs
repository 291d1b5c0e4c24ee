//! Looking up one order, or listing them.

use std::collections::HashSet;

use flowdesk_shared::Timestamp;
use flowdesk_shared::orders::{CostCenter, ListOrdersArgs, OrderAnswer, OrderList, OrderStatusArgs};
use flowdesk_shared::problem::Code;

use super::Orders;
use super::answer::cut;
use super::form::centers_listed;
use crate::orders::queries::lists::{Charged, OrderFilter};
use crate::orders::queries::orders::Repetition;
use crate::orders::queries::search_text::Searched;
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
        let charged = self.store.charged_cost_centers(rights.viewer(None)).await?;
        let (center, former_name) = match &args.cost_center {
            Some(given) => {
                self.cost_center_to_list(given, &charged).await.map(|(center, name)| (Some(center), name))?
            }
            None => (None, None),
        };
        let typed = words::search_parts(args.search.as_deref().unwrap_or_default())?;
        let search = self.search(Searched::Orders(rights.viewer(None)), typed).await?;
        let selection = OrderFilter {
            viewer: rights.viewer(args.scope),
            scope: args.scope,
            status: args.status,
            cost_center: center.as_ref().map(|center| center.id.clone()),
            cost_center_name: former_name,
            since: since.map(Timestamp::as_millisecond),
            until: until.map(Timestamp::as_millisecond),
            words: search.words,
        };

        let mut totals = self.totals(&selection, center.as_ref()).await?;
        totals.partial = args.scope.is_none() && !rights.sees_all_of(selection.cost_center.as_ref());
        let mut list = OrderList { totals, searched_for: search.nearest, ..OrderList::default() };

        let stored = self.store.orders_before(&selection, before, limit + 1).await?;
        let mut orders = self.show(&rights, &stored[..stored.len().min(limit)]).await?;
        orders.iter_mut().for_each(|order| cut(order, LINES_LISTED));
        if args.limit.is_none() {
            let room = size::room_beside(&(&list, &args)).saturating_sub(COST_CENTERS_BYTES);
            orders.truncate(size::fitting(&orders, room));
        }
        list.next_cursor = stored.get(orders.len()).map(|_| cursor::encode(LIST, stored[orders.len() - 1].id));
        let mut cost_centers = as_today(&charged);
        let listed = centers_listed(&cost_centers, args.cost_center_limit, COST_CENTERS_BYTES);
        list.more_cost_centers = !cost_centers.split_off(listed).is_empty();
        Ok(OrderList { orders, cost_centers, ..list })
    }

    /// One of today's cost centres, or one that only earlier orders have. A name that it no longer has comes with it,
    /// and stands for the orders under that name alone, since the id may have gone to another department.
    async fn cost_center_to_list(&self, given: &str, charged: &[Charged]) -> Result<(CostCenter, Option<String>)> {
        let mut meant = as_today(charged.iter().filter(|center| center.todays_id == given));
        let mut former_name = None;
        if meant.is_empty() {
            self.ensure_lists().await?;
            meant = self.cost_centers_called(given).await?;
        }
        if meant.is_empty() {
            meant = as_today(charged.iter().filter(|center| same_ignoring_case(&center.cost_center, given)));
        }
        if meant.is_empty() {
            let named: Vec<_> =
                charged.iter().filter(|center| same_ignoring_case(&center.cost_center_name, given)).collect();
            former_name = named.first().map(|center| center.cost_center_name.clone());
            meant = as_today(named);
        }
        let ids = |centers: &[CostCenter]| {
            clip(&centers.iter().map(|center| quoted(&center.id)).collect::<Vec<_>>().join(", "), 300)
        };
        match &meant[..] {
            [only] => Ok((only.clone(), former_name)),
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

/// Each cost centre once. A removed one has the name that it was last charged under.
fn as_today<'a>(charged: impl IntoIterator<Item = &'a Charged>) -> Vec<CostCenter> {
    let mut seen = HashSet::new();
    let today = |center: &Charged| {
        let name = center.todays_name.as_ref().unwrap_or(&center.cost_center_name);
        CostCenter::new(center.todays_id.clone(), name.clone())
    };
    charged.into_iter().filter(|center| seen.insert(&center.todays_id)).map(today).collect()
}
