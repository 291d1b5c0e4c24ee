//! What the orders of a list come to, over all its pages.

use flowdesk_shared::orders::{CostCenter, FormerCostCenter, OrderStatus, OrderTotals, Sums};

use super::Orders;
use super::queries::lists::{OrderFilter, OrderSum};
use super::search::matching_cents;
use crate::platform::store::Named;
use crate::support::error::Result;
use crate::support::size;

const ORDERS_A_READ: usize = 1_000;
const FORMER_CENTERS_BYTES: usize = 1_000;

impl Orders {
    /// `center` is the cost centre that the filter names, as it is today.
    pub(super) async fn totals(&self, filter: &OrderFilter<'_>, center: Option<&CostCenter>) -> Result<OrderTotals> {
        let (mut parts, matching_lines) = match filter.words.is_empty() {
            true => (self.store.order_sums(filter).await?, false),
            false => self.sums_of_matching_lines(filter).await?,
        };
        let orders = parts.iter().map(|part| part.orders as u32).sum();
        let counts = |part: &OrderSum| !part.status.0.is_void() || filter.status == Some(part.status.0);
        parts.iter_mut().filter(|part| !counts(part)).for_each(|part| part.cents = 0);
        let mut all = by_currency(&parts).into_iter();
        let sums = match all.next() {
            Some(sums) => sums,
            None => Sums { currency: self.pricing().await?.currency, ..Sums::default() },
        };
        let formerly = center.map(|center| formerly(parts, center)).unwrap_or_default();
        Ok(OrderTotals { orders, sums, other_currencies: all.collect(), partial: false, matching_lines, formerly })
    }

    /// One for each order, newest first; and whether any of them leaves lines out.
    async fn sums_of_matching_lines(&self, filter: &OrderFilter<'_>) -> Result<(Vec<OrderSum>, bool)> {
        let (mut parts, mut leaves_lines_out, mut before) = (Vec::new(), false, i64::MAX);
        loop {
            let orders = self.store.orders_before(filter, before, ORDERS_A_READ).await?;
            let is_last = orders.len() < ORDERS_A_READ;
            for order in orders {
                let cents = matching_cents(&order, &filter.words);
                leaves_lines_out |= cents != order.total_cents;
                before = order.id;
                parts.push(OrderSum {
                    currency: order.currency,
                    status: Named(order.status),
                    cost_center: order.cost_center,
                    cost_center_name: order.cost_center_name,
                    orders: 1,
                    cents,
                });
            }
            if is_last {
                return Ok((parts, leaves_lines_out));
            }
        }
    }
}

fn by_currency(parts: &[OrderSum]) -> Vec<Sums> {
    let mut all = Vec::<Sums>::new();
    for part in parts {
        let index = all.iter().position(|sums| sums.currency == part.currency).unwrap_or_else(|| {
            all.push(Sums { currency: part.currency.clone(), ..Sums::default() });
            all.len() - 1
        });
        let Sums { total_cents, approved_cents, pending_cents, .. } = &mut all[index];
        let add_to = |sum: &mut i64| *sum = sum.saturating_add(part.cents);
        add_to(total_cents);
        match part.status.0 {
            OrderStatus::PendingApproval => add_to(pending_cents),
            OrderStatus::Approved | OrderStatus::Ordered | OrderStatus::Delivered => add_to(approved_cents),
            OrderStatus::Rejected | OrderStatus::Cancelled => {}
        }
    }
    all
}

fn formerly(parts: Vec<OrderSum>, today: &CostCenter) -> Vec<FormerCostCenter> {
    let mut all = Vec::<FormerCostCenter>::new();
    for OrderSum { cost_center: id, cost_center_name: name, currency, cents, .. } in parts {
        if cents == 0 || id == today.id && name == today.name {
            continue;
        }
        match all.iter_mut().find(|known| known.id == id && known.name == name && known.currency == currency) {
            Some(known) => known.total_cents = known.total_cents.saturating_add(cents),
            None => all.push(FormerCostCenter { id, name, currency, total_cents: cents }),
        }
    }
    all.truncate(size::fitting(&all, FORMER_CENTERS_BYTES));
    all
}
