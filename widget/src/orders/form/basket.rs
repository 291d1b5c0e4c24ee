//! What the user has chosen so far. It stays in the widget until the order is placed.

use flowdesk_shared::Order;
use flowdesk_shared::orders::{
    Article, CostCenter, Item, Line, MAX_LINES, OrderForm, PlaceOrderArgs, is_valid_quantity, total_cents,
};
use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, Default, PartialEq, PartialOrd, Serialize, Deserialize)]
pub enum Step {
    #[default]
    Quantities,
    CostCenter,
    Review,
}

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Basket {
    pub lines: Vec<Line>,
    pub cost_center: Option<CostCenter>,
    pub deliver_to: String,
    pub note: String,
    pub step: Step,
    /// It holds the person's own work, not only what was filled in for them.
    pub is_edited: bool,
    /// Takes the place of the draft's id once that has placed another order.
    pub request_id: Option<String>,
    /// Articles that were asked for, but are not in the catalogue.
    pub left_out: Vec<String>,
    /// A cost centre that was asked for but is not there, until another is chosen.
    pub lost_cost_center: Option<String>,
    /// The articles whose field holds no quantity, each with what it holds.
    pub mistyped: Vec<(Article, String)>,
    /// By SKU, the prices that the person knew before they changed.
    pub former_prices: Vec<(String, i64)>,
    pub currency: String,
    /// The currency that the person knew, if it has changed.
    pub former_currency: Option<String>,
    /// What calls have filled in, so that each counts once, however often its widget is loaded.
    pub prefills: Vec<String>,
}

/// An empty field stands for 0. The error is what was typed.
pub fn read_quantity(typed: &str) -> Result<u32, String> {
    match typed.trim() {
        "" => Ok(0),
        digits => digits.parse().ok().filter(|&qty| qty == 0 || is_valid_quantity(qty)).ok_or_else(|| typed.into()),
    }
}

impl Basket {
    /// At that order's prices, until it is repriced.
    pub fn repeating(order: Order) -> Self {
        Self {
            lines: order.items,
            cost_center: Some(CostCenter::new(order.cost_center, order.cost_center_name)),
            deliver_to: order.deliver_to.unwrap_or_default(),
            note: order.note.unwrap_or_default(),
            currency: order.currency,
            ..Self::default()
        }
    }

    pub fn articles(&self) -> Vec<Article> {
        self.mistyped.iter().map(|(article, _)| article.clone()).chain(self.lines.iter().map(Line::article)).collect()
    }

    /// With the mistyped ones, whose rows show a price too.
    pub fn items_to_price(&self) -> Vec<Item> {
        let item = |article: Article| Item { qty: self.quantity(&article.sku).unwrap_or(1), sku: article.sku };
        self.articles().into_iter().map(item).collect()
    }

