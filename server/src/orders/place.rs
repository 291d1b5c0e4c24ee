//! Placing an order: priced here, stored before it is acknowledged, and once for each request.

use flowdesk_shared::orders::{
    Approval, Item, MAX_LINES, OrderAnswer, OrderStatus, PlaceOrderArgs, TrailState, TrailStep, is_valid_quantity,
    total_cents,
};
use uuid::Uuid;

use super::Orders;
use super::approval::{entry, pending_entry};
use super::currency::Pricing;
use super::view::{Rights, number};
use crate::error::{Result, refuse};
use crate::identity::Caller;
use crate::store::catalog::CostCenterRule;
use crate::store::orders::{Repetition, StoredOrder};
use crate::text::{amount, quoted, same_ignoring_case};
use crate::time::now_ms;

/// Without a request id, equal contents within this time are taken for a repeated call.
const REPETITION_MS: i64 = 10 * 60_000;
const MAX_REQUEST_ID_BYTES: usize = 200;

impl Orders {
    pub async fn place(&self, caller: &Caller, args: PlaceOrderArgs) -> Result<OrderAnswer> {
        self.ensure_lists().await?;
        let items = merged(&args.items)?;
        if items.is_empty() {
            refuse!("items is empty. An order needs at least one article.");
        }
        let center_id =
            self.cost_center(&args.cost_center).await?.map_or(args.cost_center.trim().into(), |center| center.id);
        let hash = contents_hash(&items, &center_id);
        let repetition = match &args.request_id {
            Some(id) => Repetition::RequestId(check_request_id(id)?),
            None => Repetition::Contents { hash: &hash, since: now_ms() - REPETITION_MS },
        };
        let repeated = |earlier: &StoredOrder| {
            // The cost centre may have been renamed or removed since.
            let is_same_center = [&earlier.cost_center, &earlier.cost_center_name]
                .iter()
                .any(|then| same_ignoring_case(then, &args.cost_center));
            if earlier.contents_hash
                != contents_hash(&items, if is_same_center { &earlier.cost_center } else { &center_id })
            {
                refuse!(
                    RequestUsed(number(earlier)),
                    "This requestId has already placed order {}, with other contents. Use a new requestId only if the user wants a second order.",
                    number(earlier)
                );
            }
            Ok(OrderAnswer { order: Rights::of_owner(caller).show(earlier), duplicate: true })
        };
        // Before pricing: a repeated call gets its order even if the catalogue has changed since.
        if let Some(earlier) = self.store.repeated_order(&caller.id, repetition).await? {
            return repeated(&earlier);
        }

        let Some(rule) = self.store.cost_center_rule(&center_id).await? else {
            refuse!(
                UnknownCostCenter(&center_id),
                "There is no cost centre {}. Nothing was ordered; order_office_supplies lists them.",
                quoted(&center_id)
            );
        };
        let Pricing { currency, limits_apply } = self.pricing().await?;
        let (lines, unknown) = self.price(&items).await?;
        if self.pricing().await?.currency != currency {
            refuse!(
                PricesChanged,
                "The catalogue has just been replaced. Nothing was ordered; review the order again."
            );
        }
        if let Some(sku) = unknown.first() {
            refuse!(
                UnknownArticle(sku),
                "The catalogue has no SKU {}. Nothing was ordered; order_office_supplies lists the articles.",
                quoted(sku)
            );
        }
        let total = total_cents(&lines);
        if let Some(expected) = args.expected_total_cents.filter(|&expected| expected != total) {
            let (total, expected) = (amount(total), amount(expected));
            refuse!(
                PricesChanged,
                "The total is {total} {currency} at today's prices, not {expected} {currency}. Nothing was ordered; review the order again."
            );
        }

        let (mut write, id) = self.store.begin_order().await?;
        if let Some(earlier) = write.repeated_order(&caller.id, repetition).await? {
            return repeated(&earlier);
        }
        let (status, approval) = first_approval(&rule, total, limits_apply);
        let order = StoredOrder {
            id,
            owner: caller.id.to_string(),
            placed_by: caller.name.clone(),
            placed_at: now_ms(),
            request_id: args.request_id.clone(),
            contents_hash: hash.clone(),
            status,
            cost_center: rule.id,
            cost_center_name: rule.name,
            currency,
            total_cents: total,
            lines,
            trail: vec![entry(TrailStep::Placed, TrailState::Done, Some(caller)), approval],
            decided_by: None,
        };
        write.add_order(&order).await?;
        let events = if status == OrderStatus::Approved { &["placed", "approved"][..] } else { &["placed"] };
        self.commit_with_events(write, &order, events).await?;
        Ok(OrderAnswer { order: Rights::of_owner(caller).show(&order), duplicate: false })
    }
}

fn first_approval(rule: &CostCenterRule, total: i64, limits_apply: bool) -> (OrderStatus, Approval) {
    match rule.auto_approve_below.map_or(rule.approvers.is_empty(), |limit| limits_apply && total < limit) {
        true => (OrderStatus::Approved, entry(TrailStep::AutomaticApproval, TrailState::Approved, None)),
        false => (OrderStatus::PendingApproval, pending_entry()),
    }
}

pub fn check_request_id(id: &str) -> Result<&str> {
    if id.len() > MAX_REQUEST_ID_BYTES {
        refuse!("A requestId or draftId has at most {MAX_REQUEST_ID_BYTES} characters.");
    }
    Ok(id)
}

/// Checks the limits, and makes one item of those with the same SKU.
pub fn merged(items: &[Item]) -> Result<Vec<Item>> {
    if items.len() > MAX_LINES {
        refuse!("An order has at most {MAX_LINES} lines, not {}. Split it.", items.len());
    }
    let mut merged = Vec::<Item>::new();
    for item in items {
        let sku = item.sku.trim();
        let index = merged.iter().position(|known| known.sku == sku).unwrap_or_else(|| {
            merged.push(Item { sku: sku.into(), qty: 0 });
            merged.len() - 1
        });
        merged[index].qty = merged[index].qty.saturating_add(item.qty);
        if !is_valid_quantity(item.qty) || !is_valid_quantity(merged[index].qty) {
            refuse!("The quantity of {} must be a whole number from 1 to 10,000.", quoted(sku));
        }
    }
    Ok(merged)
}

fn contents_hash(items: &[Item], cost_center: &str) -> String {
    let mut contents: Vec<_> = items.iter().map(|item| (&item.sku, item.qty)).collect();
    contents.sort();
    Uuid::new_v5(&Uuid::NAMESPACE_OID, serde_json::json!([cost_center, contents]).to_string().as_bytes()).to_string()
}
