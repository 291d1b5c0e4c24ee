//! The rows under a file's header, whatever its format.

use std::io::Read;
use std::path::Path;

use anyhow::{bail, ensure};

use super::columns::HeaderSearch;
use super::{delimited, workbook};

const MAX_FILE_BYTES: u64 = 50 << 20;
const MAX_ROWS: usize = 200_000;

#[derive(Clone, Default)]
pub enum Cell {
    #[default]
    Empty,
    Text(String),
    /// A workbook's number, and the digits to which its format pads it with zeros.
    Number(f64, usize),
    /// Something that no column takes, such as "a date".
    Unusable(&'static str),
}

impl Cell {
    pub fn text(text: &str) -> Self {
        // ="007" is how programs keep Excel from dropping zeros.
        match text.trim().strip_prefix("=\"").and_then(|rest| rest.strip_suffix('"')).unwrap_or(text.trim()) {
            "" => Self::Empty,
            text => Self::Text(text.into()),
        }
    }
}

pub struct Row {
    pub line: u64,
    /// In the order of the wanted columns.
    pub cells: Vec<Cell>,
}

/// Leaves out empty rows, and stops at the limit.
#[derive(Default)]
pub struct Rows(pub Vec<Row>);

impl Rows {
    pub fn push(&mut self, line: u64, cells: Vec<Cell>) -> anyhow::Result<()> {
        if cells.iter().any(|cell| !matches!(cell, Cell::Empty)) {
            ensure!(self.0.len() < MAX_ROWS, "line {line}: a file may have at most 200,000 rows");
            self.0.push(Row { line, cells });
        }
        Ok(())
    }
}

pub fn read(path: &Path, search: &mut HeaderSearch) -> anyhow::Result<Vec<Row>> {
    let mut bytes = Vec::new();
    std::fs::File::open(path)?.take(MAX_FILE_BYTES + 1).read_to_end(&mut bytes)?;
    ensure!(bytes.len() as u64 <= MAX_FILE_BYTES, "a file may be at most 50 MiB");
    let Rows(rows) = match bytes[..] {
        [] => bail!("the file is empty"),
        [b'P', b'K', 3, 4, ..] => workbook::read(&bytes, search)?,
        [0xD0, 0xCF, 0x11, 0xE0, ..] => {
            bail!("it is an old .xls or a password-protected workbook. Save it as plain .xlsx or CSV.")
        }
        _ => delimited::read(&bytes, search)?,
    };
    ensure!(!rows.is_empty(), "there are no rows under the header, and an empty list would stop all orders");
    Ok(rows)
}
