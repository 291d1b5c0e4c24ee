//! CSV that Excel opens as it was meant.

use std::io::{self, Write};
use std::sync::LazyLock;

use regex_lite::Regex;

const FORMULA_STARTS: [char; 4] = ['=', '+', '-', '@'];
const CELL_ENDS: [char; 4] = [',', ';', '\n', '\r'];

/// What an English or a German Excel may read as something other than text.
static VALUE: LazyLock<Regex> = LazyLock::new(|| {
    let month = "(jan|feb|m[aäÄ]r|mrz|apr|ma[iy]|jun|jul|aug|sep|o[ck]t|nov|de[cz])(uary?|ruary?|ch|z|il|e|i|y|ust|t|tember|ober|ember)?";
    let digits = r"[(\d$€£.,][\d\s.,:/%()$€£-]*";
    let number = format!(r"{digits}(e[+-]?\d+|[ap]m)?");
    let date = format!(r"{digits}{month}[\d\s.,/-]*|{month}[\s./-]*\d[\d\s.,/-]*");
    Regex::new(&format!("(?i)^({number}|{date}|true|false|wahr|falsch)$")).expect("the pattern is valid")
});

/// Excel takes the separator from the computer's region, whatever the file says.
#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
pub enum Separator {
    /// With decimal points, as English regions expect
    Comma,
    /// With decimal commas, as most of Europe expects
    Semicolon,
}

impl Separator {
    pub fn writer<W: Write>(self, mut out: W) -> io::Result<csv::Writer<W>> {
        // Without the mark, Excel does not read UTF-8.
        out.write_all("\u{FEFF}".as_bytes())?;
        let delimiter = if self == Self::Comma { b',' } else { b';' };
        Ok(csv::WriterBuilder::new().delimiter(delimiter).terminator(csv::Terminator::CRLF).from_writer(out))
    }

    /// `number` is written with a decimal point.
    pub fn decimal(self, number: &str) -> String {
        number.replace('.', if self == Self::Comma { "." } else { "," })
    }
}

/// Puts an apostrophe before a text that Excel would take for a number, a date or a truth value, and before a formula:
/// also one after a separator or a line break, where another region's Excel starts a cell.
pub fn as_text(text: &str) -> String {
    let text = text.trim();
    // A short whole number looks the same as a number.
    let is_plain = text.len() <= 11 && text.parse::<u64>().is_ok_and(|number| number.to_string() == text);
    let marked = format!("{}{text}", if !is_plain && VALUE.is_match(text) { "'" } else { "" });
    let guarded = |part: &str| format!("{}{part}", if formula_start(part).is_some() { "'" } else { "" });
    marked.split_inclusive(CELL_ENDS).map(guarded).collect()
}

/// Undoes [`as_text`], for an export that comes back.
pub fn as_typed(cell: &str) -> String {
    let bare = String::from_iter(cell.split_inclusive(CELL_ENDS).map(|part| part.strip_prefix('\'').unwrap_or(part)));
    if as_text(&bare) == cell { bare } else { cell.into() }
}

/// Escapes the formula signs at which another region's Excel would start a cell. No value changes.
pub fn json_as_text(json: &str) -> String {
    let guarded = |part: &str| match formula_start(part) {
        Some(sign) => part.replacen(sign, &format!("\\u{:04x}", u32::from(sign)), 1),
        None => part.into(),
    };
    json.split_inclusive(CELL_ENDS).map(guarded).collect()
}

fn formula_start(cell: &str) -> Option<char> {
    cell.trim_start_matches(['"', '\t']).chars().next().filter(|first| FORMULA_STARTS.contains(first))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_what_excel_would_change_is_marked_as_text() {
        for (text, cell) in [
            (" =1+1", "'=1+1"),
            ("00417", "'00417"),
            ("4006381333931", "'4006381333931"),
            ("Paper A4, 500 sheets", "Paper A4, 500 sheets"),
            ("1000", "1000"),
        ] {
            assert_eq!(as_text(text), cell);
        }
        for id in ["4711.10", "3-12", "1,5", "1/2", "12:30", "1E5", "(7)", "5%", "MAR-1", "SEPT2", "3. März", "True"] {
            assert_eq!(as_text(id), format!("'{id}"));
        }
        for id in ["", "0", "PO-10001", "MARK-4", "3M", "A-12", "Mai", "12 pads"] {
            assert_eq!(as_text(id), id);
        }
    }

    #[test]
    fn text_holds_no_formula_wherever_it_is_split() {
        assert_eq!(as_text("=a;@SUM(A1)\n-2"), "'=a;'@SUM(A1)\n'-2");
    }

    #[test]
    fn json_keeps_its_values_and_holds_no_formula() {
        let fields = serde_json::json!({"+a": "x,-5;=1+1", "@b": "-2"});
        let cell = json_as_text(&fields.to_string());
        assert_eq!(serde_json::from_str::<serde_json::Value>(&cell).unwrap(), fields);
        assert_eq!(as_text(&cell), cell);
    }
}
