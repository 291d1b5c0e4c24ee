//! Text files with commas, semicolons or tabs.

use std::io::Read;

use anyhow::ensure;
use chardetng::{EncodingDetector, Iso2022JpDetection, Utf8Detection};
use csv::{ByteRecord, StringRecord};

use super::columns::{HeaderSearch, Layout};
use super::sheet::{Cell, MAX_ROW_BYTES, Rows, check_row_size};

pub fn read(bytes: &[u8], search: &mut HeaderSearch) -> anyhow::Result<Rows> {
    let mut detector = EncodingDetector::new(Iso2022JpDetection::Deny);
    detector.feed(bytes, true);
    let text =
        detector.guess(Some(b"de"), Utf8Detection::Allow).decode(bytes).0.replace("\r\n", "\n").replace('\r', "\n");

    // The separator is the one with which a row reads as the header. With another, a row may seem too large.
    let mut too_large = None;
    for separator in [b';', b'\t', b','] {
        search.restart();
        let mut records = records(&text, separator);
        for record in records.by_ref().take(HeaderSearch::ROWS) {
            let Ok(Record { line, cells, .. }) = record else {
                too_large = record.err();
                break;
            };
            if let Some(layout) = search.look_at(line, &cells.iter().collect::<Vec<_>>())? {
                return rows(records, &cells, &layout);
            }
        }
    }
    Err(too_large.unwrap_or_else(|| search.failure()))
}

struct Record<'a> {
    line: u64,
    raw: &'a str,
    cells: StringRecord,
}

fn records(text: &str, separator: u8) -> impl Iterator<Item = anyhow::Result<Record<'_>>> {
    let input = text.as_bytes().take(0);
    let mut reader =
        csv::ReaderBuilder::new().delimiter(separator).has_headers(false).flexible(true).from_reader(input);
    let mut next = move || {
        // The reader keeps a whole row in memory, with 8 bytes for each cell.
        reader.get_mut().set_limit(MAX_ROW_BYTES as u64 + 1);
        let (start, mut cells) = (reader.position().clone(), ByteRecord::new());
        let was_read = reader.read_byte_record(&mut cells)?;
        // The reader counts the empty lines that it skipped as part of the record.
        let span = &text.as_bytes()[start.byte() as usize..reader.position().byte() as usize];
        let skipped = span.iter().take_while(|byte| **byte == b'\n').count();
        let line = start.line() + skipped as u64;
        check_row_size(line, cells.len(), span.len())?;
        let (raw, cells) = (str::from_utf8(&span[skipped..])?, StringRecord::from_byte_record(cells)?);
        Ok(was_read.then(|| Record { line, raw, cells: without_guards(cells, separator) }))
    };
    std::iter::from_fn(move || next().transpose())
}

/// Programs write `="007"` or `'007` to keep Excel from dropping zeros, some of them around every cell.
fn without_guards(record: StringRecord, separator: u8) -> StringRecord {
    if !record.as_slice().contains(['=', '\'']) {
        return record;
    }
    let has_odd_quotes = |cell: &str| cell.matches('"').count() % 2 == 1;
    let (cells, mut plain) = (Vec::from_iter(&record), StringRecord::new());
    let mut rest = &cells[..];
    while let [first, others @ ..] = rest {
        // The reader takes no quotation mark after the sign for one, and so has split `="a,b"`.
        let is_open = first.trim_start().starts_with("=\"") && has_odd_quotes(first);
        let end = is_open.then(|| others.iter().position(|cell| has_odd_quotes(cell))).flatten();
        let (parts, after) = rest.split_at(end.map_or(1, |end| end + 2));
        let cell = parts.join(&*char::from(separator).to_string());
        plain.push_field(&unguarded(cell.trim()).unwrap_or(cell));
        rest = after;
    }
    plain
}

fn unguarded(cell: &str) -> Option<String> {
    if let Some(number) = cell.strip_prefix('\'') {
        return number.chars().all(|c| c.is_ascii_digit() || ".,-".contains(c)).then(|| number.into());
    }
    let within = |text: &str, open: &str, close: &str| Some(text.strip_prefix(open)?.strip_suffix(close)?.to_owned());
    let formula = cell.strip_prefix('=')?.trim_start();
    let text = within(formula, "\"", "\"").or_else(|| within(formula, "T(\"", "\")"))?;
    // In `=""007""`, the marks were doubled for a field that was then not quoted.
    let doubled = within(&text, "\"", "\"").filter(|inner| !inner.is_empty() && !inner.contains('"'));
    Some(doubled.unwrap_or_else(|| text.replace("\"\"", "\"")))
}

fn rows<'a>(
    records: impl Iterator<Item = anyhow::Result<Record<'a>>>,
    header: &StringRecord,
    layout: &Layout,
) -> anyhow::Result<Rows> {
    let is_filled = |cell: &str| !cell.trim().is_empty();
    let width = (0..header.len()).rfind(|&index| is_filled(&header[index])).map_or(0, |last| last + 1);
    let mut rows = Rows::default();
    for record in records {
        let Record { line, raw, cells } = record?;
        let swallows_lines = cells.iter().any(|cell| cell.contains('\n')) && raw.matches('"').count() % 2 == 1;
        ensure!(!swallows_lines, "line {line}: a quotation mark is not closed");
        // In a row that has grown, 1,20 may have become two cells and pushed only an empty one out.
        let has_split_number = cells.len() > header.len()
            && layout.iter().flatten().any(|&at| {
                at + 1 < width
                    && raw.contains(&format!("{},{},", &cells[at], &cells[at + 1]))
                    && is_cents(&cells[at + 1])
            });
        ensure!(
            !has_split_number && !cells.iter().skip(width).any(is_filled),
            "line {line}: it has more cells than the header. Put a value that holds the separator, such as 1,20, in quotation marks."
        );
        rows.push(
            line,
            layout.iter().map(|at| at.and_then(|at| cells.get(at)).map(Cell::text).unwrap_or_default()).collect(),
        )?;
    }
    Ok(rows)
}

fn is_cents(cell: &str) -> bool {
    matches!(cell.bytes().take_while(u8::is_ascii_digit).count(), 1 | 2)
}
