//! Finds the header among a file's first rows, in English or German.

use anyhow::bail;

use crate::text::quoted;

pub struct Column {
    pub name: &'static str,
    /// Headings, as [`normal`] writes them. The second kind counts only where there is none of the first.
    pub headings: [&'static str; 2],
    pub is_required: bool,
}

/// For each column, the index of its cell.
pub type Layout = Vec<Option<usize>>;

/// Lower-case letters and digits, without a remark in brackets or a currency at the end.
fn normal(heading: &str) -> String {
    let heading = heading.split(['(', '[']).next().unwrap_or_default().to_lowercase();
    let mut words: Vec<_> = heading.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty()).collect();
    while words.len() > 1 && words.pop_if(|word| ["in", "eur", "euro", "usd", "gbp", "chf"].contains(word)).is_some() {}
    words.concat()
}

impl Column {
    fn candidates(&self, cells: &[&str]) -> Vec<usize> {
        let matching = |headings: &str| {
            (0..cells.len())
                .filter(|&index| headings.split(' ').any(|heading| heading == normal(cells[index])))
                .collect()
        };
        self.headings
            .iter()
            .filter(|headings| !headings.is_empty())
            .map(|headings| matching(headings))
            .find(|found: &Vec<_>| !found.is_empty())
            .unwrap_or_default()
    }
}

/// Looks at rows until one is the header, and remembers the nearest miss.
pub struct HeaderSearch {
    columns: &'static [Column],
    nearest: Option<(u64, Vec<&'static str>)>,
    /// The header's other headings.
    pub ignored: Vec<String>,
}

impl HeaderSearch {
    /// How far down the header may be.
    pub const ROWS: usize = 50;

    pub fn new(columns: &'static [Column]) -> Self {
        Self { columns, nearest: None, ignored: Vec::new() }
    }

    pub fn look_at(&mut self, line: u64, cells: &[&str]) -> anyhow::Result<Option<Layout>> {
        let found: Vec<_> = self.columns.iter().map(|column| (column, column.candidates(cells))).collect();
        let missing: Vec<_> = found
            .iter()
            .filter(|(column, at)| column.is_required && at.is_empty())
            .map(|(column, _)| column.name)
            .collect();
        if !missing.is_empty() {
            let is_nearer = self.nearest.as_ref().is_none_or(|(_, before)| missing.len() < before.len());
            if is_nearer && found.iter().any(|(_, at)| !at.is_empty()) {
                self.nearest = Some((line, missing));
            }
            return Ok(None);
        }
        if let Some((column, at)) = found.iter().find(|(_, at)| at.len() > 1) {
            bail!(
                "line {line}: both {} and {} could be the {} column. Keep one.",
                quoted(cells[at[0]]),
                quoted(cells[at[1]]),
                column.name
            );
        }
        let layout: Layout = found.into_iter().map(|(_, at)| at.first().copied()).collect();
        let others = (0..cells.len()).filter(|&index| !layout.contains(&Some(index))).map(|index| cells[index].trim());
        self.ignored = others.filter(|heading| !heading.is_empty()).map(quoted).collect();
        Ok(Some(layout))
    }

    pub fn failure(&self) -> anyhow::Error {
        let names: Vec<_> = self.columns.iter().map(|column| column.name).collect();
        let problem = self.nearest.as_ref().map_or("no header row was found".into(), |(line, missing)| {
            format!("line {line}: the header has no {} column", missing.join(" and no "))
        });
        anyhow::anyhow!("{problem}. The columns are {}, in English or German.", names.join(", "))
    }
}
