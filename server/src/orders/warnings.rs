//! What in the stored lists does not fit the way in which the server was started.

use super::currency::{limits_note, sold_in};
use crate::orders::queries::catalog::{List, Origin};
use crate::orders::queries::orders::StoredOrder;
use crate::platform::store::Store;
use crate::support::error::Result;
use crate::support::text::{clip, counted};

/// Each with its remedy. `currency` is what `--currency` says.
pub async fn warnings(store: &Store, currency: Option<&str>, has_sign_in: bool) -> Result<Vec<String>> {
    let stored = store.list_currencies().await?;
    let prices = sold_in(stored.prices.as_deref(), currency);
    let mut warnings = Vec::from_iter(limits_note(&prices, stored.limits.as_deref()));
    warnings.extend(currency.filter(|configured| *configured != prices).map(|configured| {
        format!(
            "The catalogue was imported in {prices} and is sold in that. To sell in {configured}, import prices with --currency {configured}."
        )
    }));
    let waiting = store.orders_waiting_on_former_centers().await?;
    if !waiting.is_empty() {
        let named = |order: &StoredOrder| {
            let now = order.moved_to.as_ref().map(|id| format!(", now {id}")).unwrap_or_default();
            format!("{} on {}{now}", order.number(), order.cost_center)
        };
        warnings.push(format!(
            "Orders wait on a cost centre that has left the list ({}). Ask the approvers of its new id to decide, or else its former ones.",
            clip(&waiting.iter().map(named).collect::<Vec<_>>().join("; "), 200)
        ));
    }
    if !has_sign_in {
        return Ok(warnings);
    }
    if store.list_origin(List::CostCenters).await? != Origin::Import {
        warnings
            .push("The sample cost centres have no approvers, so nobody can decide an order. Import your own.".into());
        return Ok(warnings);
    }
    let undecidable = store.cost_centers_with_only_a_limit().await?;
    if !undecidable.is_empty() {
        warnings.push(format!(
            "Nobody can decide the orders of {} with a limit but no approvers ({}). Import the list again with approvers.",
            counted(undecidable.len(), "cost centre"),
            clip(&undecidable.join(", "), 200)
        ));
    }
    Ok(warnings)
}
