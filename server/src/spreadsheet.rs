//! CSV that Excel opens as it was meant.

use std::io::{self, Write};

const FORMULA_STARTS: [char; 4] = ['=', '+', '-', '@'];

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
    let guarded = |part: &str| {
        let is_formula = part.trim_start_matches(['"', '\t']).starts_with(FORMULA_STARTS);
        format!("{}{part}", if loses_digits || is_formula { "'" } else { "" })
    };
    text.trim().split_inclusive([',', ';', '\n', '\r']).map(guarded).collect()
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
}
