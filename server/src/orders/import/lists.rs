//! The two lists that can be imported, and what makes a row of each right.

use std::collections::{BTreeSet, HashMap};

use anyhow::bail;
use flowdesk_shared::orders::Article;
use uuid::Uuid;

use super::columns::Column;
use super::price::Prices;
use super::sheet::{Cell, Row};
use crate::error::Result;
use crate::store::catalog::{CostCenterRule, List};
use crate::store::{Store, Write};
use crate::text::{one_line, quoted};

const MAX_KEY_CHARS: usize = 64;
const MAX_NAME_CHARS: usize = 300;
const PROBLEMS_SHOWN: usize = 10;

pub trait Entry: Sized + PartialEq {
    const LIST: List;
    /// The first is the key, and the last holds money.
    const COLUMNS: &[Column];

    fn read(cells: &[Cell], prices: &Prices) -> Result<Self, String>;
    fn key(&self) -> &str;
    fn doubts(_entries: &[Self]) -> Vec<(&'static str, Vec<String>)> {
        Vec::new()
    }
    async fn stored(store: &Store) -> Result<Vec<Self>>;
    async fn add(write: &mut Write, first_position: usize, entries: &[Self]) -> Result<()>;
}

pub fn entries<T: Entry>(rows: Vec<Row>, currency: &str) -> anyhow::Result<Vec<T>> {
    let prices = Prices::of_column(rows.iter().filter_map(|row| row.cells.last()), currency);
    let (mut entries, mut lines, mut problems) = (Vec::new(), HashMap::new(), Vec::new());
    for Row { line, cells } in rows {
        let entry =
            T::read(&cells, &prices).and_then(|entry| match *lines.entry(entry.key().to_owned()).or_insert(line) {
                first if first == line => Ok(entry),
                first => {
                    Err(format!("duplicate {} {}, repeated from line {first}", T::COLUMNS[0].name, quoted(entry.key())))
                }
            });
        match entry {
            Ok(entry) => entries.push(entry),
            Err(problem) => problems.push(format!("line {line}: {problem}.")),
        }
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

fn text(cell: &Cell, name: &str, max_chars: usize) -> Result<String, String> {
    let text = match cell {
        Cell::Empty => String::new(),
        Cell::Text(text) => one_line(text),
        Cell::Number(number, padding) => format!("{number:0padding$}"),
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

fn key(cell: &Cell, name: &str) -> Result<String, String> {
    let key = text(cell, name, MAX_KEY_CHARS)?;
    let is_rounded = match cell {
        Cell::Number(number, _) => number.abs() >= 1e15,
        _ => key.contains("E+") && key.replace(',', ".").parse::<f64>().is_ok(),
    };
    if is_rounded {
        return Err(format!(
            "the {name} {} has lost digits in Excel. Format the column as text and enter it again",
            quoted(&key)
        ));
    }
    Ok(key)
}

impl Entry for Article {
    const LIST: List = List::Articles;
    const COLUMNS: &[Column] = &[
        Column {
            name: "SKU",
            headings: [
                "sku artikelnummer artikelnr artnr articlenumber articleno itemnumber itemno partnumber productcode produktnummer",
                "bestellnummer bestellnr nummer nr number code id",
            ],
            is_required: true,
        },
        Column {
            name: "name",
            headings: [
                "name bezeichnung artikelbezeichnung artikelname produktname productname itemname articlename",
                "description beschreibung artikel article item product produkt title titel",
            ],
            is_required: true,
        },
        Column {
            name: "price",
            headings: [
                "price preis unitprice einzelpreis stückpreis stueckpreis",
                "netprice nettopreis preisnetto netto grossprice bruttopreis preisbrutto brutto listprice listenpreis",
            ],
            is_required: true,
        },
    ];

    fn read(cells: &[Cell], prices: &Prices) -> Result<Self, String> {
        Ok(Self {
            sku: key(&cells[0], "SKU")?,
            name: text(&cells[1], "name", MAX_NAME_CHARS)?,
            price_cents: prices.cents(&cells[2]).map_err(|problem| format!("the price {problem}"))?,
        })
    }

    fn key(&self) -> &str {
        &self.sku
    }

    async fn stored(store: &Store) -> Result<Vec<Self>> {
        store.all_articles().await
    }

    async fn add(write: &mut Write, first_position: usize, entries: &[Self]) -> Result<()> {
        write.add_articles(first_position, entries).await
    }
}

impl Entry for CostCenterRule {
    const LIST: List = List::CostCenters;
    const COLUMNS: &[Column] = &[
        Column {
            name: "id",
            headings: [
                "id kostenstellennummer kostenstellennr costcenterid costcentreid",
                "kostenstelle kst costcenter costcentre nummer nr number code",
            ],
            is_required: true,
        },
        Column {
            name: "name",
            headings: ["name bezeichnung", "description beschreibung abteilung department"],
            is_required: true,
        },
        // Required, though its cells may be empty: a misspelt heading must not let every order pass.
        Column {
            name: "approvers",
            headings: [
                "approvers approver genehmiger genehmigende freigeber freigebende",
                "verantwortlich verantwortliche",
            ],
            is_required: true,
        },
        Column {
            name: "autoApproveBelow",
            headings: [
                "autoapprovebelow freigabegrenze automatischunter autofreigabeunter automatischgenehmigenunter automatischfreigebenunter",
                "limit threshold grenze freigrenze",
            ],
            is_required: false,
        },
    ];

    fn read(cells: &[Cell], prices: &Prices) -> Result<Self, String> {
        let names =
            if matches!(cells[2], Cell::Empty) { String::new() } else { text(&cells[2], "list of approvers", 5_000)? };
        let mut approvers: Vec<_> =
            names.split([',', ';', '|', ' ']).filter(|name| !name.is_empty()).map(str::to_lowercase).collect();
        approvers.sort();
        approvers.dedup();
        let limit = Some(&cells[3]).filter(|cell| !matches!(cell, Cell::Empty)).map(|cell| prices.cents(cell));
        Ok(Self {
            id: key(&cells[0], "id")?,
            name: text(&cells[1], "name", MAX_NAME_CHARS)?,
            approvers,
            auto_approve_below: limit.transpose().map_err(|problem| format!("autoApproveBelow {problem}"))?,
        })
    }

    fn key(&self) -> &str {
        &self.id
    }

    fn doubts(rules: &[Self]) -> Vec<(&'static str, Vec<String>)> {
        let unguarded = rules.iter().filter(|rule| rule.approvers.is_empty() && rule.auto_approve_below.is_none());
        let approvers = rules.iter().flat_map(|rule| &rule.approvers);
        let odd: BTreeSet<_> = approvers.filter(|name| !name.contains('@') && Uuid::try_parse(name).is_err()).collect();
        vec![
            ("No approvers and no limit, so every order passes", unguarded.map(|rule| rule.id.clone()).collect()),
            ("Approvers that are neither an address nor an object id", odd.into_iter().cloned().collect()),
        ]
    }

    async fn stored(store: &Store) -> Result<Vec<Self>> {
        store.all_cost_center_rules().await
    }

    async fn add(write: &mut Write, first_position: usize, entries: &[Self]) -> Result<()> {
        write.add_cost_centers(first_position, entries).await
    }
}
