//! Amounts of money as people write them.

use flowdesk_shared::orders::MAX_PRICE_CENTS;

use super::currency;
use super::heading::{Unit, is_cents, words};
use crate::platform::table::Cell;
use crate::support::text::quoted;

const NOT_AN_AMOUNT: &str = "is not an amount";
const FRACTION_OF_A_CENT: &str = "has fractions of a cent";

/// Reads the amounts of one column.
pub struct Prices<'a> {
    pub currency: &'a str,
    unit: Unit,
    /// The decimal mark, if the amounts that show one agree on it.
    mark: Option<char>,
}

impl<'a> Prices<'a> {
    pub fn of_column<'c>(cells: impl Iterator<Item = &'c Cell>, currency: &'a str, unit: Unit) -> Self {
        let mut marks =
            cells.filter_map(|cell| if let Cell::Text(text) = cell { evident_mark(split(text).0) } else { None });
        let mark = marks.next().filter(|&first| marks.all(|mark| mark == first));
        Self { currency, unit, mark }
    }

    /// Whether the heading or this cell says that the amount is in our currency.
    pub fn names_currency(&self, cell: &Cell) -> bool {
        self.unit.names_currency || self.has_our_sign(cell) == Some(true)
    }

    /// `None` if it has no sign. In a workbook, the sign is part of the number's format.
    fn has_our_sign(&self, cell: &Cell) -> Option<bool> {
        match cell {
            Cell::Text(text) => currency::means(&split(text).1, self.currency),
            Cell::Number(number) => currency::all_mean(&words(&number.shown()), self.currency),
            _ => None,
        }
    }

    /// The cents for one article, where the row says that the amount is for `per`. The error goes on a sentence that
    /// begins with the column's name.
    pub fn cents(&self, cell: &Cell, per: Option<i64>) -> Result<i64, String> {
        let (shown, hundredths) = match cell {
            Cell::Empty => return Err("is missing".into()),
            Cell::Unusable(what) => return Err(format!("is {what}")),
            Cell::Number(number) if !self.unit.is_cents && words(&number.shown()).into_iter().any(is_cents) => {
                (&number.shown(), Err("is in cents, which the heading must say".into()))
            }
            Cell::Number(number) if self.has_our_sign(cell).is_some() => (&number.shown(), of_number(number.value)),
            Cell::Number(number) => (&number.value.to_string(), of_number(number.value)),
            Cell::Text(text) => (text, self.of_text(text)),
        };
        let cents = match self.has_our_sign(cell) {
            Some(false) => Err(currency::other_than(self.currency)),
            Some(true) if self.unit.is_cents => Err("has a currency sign, though the heading says cents".into()),
            _ => hundredths.and_then(|hundredths| self.for_one(hundredths, per)),
        };
        cents.map_err(|problem| format!("{} {problem}", quoted(shown)))
    }

    fn for_one(&self, hundredths: i64, per: Option<i64>) -> Result<i64, String> {
        let per = match (per, self.unit.per) {
            (Some(row), heading) if heading > 1 && row != heading => {
                return Err(format!("is for {row} by its price unit, but for {heading} by its heading"));
            }
            (row, heading) => row.unwrap_or(heading),
        };
        let divisor = per * if self.unit.is_cents { 100 } else { 1 };
        match (hundredths / divisor, hundredths % divisor) {
            (cents, _) if cents > MAX_PRICE_CENTS => Err("is above 10,000,000".into()),
            (cents, 0) => Ok(cents),
            _ if per == 1 => Err(FRACTION_OF_A_CENT.into()),
            _ if self.unit.per > 1 => Err(format!("is for {per}, so that one {FRACTION_OF_A_CENT}")),
            _ => Err(format!(
                "is for {per}, so that one {FRACTION_OF_A_CENT}. To sell whole price units, add \"--column priceUnit=\""
            )),
        }
    }

    fn of_text(&self, text: &str) -> Result<i64, String> {
        let (number, unit) = split(text);
        match &*unit {
            _ if number.is_empty() => return Err(NOT_AN_AMOUNT.into()),
            unit if unit.contains(['-', '−', '(']) => return Err("is negative".into()),
            unit if unit.is_empty() || currency::means(unit, self.currency).is_some() && !is_cents(unit) => {}
            _ => return Err(currency::other_than(self.currency)),
        }
        if let Some(number) = scientific(number) {
            return of_number(number);
        }
        let mark = match (evident_mark(number).or(self.mark), number.contains(['.', ','])) {
            (Some(mark), _) => mark,
            (None, false) => '.',
            (None, true) => {
                return Err(
                    "is ambiguous: its separator could mark thousands or decimals. Write it with two decimals".into()
                );
            }
        };
        let (whole, fraction) = number.rsplit_once(mark).unwrap_or((number, ""));
        let groups: Vec<_> = whole.split(|c: char| c != mark && (".,'’".contains(c) || c.is_whitespace())).collect();
        let is_grouped_well =
            groups.len() == 1 || (1..=3).contains(&groups[0].len()) && groups[1..].iter().all(|group| group.len() == 3);
        let (whole, fraction) = (groups.concat(), fraction.trim_end_matches('0'));
        if !is_grouped_well || !whole.bytes().chain(fraction.bytes()).all(|byte| byte.is_ascii_digit()) {
            return Err(NOT_AN_AMOUNT.into());
        } else if fraction.len() > 2 {
            return Err(FRACTION_OF_A_CENT.into());
        }
        Ok(format!("{whole}{fraction:0<2}").parse().unwrap_or(i64::MAX))
    }
}

