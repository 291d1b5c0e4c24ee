//! Replacing the catalogue or the cost centres from a file, whole or not at all.

mod approvers;
mod budget;
mod currency;
mod heading;
mod lists;
mod moves;
mod price;
mod values;

use std::collections::HashMap;
use std::fmt;
use std::path::Path;

use anyhow::{Context, anyhow, ensure};

use self::heading::Unit;
use self::price::Prices;
use super::currency::DEFAULT_CURRENCY;
use crate::orders::queries::catalog::{List, Origin};
use crate::platform::store::Store;
use crate::platform::table::{self, Cell, Header, HeaderSearch, Row};
use crate::support::text::quoted;

pub use lists::Entry;

const ROWS_PER_STEP: usize = 5_000;

/// What is allowed but may be a slip, each with what it concerns.
type Warnings = Vec<(&'static str, Vec<String>)>;

pub struct Import<T> {
    entries: Vec<T>,
    /// `None` if neither the user, the file nor the catalogue in use names one.
    currency: Option<String>,
    ignored_columns: Vec<String>,
}

/// How a file differs from the list in use.
pub struct Changes {
    total: usize,
    added: Vec<String>,
    changed: Vec<String>,
    removed: Vec<String>,
    /// Whole sentences.
    notes: Vec<String>,
    warnings: Warnings,
}

impl<T: Entry> Import<T> {
    /// `columns` and `currency` are what `--column` and `--currency` say.
    pub async fn read(store: &Store, path: &Path, columns: &str, currency: Option<&str>) -> anyhow::Result<Self> {
        let sold_in = store.list_currencies().await?.prices;
        let read = || {
            if let (List::CostCenters, Some(limits), Some(prices)) = (T::LIST, currency, &sold_in) {
                ensure!(
                    limits == prices,
                    "the catalogue is in {prices}, so limits in {limits} could not be compared with an order's total. \
                     To change the currency, import the catalogue first"
                );
            }
            let mut search = HeaderSearch::new(T::COLUMNS, heading::normal, columns)?;
            let rows = table::read(path, &mut search)?;
            Self::of_rows(rows, search.header, currency.or(sold_in.as_deref()))
        };
        read().with_context(|| format!("{} was not imported, and nothing has changed", path.display()))
    }

    fn of_rows(mut rows: Vec<Row>, header: Header, known_currency: Option<&str>) -> anyhow::Result<Self> {
        rows.retain(|row| !row.cells[..T::MONEY.end].iter().all(Cell::is_empty));
        ensure!(!rows.is_empty(), "there are no rows under the header, and an empty list would stop all orders");
        let currency = known_currency.unwrap_or(DEFAULT_CURRENCY);
        let reader = |heading: &String| {
            let unit = Unit::read(heading, &header.title, currency)
                .map_err(|problem| anyhow!("line {}: {problem}.", header.line))?;
            ensure!(
                unit.per == 1 || matches!(T::LIST, List::Articles),
                "line {}: the heading {} names a quantity. Remove it.",
                header.line,
                quoted(heading)
            );
            // A file has one decimal mark, so any of its amounts may show which.
            Ok(Prices::of_column(rows.iter().flat_map(|row| &row.cells[T::MONEY]), currency, unit))
        };
        let prices = header.headings[T::MONEY].iter().map(reader).collect::<anyhow::Result<Vec<_>>>()?;
        let names_currency = |row: &Row| {
            prices.iter().zip(&row.cells[T::MONEY]).any(|(prices, cell)| prices.names_currency(cell))
                || !row.cells[T::MONEY.end].is_empty()
        };
        let currency = (known_currency.is_some() || rows.iter().any(names_currency)).then(|| currency.into());
        Ok(Self { entries: entries(rows, &prices)?, currency, ignored_columns: header.ignored })
    }

    pub async fn changes(&self, store: &Store) -> anyhow::Result<Changes> {
        let replaces_samples = store.list_origin(T::LIST).await? == Origin::Sample;
        let stored = if replaces_samples { Vec::new() } else { T::stored(store).await? };
        let mut old: HashMap<_, _> = stored.iter().map(|entry| (entry.key(), entry)).collect();
        let (mut added, mut changed) = (Vec::new(), Vec::new());
        for entry in &self.entries {
            match old.remove(entry.key()) {
                None => added.push(entry.key().into()),
                Some(before) if before != entry => changed.push(entry.key().into()),
                Some(_) => {}
            }
        }
        let removed = stored.iter().map(T::key).filter(|key| old.contains_key(key)).map(Into::into).collect();
        let mut warnings = vec![("Ignored columns", self.ignored_columns.clone())];
        warnings.extend(T::warnings(&self.entries));
        warnings.extend(T::moves(store, &self.entries).await?.into_iter().flat_map(|moves| moves.warnings));
        let mut notes = Vec::from_iter(self.currency.iter().map(|currency| format!("Amounts are in {currency}.")));
        if let (List::Articles, Some(prices)) = (T::LIST, &self.currency) {
            notes.extend(super::currency::limits_note(prices, store.list_currencies().await?.limits.as_deref()));
        }
        if replaces_samples {
            notes.push("This list takes the place of the samples.".into());
        }
        Ok(Changes { total: self.entries.len(), added, changed, removed, notes, warnings })
    }

    pub fn count(&self) -> usize {
        self.entries.len()
    }

    /// `progress` is told how many rows have been written.
    pub async fn apply(&self, store: &Store, progress: impl Fn(usize)) -> anyhow::Result<()> {
        let moves = T::moves(store, &self.entries).await?;
        let mut write = store.replace_list(T::LIST, Origin::Import).await?.context("the database has no such list")?;
        write.set_currency(T::LIST, self.currency.as_deref()).await?;
        for (step, entries) in self.entries.chunks(ROWS_PER_STEP).enumerate() {
            T::add(&mut write, step * ROWS_PER_STEP, entries).await?;
            progress(step * ROWS_PER_STEP + entries.len());
        }
        if let Some(moves) = moves {
            moves.apply(&mut write).await?;
        }
        Ok(write.commit().await?)
    }
}

fn entries<T: Entry>(rows: Vec<Row>, prices: &[Prices]) -> anyhow::Result<Vec<T>> {
    let mut lines = HashMap::new();
    table::each_row(rows, |Row { line, cells }| {
        let entry = T::read(&cells, prices)?;
        match *lines.entry(entry.key().to_owned()).or_insert(line) {
            first if first == line => Ok(entry),
            first => {
                Err(format!("duplicate {} {}, repeated from line {first}", T::COLUMNS[0].name, quoted(entry.key())))
            }
        }
    })
}

impl fmt::Display for Changes {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        const NAMED: usize = 10;
        let Self { total, added, changed, removed, .. } = self;
        let unchanged = total - added.len() - changed.len();
        write!(
            out,
            "{} added, {} changed, {} removed, {unchanged} unchanged; {total} in all.",
            added.len(),
            changed.len(),
            removed.len()
        )?;
        let warnings = self.warnings.iter().map(|(label, keys)| (*label, keys));
        for (label, keys) in [("Added", added), ("Changed", changed), ("Removed", removed)].into_iter().chain(warnings)
        {
            if !keys.is_empty() {
                write!(
                    out,
                    "\n{label}: {}{}",
                    keys[..keys.len().min(NAMED)].join(", "),
                    if keys.len() > NAMED { ", …" } else { "" }
                )?;
            }
        }
        self.notes.iter().try_for_each(|note| write!(out, "\n{note}"))
    }
}
