//! What the order form needs: a page of the catalogue, the cost centres, and a draft id.

use flowdesk_shared::orders::{CostCenter, Item, Line, OrderForm, OrderFormArgs};

use super::Orders;
use super::place::{check_request_id, merged};
use super::view::Rights;
use crate::error::Result;
use crate::identity::Caller;
use crate::store::catalog::{List, Origin};
use crate::store::orders::Repetition;
use crate::text::{same_ignoring_case, tidy};
use crate::{cursor, size};

const LIST: &str = "catalog";
const PAGE: usize = 20;
const COST_CENTERS_BYTES: usize = 3_000;
const MAX_SEARCH_WORDS: usize = 8;

fn words(search: Option<&str>) -> Vec<String> {
    tidy(search.unwrap_or_default(), 200).split_whitespace().take(MAX_SEARCH_WORDS).map(Into::into).collect()
}

impl Orders {
    pub async fn form(&self, caller: &Caller, args: OrderFormArgs) -> Result<OrderForm> {
        self.ensure_lists().await?;
        let after = cursor::decode(LIST, args.cursor.as_deref())?.unwrap_or(-1);
        let (items, unknown_skus) = self.price(&merged(&args.items.unwrap_or_default())?).await?;
        let mut form = OrderForm {
            draft_id: format!("draft-{}", uuid::Uuid::new_v4().simple()),
            currency: self.pricing().await?.currency,
            sample: self.store.list_origin(List::Articles).await? == Origin::Sample,
            items,
            unknown_skus,
            ..OrderForm::default()
        };
        if let Some(draft_id) = args.draft_id {
            let placed =
                self.store.repeated_order(&caller.id, Repetition::RequestId(check_request_id(&draft_id)?)).await?;
            (form.draft_id, form.order) = (draft_id, placed.map(|order| Rights::of_owner(caller).show(&order)));
        }

        let mut centers =
            self.store.find_cost_centers(&words(args.cost_center_search.as_deref()), size::MAX_ITEMS + 1).await?;
        if let Some(given) = &args.cost_center
            && let Some(chosen) = self.cost_center(given).await?
        {
            form.cost_center = Some(chosen.id.clone());
            if !centers
                .iter()
                .take(size::fitting(&centers, COST_CENTERS_BYTES).min(size::MAX_ITEMS))
                .any(|center| *center == chosen)
            {
                centers.retain(|center| *center != chosen);
                centers.insert(0, chosen);
            }
        }
        form.more_cost_centers =
            !centers.split_off(size::fitting(&centers, COST_CENTERS_BYTES).min(size::MAX_ITEMS)).is_empty();
        form.cost_centers = centers;

        let (positions, mut articles): (Vec<_>, Vec<_>) =
            self.store.find_articles(&words(args.search.as_deref()), after, PAGE + 1).await?.into_iter().unzip();
        // A large basket does not crowd out the catalogue.
        articles.truncate(size::fitting(&articles, size::room_beside(&form).max(4_000)).min(PAGE));
        form.next_cursor = positions.get(articles.len()).map(|_| cursor::encode(LIST, positions[articles.len() - 1]));
        form.catalog = articles;
        Ok(form)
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
        if let Some(rule) = self.store.cost_center_rule(given.trim()).await? {
            return Ok(Some(CostCenter { id: rule.id, name: rule.name }));
        }
        let mut alike = self.store.find_cost_centers(&words(Some(given)), 1_000).await?;
        alike.retain(|center| same_ignoring_case(&center.id, given) || same_ignoring_case(&center.name, given));
        Ok(alike.pop().filter(|_| alike.is_empty()))
    }
}
