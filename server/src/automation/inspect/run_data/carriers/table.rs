//! Tables as text, with commas, semicolons or tabs between their cells.

use csv::{ReaderBuilder, StringRecord, WriterBuilder};

use super::html::is_secret_label;
use crate::support::secrets::HIDDEN;

/// `None` unless it is a table in which a heading names a secret.
pub fn without_secrets(text: &str) -> Option<String> {
    let (headings, _) = text.split_once('\n')?;
    let delimiter = [b'\t', b';', b','].into_iter().find(|sign| headings.as_bytes().contains(sign))?;
    let mut reader = ReaderBuilder::new().delimiter(delimiter).flexible(true).from_reader(text.as_bytes());
    let headings = reader.headers().ok().filter(|headings| headings.iter().any(is_secret_label))?.clone();
    let rows: Vec<StringRecord> = reader.records().flatten().collect();
    rows.first().filter(|row| row.len() == headings.len())?;
    let is_secret = Vec::from_iter(headings.iter().map(is_secret_label));
    let mut writer = WriterBuilder::new().delimiter(delimiter).flexible(true).from_writer(Vec::new());
    writer.write_record(&headings).ok()?;
    for row in &rows {
        let cells =
            row.iter().enumerate().map(|(at, cell)| if is_secret.get(at) == Some(&true) { HIDDEN } else { cell });
        writer.write_record(cells).ok()?;
    }
    String::from_utf8(writer.into_inner().ok()?).ok()
}
