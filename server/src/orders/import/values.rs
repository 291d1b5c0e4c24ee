//! A cell as a name, a key, a currency or a price unit. Each error is a whole sentence but for its full stop.

use super::{currency, heading, price};
use crate::platform::table::{Cell, text};
use crate::support::text::quoted;

const MAX_KEY_CHARS: usize = 64;
pub const MAX_NAME_CHARS: usize = 300;

pub fn key(cell: &Cell, name: &str) -> Result<String, String> {
    let key = text(cell, name, MAX_KEY_CHARS)?;
    let is_rounded = match cell {
        Cell::Number(number) => number.value.abs() >= 1e15,
        _ => key.contains("E+") && key.replace(',', ".").parse::<f64>().is_ok(),
    };
    if is_rounded {
        return Err(format!(
            "the {name} {} has lost digits in Excel. Format the column as text and enter it again",
            quoted(&key)
        ));
    }
    Ok(key)
}

pub fn check_currency(cell: &Cell, currency: &str) -> Result<(), String> {
    if cell.is_empty() {
        return Ok(());
    }
    let named = text(cell, "currency", MAX_KEY_CHARS)?;
    match currency::all_mean(&heading::words(&named), currency) {
        Some(true) => Ok(()),
        _ => Err(format!(
            "the currency is {}, but the list is read as {currency}. If all of it is in another currency, set --currency",
            quoted(&named)
        )),
    }
}

pub fn price_unit(cell: &Cell) -> Result<Option<i64>, String> {
    if cell.is_empty() {
        return Ok(None);
    }
    let unit = text(cell, "price unit", MAX_KEY_CHARS)?;
    let plain = price::scientific(&unit).map(|number| number.to_string());
    heading::price_unit(plain.as_ref().unwrap_or(&unit)).map(Some).ok_or_else(|| {
        format!(
            "the price unit {} is not a number of articles. If each price is for one article as it is ordered, add \"--column priceUnit=\"",
            quoted(&unit)
        )
    })
}
