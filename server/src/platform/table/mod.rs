//! Reads a table as people save one: CSV, text or a workbook, under a header that may be anywhere near the top.

mod columns;
mod delimited;
mod sheet;
mod workbook;

use anyhow::bail;

use crate::support::text::one_line;

pub use columns::{Column, Header, HeaderSearch};
pub use sheet::{Cell, Row, read};

const PROBLEMS_SHOWN: usize = 10;

/// Reads every row, or fails with the lines of the first few that cannot be. An error is a sentence without its full stop.
pub fn each_row<T>(rows: Vec<Row>, mut read: impl FnMut(Row) -> Result<T, String>) -> anyhow::Result<Vec<T>> {
    let (mut entries, mut problems) = (Vec::new(), Vec::new());
    for row in rows {
        let line = row.line;
        entries.extend(read(row).map_err(|problem| problems.push(format!("line {line}: {problem}."))).ok());
    }
    if problems.len() > PROBLEMS_SHOWN {
        let more = problems.drain(PROBLEMS_SHOWN..).count();
        problems.push(format!("and {more} more lines."));
    }
    if !problems.is_empty() {
        bail!("{}", problems.join("\n"));
    }
    Ok(entries)
}

pub fn text(cell: &Cell, name: &str, max_chars: usize) -> Result<String, String> {
    let text = match cell {
        Cell::Empty => String::new(),
        Cell::Text(text) => one_line(text),
        Cell::Number(number) => one_line(&number.shown()),
        Cell::Unusable(what) => return Err(format!("the {name} is {what}. Format the column as text")),
    };
    match text.chars().count() {
        0 => Err(format!("the {name} is missing")),
        length if length > max_chars => Err(format!("the {name} is longer than {max_chars} characters")),
        _ if text.contains(char::REPLACEMENT_CHARACTER) => {
            Err(format!("the {name} has a damaged character. Save the file as UTF-8 again"))
        }
        _ => Ok(text),
    }
}
