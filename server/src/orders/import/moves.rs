//! What a new list of cost centres means for the orders that have been placed.

use std::collections::{HashMap, HashSet};

use super::Warnings;
use crate::orders::queries::catalog::CostCenterRule;
use crate::platform::store::{Store, Write};
use crate::support::error::Result;

pub struct Moves {
    /// Each cost centre that has orders and gets a new id, with that id.
    new_ids: Vec<(String, String)>,
    pub warnings: Warnings,
}

impl Moves {
    /// A cost centre has a new id if its name leaves one id and comes to exactly one other.
    pub async fn find(store: &Store, new: &[CostCenterRule]) -> Result<Self> {
        let (old, charged) = (store.all_cost_center_rules().await?, store.charged_cost_centers(None).await?);
        let has_orders: HashSet<_> = charged.iter().map(|center| &center.todays_id).collect();
        let (leaving, coming) = (by_name_without(&old, new), by_name_without(new, &old));
        let names: HashMap<_, _> = new.iter().map(|rule| (&rule.id, &rule.name)).collect();

        let (mut new_ids, mut renamed) = (Vec::new(), Vec::new());
        for CostCenterRule { id, name, .. } in old.iter().filter(|rule| has_orders.contains(&rule.id)) {
            let key = name.to_lowercase();
            match [&leaving, &coming].map(|ids| ids.get(&key).map(Vec::as_slice)) {
                [Some([from]), Some([to])] if from == id => new_ids.push((id.clone(), to.clone())),
                _ => {
                    renamed.extend(names.get(id).filter(|now| **now != name).map(|now| format!("{id} {name} → {now}")))
                }
            }
        }
        let (mut moving, mut staying) = (Vec::new(), Vec::new());
        for order in store.waiting_orders().await? {
            let id = order.center_id();
            match new_ids.iter().find(|(from, _)| from == id) {
                Some((_, to)) => moving.push(format!("{} ({to})", order.number())),
                None => staying.extend((!names.contains_key(id)).then(|| format!("{} ({id})", order.number()))),
            }
        }
        let warnings = vec![
            (
                "New ids, which take their orders along",
                new_ids.iter().map(|(from, to)| format!("{from} → {to}")).collect(),
            ),
            ("New names, whose sums and budgets include the id's earlier orders", renamed),
            ("Waiting orders that go to the approvers of a new id", moving),
            ("Waiting orders that stay with the approvers of a removed cost centre", staying),
        ];
        Ok(Self { new_ids, warnings })
    }

    /// `write` holds the new list.
    pub async fn apply(&self, write: &mut Write) -> Result<()> {
        write.move_orders(&self.new_ids).await?;
        write.remove_former_approvers().await
    }
}

/// By their names in lower case, the ids of those in `list` that `other` does not have with the same id and name.
fn by_name_without(list: &[CostCenterRule], other: &[CostCenterRule]) -> HashMap<String, Vec<String>> {
    let shared: HashSet<_> = other.iter().map(|rule| (&rule.id, rule.name.to_lowercase())).collect();
    let mut ids = HashMap::<_, Vec<_>>::new();
    for rule in list.iter().filter(|rule| !shared.contains(&(&rule.id, rule.name.to_lowercase()))) {
        ids.entry(rule.name.to_lowercase()).or_default().push(rule.id.clone());
    }
    ids
}