/// Such as `1.250E+01`, whose only separator is the decimal mark. A bare `1e3` is more likely a slip.
pub fn scientific(number: &str) -> Option<f64> {
    let is_scientific = number.contains(['E', 'e']) && number.contains(['.', ',', '+', '-']);
    number.replace(',', ".").parse().ok().filter(|number: &f64| is_scientific && number.is_finite())
}

fn of_number(number: f64) -> Result<i64, String> {
    match (number * 100.0).round() {
        cents if cents < 0.0 => Err("is negative".into()),
        cents if (number * 100.0 - cents).abs() < 1e-4 => Ok(cents as i64),
        _ => Err(FRACTION_OF_A_CENT.into()),
    }
}

/// The number, and in capitals whatever stands around it. The dash of `5,-` means no cents.
fn split(text: &str) -> (&str, String) {
    let is_digit = |c: char| c.is_ascii_digit();
    let (Some(first), Some(last)) = (text.find(is_digit), text.rfind(is_digit)) else { return ("", String::new()) };
    let has_bare_mark =
        text[..first].strip_suffix(['.', ',']).is_some_and(|before| !before.ends_with(char::is_alphabetic));
    let (start, after) = (first - usize::from(has_bare_mark), &text[last + 1..]);
    let (end, after) = match after.strip_prefix(['.', ',']) {
        Some(rest) => (last + 2, rest.trim_start_matches(['-', '–'])),
        None => (last + 1, after),
    };
    let around = text[..start].chars().chain(after.chars());
    (&text[start..end], around.filter(|c| !c.is_whitespace() && *c != '.').flat_map(char::to_uppercase).collect())
}

/// The decimal mark that a number shows by itself. In `1.249` it could be either.
fn evident_mark(number: &str) -> Option<char> {
    let (whole, rest) = number.split_at(number.rfind(['.', ','])?);
    let (last, other) = if rest.starts_with('.') { ('.', ',') } else { (',', '.') };
    let could_be_thousands = rest.len() == 4 && (1..=3).contains(&whole.len()) && !whole.starts_with('0');
    match whole.contains(last) {
        true => Some(other),
        false => (!could_be_thousands).then_some(last),
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    /// Reads the first amount of a column.
    fn read(column: &[&str]) -> Result<i64, String> {
        let cells: Vec<_> = column.iter().map(|text| Cell::text(text)).collect();
        Prices::of_column(cells.iter(), "EUR", Unit::read("Price", "", "EUR")?).cents(&cells[0], None)
    }

    #[test]
    fn short_forms_are_read() {
        for (text, cents) in [
            ("5", 500),
            ("5,-", 500),
            ("1.249,– €", 124_900),
            (",5", 50),
            ("1.2000", 120),
            ("1.249.000", 124_900_000),
            ("0", 0),
            ("1.250E+01", 1250),
            ("1,299e+03 €", 129_900),
            ("5E-01", 50),
        ] {
            assert_eq!(read(&[text]), Ok(cents), "{text}");
        }
    }

    #[test]
    fn the_other_amounts_settle_a_lone_separator_only_if_they_agree() {
        assert_eq!(read(&["1.249", "5,49"]), Ok(124_900));
        assert!(read(&["1.249", "5.49"]).unwrap_err().contains("fractions of a cent"));
        assert!(read(&["1.249", "5,49", "5.49"]).unwrap_err().contains("ambiguous"));
        assert!(read(&["1,249", "12"]).unwrap_err().contains("ambiguous"));
    }

    #[test]
    fn what_is_wrong_is_named() {
        for (text, cause) in [
            ("-1.00", "negative"),
            ("(1.00)", "negative"),
            ("$1.00", "--currency"),
            ("1.00 pence", "--currency"),
            ("on request", "not an amount"),
            ("1.2.3", "not an amount"),
            ("12 34", "not an amount"),
            ("1e3", "not an amount"),
            ("5-10", "not an amount"),
            ("0,125", "fractions of a cent"),
            ("1.25E-01", "fractions of a cent"),
            ("-1.25E+01", "negative"),
            ("99999999999999999999", "above"),
        ] {
            assert!(read(&[text]).unwrap_err().contains(cause), "{text}");
        }
    }

    proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn every_usual_spelling_gives_the_same_cents(
            cents in prop_oneof![0..100_000i64, 0..=MAX_PRICE_CENTS],
            (group, mark) in prop::sample::select(vec![("", '.'), ("", ','), (",", '.'), (".", ','), ("\u{A0}", ','), ("'", '.')]),
            (before, after) in prop::sample::select(vec![("", ""), ("€", ""), ("", " €"), ("EUR ", ""), ("", " eur")]),
        ) {
            let digits = (cents / 100).to_string();
            let groups: Vec<_> = digits.as_bytes().rchunks(3).rev().map(|chunk| str::from_utf8(chunk).unwrap()).collect();
            let text = format!("{before}{}{mark}{:02}{after}", groups.join(group), cents % 100);
            prop_assert_eq!(read(&[&text]), Ok(cents));
            prop_assert_eq!(of_number(cents as f64 / 100.0), Ok(cents));
        }

        #[test]
        fn no_text_gives_an_amount_out_of_range(text in "[0-9.,' €$e–-]{0,12}") {
            prop_assert!(read(&[&text]).ok().is_none_or(|cents| (0..=MAX_PRICE_CENTS).contains(&cents)));
        }
    }
}
