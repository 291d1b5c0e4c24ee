//! The rows under a file's header, whatever its format.

use std::io::Read;
use std::path::Path;
use std::rc::Rc;

use anyhow::{bail, ensure};
use ssfmt::{FormatOptions, NumberFormat};

use super::columns::HeaderSearch;
use super::{delimited, workbook};

const MAX_FILE_BYTES: u64 = 50 << 20;
const MAX_ROWS: usize = 200_000;
/// As in Excel.
const MAX_COLUMNS: usize = 16_384;
pub const MAX_ROW_BYTES: usize = 1 << 20;

#[derive(Clone, Default)]
pub enum Cell {
    #[default]
    Empty,
    Text(String),
    Number(Number),
    /// Something that no column takes, such as "a date".
    Unusable(&'static str),
}

/// A number in a workbook.
#[derive(Clone)]
pub struct Number {
    pub value: f64,
    pub format: Option<Rc<NumberFormat>>,
}

impl Number {
    /// As Excel shows it in English, but with all digits where Excel would show `4.00638E+12`.
    pub fn shown(&self) -> String {
        let shown = self.format.as_ref().map(|format| format.format(self.value, &FormatOptions::default()));
        shown.filter(|shown| !shown.contains("E+")).unwrap_or_else(|| self.value.to_string())
    }
}

impl Cell {
    pub fn is_empty(&self) -> bool {
        matches!(self, Self::Empty)
    }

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
        if !cells.iter().all(Cell::is_empty) {
            ensure!(self.0.len() < MAX_ROWS, "line {line}: a file may have at most 200,000 rows");
            self.0.push(Row { line, cells });
        }
        Ok(())
    }
}

pub fn check_row_size(line: u64, columns: usize, bytes: usize) -> anyhow::Result<()> {
    ensure!(
        columns <= MAX_COLUMNS && bytes <= MAX_ROW_BYTES,
        "line {line}: a row may have at most 16,384 columns and 1 MiB. Remove the columns that are not needed, and \
         check that each quotation mark is closed."
    );
    Ok(())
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
    Ok(rows)
}
