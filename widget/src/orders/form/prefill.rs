//! Filling the basket with what a call's arguments ask for.

use flowdesk_shared::orders::{CostCenter, OrderForm, OrderFormArgs};
use serde_json::json;

use super::basket::{Basket, Step};

fn prefill(args: &OrderFormArgs) -> Option<String> {
    let parts = json!([args.items, args.cost_center, args.note, args.deliver_to]);
    (parts != json!([null, null, null, null])).then(|| parts.to_string())
}

fn named_center(form: &OrderForm) -> Option<CostCenter> {
    form.cost_centers.iter().find(|center| form.cost_center.as_ref() == Some(&center.id)).cloned()
}

impl Basket {
    /// `form` answers `args`. A cost centre is chosen only if it was named, or is the only one.
    pub fn filled_from(form: &OrderForm, args: &OrderFormArgs) -> Self {
        let lists_all = !form.more_cost_centers && args.cost_center_search.is_none();
        let only = match &form.cost_centers[..] {
            [only] if lists_all && form.unknown_cost_center.is_none() => Some(only.clone()),
            _ => None,
        };
        Self {
            lines: form.items.clone(),
            cost_center: named_center(form).or(only),
            deliver_to: args.deliver_to.clone().or(form.deliver_to.clone()).unwrap_or_default(),
            note: args.note.clone().or(form.note.clone()).unwrap_or_default(),
            left_out: form.unknown_skus.clone(),
            lost_cost_center: form.unknown_cost_center.clone(),
            currency: form.currency.clone(),
            prefills: vec![prefill(args).unwrap_or_default()],
            ..Self::default()
        }
    }

    /// Whether a later call for the same draft asks for something new. A basket that version 0.1 saved cannot tell.
    pub fn lacks(&self, args: &OrderFormArgs) -> bool {
        !self.prefills.is_empty() && prefill(args).is_some_and(|asked| !self.prefills.contains(&asked))
    }

    /// What that call does not name stays, since the model does not know what the person has entered.
    pub fn fill_in(&mut self, form: &OrderForm, args: &OrderFormArgs) {
        for line in &form.items {
            self.set_quantity(&line.article(), &line.qty.to_string());
        }
        let unknown: Vec<_> = form.unknown_skus.iter().filter(|sku| !self.left_out.contains(sku)).cloned().collect();
        self.left_out.extend(unknown);
        if args.cost_center.is_some() {
            (self.cost_center, self.lost_cost_center) = (named_center(form), form.unknown_cost_center.clone());
        }
        args.deliver_to.iter().for_each(|place| self.deliver_to.clone_from(place));
        args.note.iter().for_each(|note| self.note.clone_from(note));
        self.prefills.extend(prefill(args));
        self.step = Step::Quantities;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn center(id: &str) -> CostCenter {
        CostCenter::new(id.into(), id.into())
    }

    #[test]
    fn a_cost_centre_is_chosen_only_if_it_was_named_or_is_the_only_one() {
        let chosen = |form: &OrderForm, is_searched: bool| {
            let args =
                OrderFormArgs { cost_center_search: is_searched.then(|| "A".into()), ..OrderFormArgs::default() };
            Basket::filled_from(form, &args).cost_center
        };
        let two = OrderForm { cost_centers: vec![center("A"), center("B")], ..OrderForm::default() };
        assert_eq!(chosen(&two, false), None);
        assert_eq!(chosen(&OrderForm { cost_center: Some("B".into()), ..two }, false), Some(center("B")));
        let one = OrderForm { cost_centers: vec![center("A")], ..OrderForm::default() };
        assert_eq!((chosen(&one, false), chosen(&one, true)), (Some(center("A")), None));
        assert_eq!(chosen(&OrderForm { unknown_cost_center: Some("B".into()), ..one }, false), None);
    }
}
