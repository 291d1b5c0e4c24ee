//! The two lists that can be imported, and what makes a row of each right.

use std::collections::BTreeSet;
use std::ops::Range;

use flowdesk_shared::orders::Article;

use super::moves::Moves;
use super::price::Prices;
use super::values::{MAX_NAME_CHARS, check_currency, key, price_unit};
use super::{Warnings, approvers, budget};
use crate::orders::queries::catalog::{CostCenterRule, List};
use crate::platform::store::{Store, Write};
use crate::platform::table::{Cell, Column, text};
use crate::support::error::Result;

const CURRENCY: Column = Column {
    name: "currency",
    headings: [
        "currency währung waehrung currencycode währungscode pricecurrency preiswährung",
        "curr cur ccy whg wkz währ isocurrency currencyiso currencykey ordercurrency währungsschlüssel währungskennzeichen",
    ],
    is_required: false,
};

pub trait Entry: Sized + PartialEq {
    const LIST: List;
    /// The first is the key.
    const COLUMNS: &[Column];
    /// The indices of the columns that hold money. The currency comes next; that and all later ones only qualify them.
    const MONEY: Range<usize>;

    /// `prices` has a reader for each column of money.
    fn read(cells: &[Cell], prices: &[Prices]) -> Result<Self, String>;
    fn key(&self) -> &str;
    fn warnings(_entries: &[Self]) -> Warnings {
        Vec::new()
    }
    async fn moves(_store: &Store, _entries: &[Self]) -> Result<Option<Moves>> {
        Ok(None)
    }
    async fn stored(store: &Store) -> Result<Vec<Self>>;
    async fn add(write: &mut Write, first_position: usize, entries: &[Self]) -> Result<()>;
}

impl Entry for Article {
    const LIST: List = List::Articles;
    const MONEY: Range<usize> = 2..3;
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
                "price preis unitprice einzelpreis stückpreis stueckpreis priceperunit preisprostück preisjestück",
                "netprice nettopreis preisnetto netto grossprice bruttopreis preisbrutto brutto listprice listenpreis",
            ],
            is_required: true,
        },
        CURRENCY,
        Column {
            name: "priceUnit",
            headings: [
                "priceunit priceunits pricingunit preiseinheit preiseinh pe pricequantity priceqty priceunitquantity priceunitqty unitsperprice preismenge pricebasis preisbasis",
                "per pro je priceper preisper preispro preisje",
            ],
            is_required: false,
        },
    ];

    fn read(cells: &[Cell], prices: &[Prices]) -> Result<Self, String> {
        check_currency(&cells[3], prices[0].currency)?;
        Ok(Self {
            sku: key(&cells[0], "SKU")?,
            name: text(&cells[1], "name", MAX_NAME_CHARS)?,
            price_cents: prices[0]
                .cents(&cells[2], price_unit(&cells[4])?)
                .map_err(|problem| format!("the price {problem}"))?,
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
    const MONEY: Range<usize> = 3..5;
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
        Column { name: "budget", headings: ["budget", "budgetamount budgetbetrag etat"], is_required: false },
        CURRENCY,
        Column {
            name: "budgetPeriod",
            headings: ["budgetperiod budgetzeitraum budgetperiode", "period zeitraum periode"],
            is_required: false,
        },
    ];

    fn read(cells: &[Cell], prices: &[Prices]) -> Result<Self, String> {
        let (id, name) = (key(&cells[0], "id")?, text(&cells[1], "name", MAX_NAME_CHARS)?);
        let approvers = match &cells[2] {
            Cell::Empty => Vec::new(),
            cell => {
                let one_line = text(cell, "list of approvers", 5_000)?;
                // A line break ends a name.
                approvers::read(if let Cell::Text(lines) = cell { lines } else { &one_line })?
            }
        };
        if !cells[Self::MONEY].iter().all(Cell::is_empty) {
            check_currency(&cells[5], prices[0].currency)?;
        }
        let limit = (!cells[3].is_empty()).then(|| prices[0].cents(&cells[3], None)).transpose();
        let auto_approve_below = limit.map_err(|problem| format!("autoApproveBelow {problem}"))?;
        let budget = budget::read(&cells[4], &cells[6], &prices[1])?;
        if let Some(what) = auto_approve_below.map(|_| "limit").or(budget.map(|_| "budget"))
            && approvers.is_empty()
        {
            return Err(format!(
                "it has a {what} but no approvers, so nobody could decide an order beyond it. Name an approver, or remove the {what}"
            ));
        }
        Ok(Self { id, name, approvers, auto_approve_below, budget })
    }

    fn key(&self) -> &str {
        &self.id
    }

    fn warnings(rules: &[Self]) -> Warnings {
        let unguarded = rules.iter().filter(|rule| rule.approvers.is_empty() && rule.auto_approve_below.is_none());
        let approvers = rules.iter().flat_map(|rule| &rule.approvers);
        let odd: BTreeSet<_> = approvers.filter(|name| !approvers::is_address_or_id(name)).collect();
        vec![
            ("No approvers and no limit, so every order passes", unguarded.map(|rule| rule.id.clone()).collect()),
            ("Approvers that are neither an address nor an object id", odd.into_iter().cloned().collect()),
        ]
    }

    async fn moves(store: &Store, rules: &[Self]) -> Result<Option<Moves>> {
        Moves::find(store, rules).await.map(Some)
    }

    async fn stored(store: &Store) -> Result<Vec<Self>> {
        store.all_cost_center_rules().await
    }

    async fn add(write: &mut Write, first_position: usize, entries: &[Self]) -> Result<()> {
        write.add_cost_centers(first_position, entries).await
    }
}
