//! Excel workbooks, read cell by cell so that a large or sparse sheet stays cheap.

use std::collections::HashMap;
use std::io::Cursor;
use std::rc::Rc;

use anyhow::{anyhow, bail, ensure};
use calamine::{DataRef, Dimensions, Reader, SheetType, SheetVisible, Xlsx};
use ssfmt::NumberFormat;

use super::columns::{HeaderSearch, Layout};
use super::sheet::{Cell, Number, Rows, check_row_size};
use crate::support::text::quoted;

const MAX_UNPACKED_BYTES: u128 = 250 << 20;

type Workbook<'a> = Xlsx<Cursor<&'a [u8]>>;

pub fn read(bytes: &[u8], search: &mut HeaderSearch) -> anyhow::Result<Rows> {
    let unpacked = zip::ZipArchive::new(Cursor::new(bytes)).map_err(damaged)?.decompressed_size();
    ensure!(unpacked.is_none_or(|size| size <= MAX_UNPACKED_BYTES), "a workbook may unpack to at most 250 MiB");
    let mut workbook = Xlsx::new(Cursor::new(bytes)).map_err(damaged)?;
    let sheets = workbook.sheets_metadata().to_vec();
    let mut found = None::<(String, Rows)>;
    for sheet in
        sheets.into_iter().filter(|sheet| sheet.typ == SheetType::WorkSheet && sheet.visible == SheetVisible::Visible)
    {
        match (read_sheet(&mut workbook, &sheet.name, search)?, &found) {
            (Some(_), Some((first, _))) => {
                bail!("the sheets {} and {} both hold a list. Keep one.", quoted(first), quoted(&sheet.name))
            }
            (Some(rows), None) => found = Some((sheet.name, rows)),
            (None, _) => {}
        }
    }
    found.map(|(_, rows)| rows).ok_or_else(|| search.failure())
}

fn damaged(cause: impl std::fmt::Display) -> anyhow::Error {
    anyhow!("it is not an .xlsx workbook, or it is damaged ({cause}). Open it in Excel and save it again.")
}

fn read_sheet(workbook: &mut Workbook, name: &str, search: &mut HeaderSearch) -> anyhow::Result<Option<Rows>> {
    search.restart();
    let mut merged = MergedCells::new(&workbook.merge_cells_by_sheet_name(name).map_err(damaged)?);
    let mut reader = workbook.worksheet_cells_reader(name).map_err(damaged)?;
    let formats = reader.styles().iter().map(|style| &style.number_format);
    let formats: Vec<_> =
        formats.map(|format| NumberFormat::parse(&format.as_ref()?.format_code).ok().map(Rc::new)).collect();
    let (mut rows, mut layout, mut rows_searched) = (Rows::default(), None::<Layout>, 0);
    let (mut line, mut bytes, mut cells) = (0, 0, Vec::<(usize, Cell)>::new());
    loop {
        let next = reader.next_cell_with_style_id().map_err(damaged)?;
        let next_line = next.as_ref().map(|(cell, _)| u64::from(cell.get_position().0) + 1);
        if next_line != Some(line) && !cells.is_empty() {
            let cell_at = |at: &Option<usize>| {
                cells.iter().find(|(column, _)| Some(*column) == *at).map(|(_, cell)| cell.clone())
            };
            match &layout {
                Some(layout) => {
                    let own = layout.iter().map(|at| cell_at(at).unwrap_or_default()).collect();
                    rows.push(line, merged.fill(line, layout, own))?;
                }
                None if rows_searched == HeaderSearch::ROWS => return Ok(None),
                None => {
                    let headings: Vec<_> =
                        cells.iter().map(|(_, cell)| if let Cell::Text(text) = cell { &**text } else { "" }).collect();
                    let found = search.look_at(line, &headings)?;
                    layout = found.map(|found| found.into_iter().map(|index| Some(cells[index?].0)).collect());
                    rows_searched += 1;
                }
            }
            cells.clear();
            bytes = 0;
        }
        let (Some((cell, style)), Some(next_line)) = (next, next_line) else { return Ok(layout.map(|_| rows)) };
        line = next_line;
        match convert(cell.get_value(), formats.get(style).cloned().flatten()) {
            Cell::Empty => {}
            value => {
                bytes += if let Cell::Text(text) = &value { text.len() } else { 0 };
                cells.push((cell.get_position().1 as usize, value));
                check_row_size(line, cells.len(), bytes)?;
            }
        }
    }
}

/// Cells that are merged down several rows. The file has their value in the first row only.
struct MergedCells {
    /// By first line and column.
    last_lines: HashMap<(u64, usize), u64>,
    /// By column: the latest such cell, and its last line.
    latest: HashMap<usize, (Cell, u64)>,
}

impl MergedCells {
    fn new(regions: &[Dimensions]) -> Self {
        let span =
            |Dimensions { start, end }: &Dimensions| ((u64::from(start.0) + 1, start.1 as usize), u64::from(end.0) + 1);
        Self { last_lines: regions.iter().map(span).collect(), latest: HashMap::new() }
    }

    /// The row as it looks. One with nothing of its own is only the lower part of the row above, and comes back empty.
    fn fill(&mut self, line: u64, layout: &Layout, mut cells: Vec<Cell>) -> Vec<Cell> {
        let mut has_own = false;
        for (cell, column) in cells.iter_mut().zip(layout).filter_map(|(cell, column)| Some((cell, (*column)?))) {
            if let Some(&last_line) = self.last_lines.get(&(line, column)) {
                self.latest.insert(column, (cell.clone(), last_line));
            } else if let Some((above, _)) = self.latest.get(&column).filter(|(_, last_line)| line <= *last_line) {
                *cell = above.clone();
                continue;
            }
            has_own |= !cell.is_empty();
        }
        if has_own { cells } else { Vec::new() }
    }
}

fn convert(value: &DataRef, format: Option<Rc<NumberFormat>>) -> Cell {
    match value {
        DataRef::Empty => Cell::Empty,
        DataRef::String(text) => Cell::text(text),
        DataRef::SharedString(text) => Cell::text(text),
        DataRef::Int(number) => Cell::Number(Number { value: *number as f64, format }),
        DataRef::Float(number) => Cell::Number(Number { value: *number, format }),
        DataRef::Bool(_) => Cell::Unusable("TRUE or FALSE"),
        DataRef::Error(_) => Cell::Unusable("a formula's error"),
        DataRef::DateTime(_) | DataRef::DateTimeIso(_) | DataRef::DurationIso(_) => Cell::Unusable("a date"),
    }
}
