//! The currency that articles are sold in, and that cost centres' limits are in.

use super::Orders;
use crate::support::error::Result;

pub const DEFAULT_CURRENCY: &str = "EUR";

/// The catalogue's own currency comes first: `--currency` converts nothing.
pub fn sold_in(catalog: Option<&str>, configured: Option<&str>) -> String {
    catalog.or(configured).unwrap_or(DEFAULT_CURRENCY).into()
}

/// Says so if the limits cannot be compared with the prices.
pub fn limits_note(prices: &str, limits: Option<&str>) -> Option<String> {
    let limits = limits.filter(|limits| *limits != prices)?;
    Some(format!(
        "The cost centres' limits are in {limits} and the prices in {prices}, so no order passes by a limit. \
         Import the cost centres again with --currency {prices}."
    ))
}

pub(super) struct Pricing {
    pub currency: String,
    /// The cost centres' limits are in the same currency.
    pub limits_apply: bool,
}

impl Orders {
    pub(super) async fn pricing(&self) -> Result<Pricing> {
        let stored = self.store.list_currencies().await?;
        let currency = sold_in(stored.prices.as_deref(), self.currency.as_deref());
        Ok(Pricing { limits_apply: stored.limits.is_none_or(|limits| limits == currency), currency })
    }
}
