//! Placing an order: priced here, stored before it is acknowledged, and once for each request.

use flowdesk_shared::orders::{Approval, OrderAnswer, OrderStatus, PlaceOrderArgs, TrailState, TrailStep, total_cents};

use super::Orders;
use super::approval::{entry, pending_entry};
use super::currency::Pricing;
use super::request::{Contents, check_request_id};
use super::rule::waits_from;
use super::view::Rights;
use crate::orders::queries::orders::{Repetition, StoredOrder};
use crate::platform::identity::Caller;
use crate::support::error::{Result, refuse};
use crate::support::text::{amount, quoted, same_ignoring_case};
use crate::support::time::now_ms;

/// Without a request id, equal contents within this time are taken for a repeated call.
const REPETITION_MS: i64 = 10 * 60_000;

impl Orders {
    pub async fn place(&self, caller: &Caller, args: PlaceOrderArgs) -> Result<OrderAnswer> {
        self.ensure_lists().await?;
        let contents = Contents::read(&args.items, args.note.as_deref(), args.deliver_to.as_deref())?;
        if contents.items.is_empty() {
            refuse!("items is empty. An order needs at least one article.");
        }
        let given = args.cost_center.trim();
        let named = if args.cost_center_is_id { None } else { self.cost_center(given).await? };
        let is_id = args.cost_center_is_id || named.as_ref().is_some_and(|center| center.id == given);
        let center_id = named.map_or(given.into(), |center| center.id);
        let hash = contents.hash(&center_id);
        let repetition = match &args.request_id {
            Some(id) => Repetition::RequestId(check_request_id(id)?),
            None => Repetition::Contents { hash: &hash, since: now_ms() - REPETITION_MS },
        };
        let rights = Rights::of_owner(caller);
        let repeated = async |earlier: StoredOrder| {
            // The cost centre may have been renamed or removed since.
            let former_names = [&earlier.cost_center, &earlier.cost_center_name];
            let is_same_center = !is_id && former_names.iter().any(|then| same_ignoring_case(then, given));
            if earlier.contents_hash != contents.hash(if is_same_center { &earlier.cost_center } else { &center_id }) {
                refuse!(
                    RequestUsed(earlier.number()),
                    "This requestId has already placed order {}, with other contents. Use a new requestId only if the user wants a second order.",
                    earlier.number()
                );
            }
            Ok(OrderAnswer { duplicate: true, ..self.answer(&rights, &earlier).await? })
        };
        // Before pricing: a repeated call gets its order even if the catalogue has changed since.
        if let Some(earlier) = self.store.repeated_order(&caller.id, repetition).await? {
            return repeated(earlier).await;
        }

        let Some(rule) = self.store.cost_center_rule(&center_id).await? else {
            refuse!(
                UnknownCostCenter(&center_id),
                "There is no cost centre {}. Nothing was ordered; order_office_supplies lists them.",
                quoted(&center_id)
            );
        };
        if let Some(expected) = args.expected_cost_center_name.as_ref().filter(|expected| **expected != rule.name) {
            refuse!(
                UnknownCostCenter(format!("{} {expected}", rule.id)),
                "Cost centre {} is {} now, not {}. Nothing was ordered; ask the user.",
                quoted(&rule.id),
                quoted(&rule.name),
                quoted(expected)
            );
        }
        let Pricing { currency, limits_apply } = self.pricing().await?;
        let (lines, unknown) = self.price(&contents.items).await?;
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
        if let Some(expected) = args.expected_currency.as_ref().filter(|seen| !same_ignoring_case(seen, &currency)) {
            refuse!(
                PricesChanged,
                "Prices are in {currency} now, not in {}. Nothing was ordered; review the order again.",
                quoted(expected)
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
            drop(write);
            return repeated(earlier).await;
        }
        // Read while this order has its turn, so that no other takes the same rest of the budget.
        let budget_left = if limits_apply { write.budget_left(&rule, &currency).await? } else { None };
        let (status, approval) =
            first_approval(waits_from(&rule, limits_apply, budget_left).is_some_and(|from| total >= from));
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
            moved_to: None,
            note: contents.note.clone(),
            deliver_to: contents.deliver_to.clone(),
            currency,
            total_cents: total,
            lines,
            trail: vec![entry(TrailStep::Placed, TrailState::Done, Some(caller)), approval],
            decided_by: None,
        };
        write.add_order(&order).await?;
        if status == OrderStatus::PendingApproval {
            self.ask_approvers(&mut write, &order, &rule.approvers, budget_left).await?;
        }
        let events = if status == OrderStatus::Approved { &["placed", "approved"][..] } else { &["placed"] };
        self.commit_with_events(write, &order, events).await?;
        self.answer(&rights, &order).await
    }
}

fn first_approval(must_wait: bool) -> (OrderStatus, Approval) {
    match must_wait {
        true => (OrderStatus::PendingApproval, pending_entry()),
        false => (OrderStatus::Approved, entry(TrailStep::AutomaticApproval, TrailState::Approved, None)),
    }
}
