//! A cost centre's budget and its period.

use flowdesk_shared::orders::BudgetPeriod;
use unicode_normalization::UnicodeNormalization;

use super::price::Prices;
use super::values::MAX_NAME_CHARS;
use crate::orders::budget::Budget;
use crate::platform::table::{Cell, text};
use crate::support::text::{is_among, quoted};

const PERIODS: [(BudgetPeriod, &str); 3] = [
    (BudgetPeriod::Month, "month|monthly|monat|monatlich"),
    (BudgetPeriod::Quarter, "quarter|quarterly|quartal|quartalsweise|vierteljährlich"),
    (BudgetPeriod::Year, "year|yearly|annual|annually|jahr|jährlich"),
];

/// A period without an amount is no budget, since a column is often filled down.
pub fn read(amount: &Cell, period: &Cell, prices: &Prices) -> Result<Option<Budget>, String> {
    if amount.is_empty() {
        return Ok(None);
    }
    let cents = prices.cents(amount, None).map_err(|problem| format!("the budget {problem}"))?;
    if period.is_empty() {
        return Err("the budget has no budgetPeriod. Add that column with month, quarter or year, or leave budgets \
                    out with \"--column budget=\""
            .into());
    }
    let given = text(period, "budgetPeriod", MAX_NAME_CHARS)?;
    let lower: String = given.to_lowercase().nfc().collect();
    let word = lower.trim_start_matches("per ").trim_start_matches("pro ");
    match PERIODS.into_iter().find(|(_, words)| is_among(word, words)) {
        Some((period, _)) => Ok(Some(Budget { cents, period })),
        None => Err(format!("the budgetPeriod {} is not month, quarter or year", quoted(&given))),
    }
}
