//! CSV that Excel opens as it was meant.

use std::io::{self, Write};

const FORMULA_STARTS: [char; 4] = ['=', '+', '-', '@'];
const CELL_ENDS: [char; 4] = [',', ';', '\n', '\r'];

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

/// Puts an apostrophe before what Excel would calculate, or would strip of zeros or digits. That
/// includes a formula after a separator or line break, where another region's Excel starts a cell.
pub fn as_text(text: &str) -> String {
    let loses_digits =
        text.bytes().all(|byte| byte.is_ascii_digit()) && (text.len() > 11 || text.len() > 1 && text.starts_with('0'));
    let guarded =
        |part: &str| format!("{}{part}", if loses_digits || formula_start(part).is_some() { "'" } else { "" });
    text.trim().split_inclusive(CELL_ENDS).map(guarded).collect()
}

/// The same for a JSON object of texts, in which an escape does it and changes no value.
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
            ("a;@SUM(A1)\n-2", "a;'@SUM(A1)\n'-2"),
            ("00417", "'00417"),
            ("4006381333931", "'4006381333931"),
            ("Paper A4, 500 sheets", "Paper A4, 500 sheets"),
            ("1000", "1000"),
        ] {
            assert_eq!(as_text(text), cell);
        }
    }

    #[test]
    fn json_keeps_its_values_and_holds_no_formula() {
        let fields = serde_json::json!({"+a": "x,-5;=1+1", "@b": "-2"});
        let cell = json_as_text(&fields.to_string());
        assert_eq!(serde_json::from_str::<serde_json::Value>(&cell).unwrap(), fields);
        assert_eq!(as_text(&cell), cell);
    }
}
