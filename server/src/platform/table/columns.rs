//! Finds the header among a file's first rows: by its English or German headings, or as `--column` says.

use std::cmp::Reverse;

use anyhow::{Context, anyhow, bail, ensure};

use crate::support::text::{one_line, quoted, same_ignoring_case};

const HEADINGS_SHOWN: usize = 20;

pub struct Column {
    /// As `--column` and messages name it, in any letter case.
    pub name: &'static str,
    /// Headings in their normal form. The second kind counts only where there is none of the first.
    pub headings: [&'static str; 2],
    pub is_required: bool,
}

/// For each column, the index of its cell.
pub type Layout = Vec<Option<usize>>;

impl Column {
    fn candidates(&self, normal_cells: &[String]) -> Vec<usize> {
        let matching = |headings: &str| {
            (0..normal_cells.len()).filter(|&at| headings.split(' ').any(|known| known == normal_cells[at])).collect()
        };
        self.headings
            .iter()
            .filter(|headings| !headings.is_empty())
            .map(|headings| matching(headings))
            .find(|found: &Vec<_>| !found.is_empty())
            .unwrap_or_default()
    }
}

#[derive(Default)]
pub struct Header {
    pub line: u64,
    /// For each column, its heading as the file has it.
    pub headings: Vec<String>,
    pub ignored: Vec<String>,
    /// The text of the rows above it.
    pub title: String,
}

/// A row that is not the header.
struct Miss {
    line: u64,
    /// Indices of columns.
    missing: Vec<usize>,
    headings: Vec<String>,
    has_any_column: bool,
}

/// Looks at rows until one is the header, and remembers the nearest miss.
pub struct HeaderSearch {
    columns: &'static [Column],
    /// Gives a heading's normal form.
    normal: fn(&str) -> String,
    /// For each column, the heading that the user has named. An empty one leaves the column out.
    chosen: Vec<Option<String>>,
    above: String,
    nearest: Option<Miss>,
    pub header: Header,
}

impl HeaderSearch {
    /// How far down the header may be.
    pub const ROWS: usize = 50;

    /// `choices` is a list of `FIELD=HEADING` with commas. A comma that no `FIELD=` follows is part of a heading.
    pub fn new(columns: &'static [Column], normal: fn(&str) -> String, choices: &str) -> anyhow::Result<Self> {
        let (mut chosen, mut last) = (vec![None::<String>; columns.len()], None);
        for part in choices.split(',').filter(|_| !choices.is_empty()) {
            match (part.split_once('='), last.and_then(|at: usize| chosen[at].as_mut())) {
                (None, Some(heading)) => heading.extend([",", part]),
                (choice, _) => {
                    let (at, heading) = choice_among(columns, choice).with_context(|| {
                        format!(
                            "--column {} must be FIELD=HEADING with one of the fields {}",
                            quoted(part),
                            fields(columns)
                        )
                    })?;
                    let Column { name, is_required, .. } = columns[at];
                    ensure!(!is_required || !heading.trim().is_empty(), "--column {name}= needs a heading");
                    ensure!(chosen[at].replace(heading.into()).is_none(), "--column names {name} twice");
                    last = Some(at);
                }
            }
        }
        let chosen = chosen.iter().map(|heading| heading.as_deref().map(one_line)).collect();
        Ok(Self { columns, normal, chosen, above: String::new(), nearest: None, header: Header::default() })
    }

    /// Begins at the top again, of another sheet or with another separator.
    pub fn restart(&mut self) {
        self.above.clear();
    }

    pub fn look_at(&mut self, line: u64, cells: &[&str]) -> anyhow::Result<Option<Layout>> {
        let cells: Vec<_> = cells.iter().map(|cell| one_line(cell)).collect();
        let found = self.candidates(&cells);
        let is_needed =
            |at: usize| self.chosen[at].as_ref().map_or(self.columns[at].is_required, |heading| !heading.is_empty());
        let missing: Vec<_> = (0..found.len()).filter(|&at| is_needed(at) && found[at].is_empty()).collect();
        if !missing.is_empty() {
            self.above.extend(cells.iter().flat_map(|cell| [cell, " "]));
            let headings = cells.into_iter().filter(|cell| !cell.is_empty()).collect();
            let miss = Miss { line, missing, headings, has_any_column: found.iter().any(|at| !at.is_empty()) };
            let distance = |miss: &Miss| (miss.missing.len(), Reverse(miss.headings.len()));
            self.nearest = self.nearest.take().into_iter().chain([miss]).min_by_key(distance);
            return Ok(None);
        }
        if let Some((Column { name, .. }, at)) = self.columns.iter().zip(&found).find(|(_, at)| at.len() > 1) {
            let (first, second) = (quoted(&cells[at[0]]), quoted(&cells[at[1]]));
            let remedy =
                if first == second { "Rename one".into() } else { format!("Choose with --column {name}={first}") };
            bail!("line {line}: both {first} and {second} could be the {name} column. {remedy}.");
        }
        let layout: Layout = found.iter().map(|at| at.first().copied()).collect();
        let others = (0..cells.len()).filter(|&at| !layout.contains(&Some(at)) && !cells[at].is_empty());
        self.header = Header {
            line,
            headings: layout.iter().map(|at| at.map(|at| cells[at].clone()).unwrap_or_default()).collect(),
            ignored: others.map(|at| quoted(&cells[at])).collect(),
            title: std::mem::take(&mut self.above),
        };
        Ok(Some(layout))
    }

    /// For each column, the cells that could be its heading. One that the user has named is no other column's.
    fn candidates(&self, cells: &[String]) -> Vec<Vec<usize>> {
        let is_named = |cell: &str, heading: &str| !heading.is_empty() && same_ignoring_case(cell, heading);
        let is_taken = |cell: &str| self.chosen.iter().flatten().any(|heading| is_named(cell, heading));
        let free: Vec<_> =
            cells.iter().map(|cell| if is_taken(cell) { String::new() } else { (self.normal)(cell) }).collect();
        let of_column = |(column, chosen): (&Column, &Option<String>)| match chosen {
            Some(heading) => (0..cells.len()).filter(|&at| is_named(&cells[at], heading)).collect(),
            None => column.candidates(&free),
        };
        self.columns.iter().zip(&self.chosen).map(of_column).collect()
    }

    pub fn failure(&self) -> anyhow::Error {
        let remedy =
            format!("Say which is which with --column FIELD=HEADING; the fields are {}.", fields(self.columns));
        let Some(Miss { line, missing, headings, has_any_column }) = &self.nearest else {
            return anyhow!("no header row was found. {remedy}");
        };
        let name = |&at: &usize| self.chosen[at].as_deref().map_or(self.columns[at].name.into(), quoted);
        let missing = missing.iter().map(name).collect::<Vec<_>>().join(" and no ");
        let headings =
            headings.iter().take(HEADINGS_SHOWN).map(|heading| quoted(heading)).collect::<Vec<_>>().join(", ");
        match has_any_column {
            true => anyhow!("line {line}: the header has no {missing} column among {headings}. {remedy}"),
            false => anyhow!("no header row was found; line {line} has {headings}. {remedy}"),
        }
    }
}

fn choice_among<'a>(columns: &[Column], choice: Option<(&str, &'a str)>) -> Option<(usize, &'a str)> {
    let (field, heading) = choice?;
    Some((columns.iter().position(|column| same_ignoring_case(column.name, field))?, heading))
}

fn fields(columns: &[Column]) -> String {
    columns.iter().map(|column| column.name).collect::<Vec<_>>().join(", ")
}
