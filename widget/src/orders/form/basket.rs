//! What the user has chosen so far. It stays in the widget until the order is placed.

use flowdesk_shared::orders::{Article, CostCenter, Item, Line, MAX_LINES, OrderForm, is_valid_quantity};
use serde::{Deserialize, Serialize};

use crate::words::Text;

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub enum Step {
    #[default]
    Quantities,
    CostCenter,
    Review,
}

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Basket {
    pub lines: Vec<Line>,
    pub cost_center: Option<CostCenter>,
    pub step: Step,
    /// The SKUs whose field holds no quantity, each with what it holds.
    #[serde(skip)]
    mistyped: Vec<(String, String)>,
}

impl Basket {
    /// What the form's arguments have asked for.
    pub fn filled_from(form: &OrderForm) -> Self {
        Self { lines: form.items.clone(), ..Self::default() }
    }

    pub fn articles(&self) -> Vec<Article> {
        let article =
            |line: &Line| Article { sku: line.sku.clone(), name: line.name.clone(), price_cents: line.price_cents };
        self.lines.iter().map(article).collect()
    }

    pub fn set_quantity(&mut self, article: &Article, typed: &str) {
        self.mistyped.retain(|(sku, _)| *sku != article.sku);
        let qty = if typed.is_empty() {
            Some(0)
        } else {
            typed.parse().ok().filter(|&qty| qty == 0 || is_valid_quantity(qty))
        };
        let Some(qty) = qty else { return self.mistyped.push((article.sku.clone(), typed.into())) };
        match self.lines.iter_mut().find(|line| line.sku == article.sku) {
            Some(line) => line.qty = qty,
            None => self.lines.push(Line {
                sku: article.sku.clone(),
                name: article.name.clone(),
                qty,
                price_cents: article.price_cents,
            }),
        }
        self.lines.retain(|line| line.qty > 0);
    }

    /// What an article's field shows, or as an error what was wrongly typed into it.
    pub fn field(&self, sku: &str) -> Result<String, String> {
        match self.mistyped.iter().find(|(other, _)| other == sku) {
            Some((_, typed)) => Err(typed.clone()),
            None => {
                Ok(self.lines.iter().find(|line| line.sku == sku).map(|line| line.qty.to_string()).unwrap_or_default())
            }
        }
    }

    pub fn problem(&self) -> Option<Text> {
        (!self.mistyped.is_empty())
            .then_some(Text::BadQuantity)
            .or((self.lines.len() > MAX_LINES).then_some(Text::TooManyLines))
    }

    pub fn can_go_on(&self) -> bool {
        !self.lines.is_empty()
            && self.problem().is_none()
            && (self.step == Step::Quantities || self.cost_center.is_some())
    }

    pub fn items(&self) -> Vec<Item> {
        self.lines.iter().map(|line| Item { sku: line.sku.clone(), qty: line.qty }).collect()
    }

    /// Takes today's names and prices. Quantities stay, since the user may have typed on meanwhile.
    pub fn reprice(&mut self, form: &OrderForm) {
        self.lines.retain(|line| !form.unknown_skus.contains(&line.sku));
        for line in &mut self.lines {
            if let Some(today) = form.items.iter().find(|today| today.sku == line.sku) {
                (line.name, line.price_cents) = (today.name.clone(), today.price_cents);
            }
        }
        // A field that has left the page can no longer be corrected.
        let shown = form.catalog.iter().map(|article| &article.sku).chain(self.lines.iter().map(|line| &line.sku));
        self.mistyped.retain(|(sku, _)| shown.clone().any(|shown| shown == sku));
        if self.cost_center.is_none() {
            let named = form.cost_centers.iter().find(|center| form.cost_center.as_ref() == Some(&center.id));
            self.cost_center = named.or(form.cost_centers.first()).cloned();
        }
        if self.lines.is_empty() {
            self.step = Step::Quantities;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn pen() -> Article {
        Article { sku: "PEN".into(), name: "Pen".into(), price_cents: 120 }
    }

    #[test]
    fn a_mistyped_quantity_blocks_the_way_until_it_is_corrected() {
        let mut basket = Basket::default();
        for typed in ["-1", "1.5", "10001", "1e2", "?"] {
            basket.set_quantity(&pen(), "2");
            assert!(basket.can_go_on());
            basket.set_quantity(&pen(), typed);
            assert!(!basket.can_go_on(), "{typed}");
        }
        basket.set_quantity(&pen(), "");
        assert!(basket.lines.is_empty() && basket.problem().is_none());
    }

    #[test]
    fn a_mistyped_quantity_in_the_basket_outlasts_a_turn_of_the_page() {
        let mut basket = Basket::default();
        basket.set_quantity(&pen(), "2");
        basket.set_quantity(&pen(), "2.5");
        basket.reprice(&OrderForm::default());
        assert_eq!(basket.field("PEN"), Err("2.5".into()));
    }

    #[test]
    fn new_prices_keep_the_quantities_and_a_withdrawn_article_leaves() {
        let mut basket = Basket { step: Step::Review, ..Basket::default() };
        basket.set_quantity(&pen(), "3");
        let today = Line { qty: 1, price_cents: 150, ..basket.lines[0].clone() };
        basket.reprice(&OrderForm { items: vec![today], ..OrderForm::default() });
        assert_eq!(basket.lines[0].total_cents(), 450);
        basket.reprice(&OrderForm { unknown_skus: vec!["PEN".into()], ..OrderForm::default() });
        assert_eq!((basket.lines.len(), basket.step), (0, Step::Quantities));
    }
}