    pub fn set_quantity(&mut self, article: &Article, typed: &str) {
        self.mistyped.retain(|(other, _)| other.sku != article.sku);
        self.left_out.retain(|name| *name != article.sku && *name != article.name);
        let qty = read_quantity(typed).ok();
        // What was valid a key ago, such as the 2000 of 20000, does not stay.
        self.mistyped.extend(qty.is_none().then(|| (article.clone(), typed.into())));
        let qty = qty.unwrap_or(0);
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

    /// An article's quantity, or as an error what was wrongly typed for it.
    pub fn quantity(&self, sku: &str) -> Result<u32, String> {
        match self.mistyped.iter().find(|(article, _)| article.sku == sku) {
            Some((_, typed)) => Err(typed.clone()),
            None => Ok(self.lines.iter().find(|line| line.sku == sku).map_or(0, |line| line.qty)),
        }
    }

    pub fn can_go_on(&self) -> bool {
        (1..=MAX_LINES).contains(&self.lines.len())
            && self.mistyped.is_empty()
            && (self.step == Step::Quantities || self.cost_center.is_some())
    }

    pub fn is_undecidable(&self) -> bool {
        let from = self.cost_center.as_ref().and_then(|center| center.undecidable_from_cents);
        from.is_some_and(|from| total_cents(&self.lines) >= from)
    }

    /// What makes two requests the same.
    pub fn contents(&self) -> PlaceOrderArgs {
        let given = |text: &str| Some(text.trim().to_owned()).filter(|text| !text.is_empty());
        PlaceOrderArgs {
            items: self.lines.iter().map(|line| Item { sku: line.sku.clone(), qty: line.qty }).collect(),
            cost_center: self.cost_center.as_ref().map(|center| center.id.clone()).unwrap_or_default(),
            note: given(&self.note),
            deliver_to: given(&self.deliver_to),
            ..PlaceOrderArgs::default()
        }
    }

    /// `order` has all its lines.
    pub fn is_placed_as(&self, order: &Order) -> bool {
        let terms = |basket: &Self| PlaceOrderArgs { items: Vec::new(), ..basket.contents() };
        self.has_just(&order.items) && self.mistyped.is_empty() && terms(self) == terms(&Self::repeating(order.clone()))
    }

    pub fn has_just(&self, lines: &[Line]) -> bool {
        lines.len() == self.lines.len() && lines.iter().all(|line| self.quantity(&line.sku) == Ok(line.qty))
    }

    /// What it holds beyond those lines.
    pub fn beyond(&self, ordered: &[Line]) -> Vec<Line> {
        let rest = |line: &Line| {
            let had = ordered.iter().find(|had| had.sku == line.sku).map_or(0, |had| had.qty);
            (line.qty > had).then(|| Line { qty: line.qty - had, ..line.clone() })
        };
        self.lines.iter().filter_map(rest).collect()
    }

    /// Each line whose price has changed, with the former one.
    pub fn price_changes(&self) -> Vec<(Line, i64)> {
        let change = |line: &Line| {
            let (_, former) =
                self.former_prices.iter().find(|(sku, former)| *sku == line.sku && *former != line.price_cents)?;
            Some((line.clone(), *former))
        };
        self.lines.iter().filter_map(change).collect()
    }

    /// Takes today's names and prices. Quantities stay, since the user may have typed on meanwhile.
    pub fn reprice(&mut self, form: &OrderForm) {
        let withdrawn = self.lines.extract_if(.., |line| form.unknown_skus.contains(&line.sku));
        self.left_out.extend(withdrawn.map(|line| line.name));
        let withdrawn = self.mistyped.extract_if(.., |(article, _)| form.unknown_skus.contains(&article.sku));
        self.left_out.extend(withdrawn.map(|(article, _)| article.name));
        for (article, _) in &mut self.mistyped {
            if let Some(today) = form.article(&article.sku) {
                *article = today;
            }
        }
        for line in &mut self.lines {
            let Some(today) = form.article(&line.sku) else { continue };
            if today.price_cents != line.price_cents && self.former_prices.iter().all(|(sku, _)| *sku != line.sku) {
                self.former_prices.push((line.sku.clone(), line.price_cents));
            }
            (line.name, line.price_cents) = (today.name, today.price_cents);
        }
        let former = std::mem::replace(&mut self.currency, form.currency.clone());
        if former != form.currency {
            self.former_currency = Some(former).filter(|former| !former.is_empty() && !self.lines.is_empty());
            self.former_prices.clear();
        }
        self.check_cost_center(form);
        if self.lines.is_empty() || !self.mistyped.is_empty() {
            self.step = Step::Quantities;
        }
    }

    fn check_cost_center(&mut self, form: &OrderForm) {
        let Some(chosen) = &mut self.cost_center else { return };
        let today = form.cost_centers.iter().find(|today| today.id == chosen.id);
        // Under another name, the id may be another department's.
        if let Some(today) = today.filter(|today| today.name == chosen.name) {
            chosen.clone_from(today);
        } else if today.is_some() || form.unknown_cost_center.as_ref() == Some(&chosen.id) {
            self.lost_cost_center = self.cost_center.take().map(|lost| format!("{} {}", lost.id, lost.name));
            if self.step == Step::Review {
                self.step = Step::CostCenter;
            }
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
    fn a_mistyped_quantity_stays_as_typed_and_blocks_the_way_until_it_is_corrected() {
        let mut basket = Basket::default();
        for typed in ["-1", "1.5", "2,5", "1.000", "10001", "1e2", "2 5"] {
            basket.set_quantity(&pen(), " 2");
            assert!(basket.can_go_on());
            basket.set_quantity(&pen(), typed);
            basket.reprice(&OrderForm::default());
            assert!(!basket.can_go_on() && basket.lines.is_empty(), "{typed}");
            assert_eq!((basket.quantity("PEN"), basket.articles()), (Err(typed.into()), vec![pen()]));
        }
        basket.set_quantity(&pen(), "");
        assert!(basket.articles().is_empty());
    }

    #[test]
    fn new_prices_keep_the_quantities_and_a_withdrawn_article_leaves() {
        let mut basket = Basket { step: Step::Review, ..Basket::default() };
        basket.set_quantity(&pen(), "3");
        let today = Line { qty: 1, price_cents: 150, ..basket.lines[0].clone() };
        basket.reprice(&OrderForm { items: vec![today], ..OrderForm::default() });
        assert_eq!((basket.lines[0].total_cents(), basket.price_changes()[0].1), (450, 120));
        basket.reprice(&OrderForm { unknown_skus: vec!["PEN".into()], ..OrderForm::default() });
        assert_eq!((basket.lines.len(), basket.step, basket.left_out), (0, Step::Quantities, vec!["Pen".into()]));
    }
}
