//! What the order form needs: a page of the catalogue, the cost centres, and a draft id.

use flowdesk_shared::orders::{CostCenter, Item, Line, MAX_COST_CENTERS, OrderForm, OrderFormArgs};

use super::Orders;
use super::answer::cut;
use super::request::{Contents, check_request_id};
use super::search::MAX_WORDS;
use super::view::Rights;
use crate::orders::queries::catalog::{List, Origin};
use crate::orders::queries::orders::{Repetition, StoredOrder};
use crate::orders::queries::search_text::Searched;
use crate::platform::identity::Caller;
use crate::support::error::Result;
use crate::support::text::{same_ignoring_case, tidy};
use crate::support::time::{HOUR_MS, now_ms};
use crate::support::{cursor, size};

const LIST: &str = "catalog";
const PAGE: usize = 20;
const COST_CENTERS_BYTES: usize = 3_000;
/// A large basket does not crowd out the catalogue.
const LEAST_CATALOG_BYTES: usize = 4_000;
const PLACED_LINES_BYTES: usize = 2_000;

fn words(search: Option<&str>) -> Vec<String> {
    tidy(search.unwrap_or_default(), 200).split_whitespace().take(MAX_WORDS).map(Into::into).collect()
}

/// How many of the cost centres an answer lists. `room` counts only without the argument `costCenterLimit`.
pub fn centers_listed(centers: &[CostCenter], limit: Option<u32>, room: usize) -> usize {
    match limit {
        Some(limit) => centers.len().min(limit.clamp(1, MAX_COST_CENTERS) as usize),
        None => size::fitting(centers, room).min(size::MAX_ITEMS),
    }
}

fn has_just_ordered(last: &StoredOrder, items: &[Item]) -> bool {
    let is_wanted = |line: &Line| items.iter().any(|item| item.sku == line.sku && item.qty == line.qty);
    !last.status.is_void()
        && last.placed_at > now_ms() - HOUR_MS
        && last.lines.len() == items.len()
        && last.lines.iter().all(is_wanted)
}

impl Orders {
    pub async fn form(&self, caller: &Caller, args: OrderFormArgs) -> Result<OrderForm> {
        self.ensure_lists().await?;
        let after = cursor::decode(LIST, args.cursor.as_deref())?.unwrap_or(-1);
        let wanted = Contents::read(
            args.items.as_deref().unwrap_or_default(),
            args.note.as_deref(),
            args.deliver_to.as_deref(),
        )?;
        let (items, unknown_skus) = self.price(&wanted.items).await?;
        let (pricing, last) = (self.pricing().await?, self.store.last_order_of(&caller.id).await?);
        let mut form = OrderForm {
            draft_id: format!("draft-{}", uuid::Uuid::new_v4().simple()),
            currency: pricing.currency.clone(),
            sample: self.store.list_origin(List::Articles).await? == Origin::Sample,
            items,
            unknown_skus,
            just_ordered: last.as_ref().filter(|last| has_just_ordered(last, &wanted.items)).map(StoredOrder::number),
            note: wanted.note.or_else(|| last.as_ref()?.note.clone()),
            deliver_to: wanted.deliver_to.or_else(|| last?.deliver_to),
            ..OrderForm::default()
        };
        if let Some(draft_id) = &args.draft_id {
            form.draft_id.clone_from(draft_id);
            let request = Repetition::RequestId(check_request_id(draft_id)?);
            if let Some(placed) = self.store.repeated_order(&caller.id, request).await? {
                let mut order = Rights::of_owner(caller).show(&placed);
                cut(&mut order, size::fitting(&placed.lines, PLACED_LINES_BYTES));
                (form.order, form.just_ordered, form.note, form.deliver_to) = (Some(order), None, None, None);
            }
        }
        self.add_cost_centers(&mut form, &args).await?;
        self.add_rules(caller, &mut form.cost_centers, &pricing).await?;

        let search = self.search(Searched::Articles, words(args.search.as_deref())).await?;
        form.searched_for = search.nearest;
        let (positions, mut articles): (Vec<_>, Vec<_>) =
            self.store.find_articles(&search.words, after, PAGE + 1).await?.into_iter().unzip();
        let least = if form.items.is_empty() { 0 } else { LEAST_CATALOG_BYTES };
        let room = if args.cost_center_limit.is_some() { usize::MAX } else { size::room_beside(&form).max(least) };
        articles.truncate(size::fitting(&articles, room).min(PAGE));
        form.next_cursor = positions.get(articles.len()).map(|_| cursor::encode(LIST, positions[articles.len() - 1]));
        form.catalog = articles;
        Ok(form)
    }

    async fn add_cost_centers(&self, form: &mut OrderForm, args: &OrderFormArgs) -> Result<()> {
        let listed = |centers: &[CostCenter]| centers_listed(centers, args.cost_center_limit, COST_CENTERS_BYTES);
        let search = self.search(Searched::CostCenters, words(args.cost_center_search.as_deref())).await?;
        let most = args.cost_center_limit.map_or(size::MAX_ITEMS, |_| MAX_COST_CENTERS as usize);
        let mut centers = self.store.find_cost_centers(&search.words, most + 1).await?;
        if let Some(given) = args.cost_center.as_ref().filter(|given| !given.trim().is_empty()) {
            let chosen = self.cost_center(given).await?;
            form.cost_center = chosen.as_ref().map(|chosen| chosen.id.clone());
            form.unknown_cost_center = chosen.is_none().then(|| tidy(given, 100));
            if let Some(chosen) = chosen.filter(|chosen| !centers[..listed(&centers)].contains(chosen)) {
                centers.retain(|center| *center != chosen);
                centers.insert(0, chosen);
            }
        }
        form.more_cost_centers = !centers.split_off(listed(&centers)).is_empty();
        form.cost_centers = centers;
        Ok(())
    }

    /// The items at today's prices, and the SKUs that the catalogue lacks.
    pub(super) async fn price(&self, items: &[Item]) -> Result<(Vec<Line>, Vec<String>)> {
        let skus: Vec<_> = items.iter().map(|item| &*item.sku).collect();
        let mut articles = self.store.articles_by_sku(&skus).await?;
        let (mut lines, mut unknown) = (Vec::new(), Vec::new());
        for item in items {
            match articles.remove(&item.sku) {
                Some(article) => lines.push(Line {
                    sku: article.sku,
                    name: article.name,
                    qty: item.qty,
                    price_cents: article.price_cents,
                }),
                None => unknown.push(tidy(&item.sku, 64)),
            }
        }
        Ok((lines, unknown))
    }

    /// The cost centre with this id, or the only one with this id or name in any letter case.
    pub(super) async fn cost_center(&self, given: &str) -> Result<Option<CostCenter>> {
        let mut alike = self.cost_centers_called(given).await?;
        Ok(alike.pop().filter(|_| alike.is_empty()))
    }

    pub(super) async fn cost_centers_called(&self, given: &str) -> Result<Vec<CostCenter>> {
        if let Some(rule) = self.store.cost_center_rule(given.trim()).await? {
            return Ok(vec![CostCenter::new(rule.id, rule.name)]);
        }
        let mut alike = self.store.find_cost_centers(&words(Some(given)), 1_000).await?;
        alike.retain(|center| same_ignoring_case(&center.id, given) || same_ignoring_case(&center.name, given));
        Ok(alike)
    }
}
