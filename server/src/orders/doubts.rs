//! What in the stored lists does not fit the way in which the server was started.

use super::currency::{limits_note, sold_in};
use crate::error::Result;
use crate::store::Store;
use crate::store::catalog::{List, Origin};
use crate::text::{clip, counted};

/// Each with its remedy. `currency` is what `--currency` says.
pub async fn doubts(store: &Store, currency: Option<&str>, has_sign_in: bool) -> Result<Vec<String>> {
    let stored = store.list_currencies().await?;
    let prices = sold_in(stored.prices.as_deref(), currency);
    let mut doubts = Vec::from_iter(limits_note(&prices, stored.limits.as_deref()));
    doubts.extend(currency.filter(|configured| *configured != prices).map(|configured| {
        format!(
            "The catalogue was imported in {prices} and is sold in that. To sell in {configured}, import prices with --currency {configured}."
        )
    }));
    if !has_sign_in {
        return Ok(doubts);
    }
    if store.list_origin(List::CostCenters).await? != Origin::Import {
        doubts
            .push("The sample cost centres have no approvers, so nobody can decide an order. Import your own.".into());
        return Ok(doubts);
    }
    let undecidable = store.cost_centers_with_only_a_limit().await?;
    if !undecidable.is_empty() {
        doubts.push(format!(
            "Nobody can decide the orders of {} with a limit but no approvers ({}). Import the list again with approvers.",
            counted(undecidable.len(), "cost centre"),
            clip(&undecidable.join(", "), 200)
        ));
    }
    Ok(doubts)
}
