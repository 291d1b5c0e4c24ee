//! Finds each step of the old version in the new one, also under another name.

use std::collections::{BTreeSet, HashMap, HashSet};

use super::outline::{Outline, Part};
use super::settings::{Setting, Settings};

pub(super) struct Pairing<'a> {
    /// The old part, and the new.
    pub pairs: Vec<(&'a Part, &'a Part)>,
    pub removed: Vec<&'a Part>,
    pub added: Vec<&'a Part>,
    /// By old name.
    new_names: HashMap<&'a str, &'a str>,
}

impl<'a> Pairing<'a> {
    pub fn of(old: &'a Outline, new: &'a Outline) -> Self {
        let by_name: HashMap<_, _> = new.parts.iter().map(|part| ((part.is_trigger, &part.name), part)).collect();
        let pairs = Vec::from_iter(
            old.parts.iter().filter_map(|part| Some((part, *by_name.get(&(part.is_trigger, &part.name))?))),
        );
        let kept: HashSet<_> = pairs.iter().map(|(part, _)| (part.is_trigger, &part.name)).collect();
        let [removed, added] = [old, new]
            .map(|it| it.parts.iter().filter(|part| !kept.contains(&(part.is_trigger, &part.name))).collect());
        let mut pairing = Self { pairs, removed, added, new_names: HashMap::new() };
        pairing.pair_by(|old, _, _| old.is_trigger);
        pairing.pair_by(|old, _, new| old.designer_id.is_some() && old.designer_id == new.designer_id);
        // Logic Apps gives steps no id. A step that reads a renamed one is found in the round after that.
        while pairing.pair_by(|_, settings, new| *settings == new.settings) || pairing.pair_by_place() {}
        pairing
    }

    /// A step without an id that was renamed and also edited still does the same in the same place.
    fn pair_by_place(&mut self) -> bool {
        let names = self.new_names.clone();
        let place = |part: &Part| {
            let steps = part.inside.iter().map(|(container, _)| container).chain(part.run_after.keys());
            BTreeSet::from_iter(steps.map(|step| names.get(&**step).map_or(step.clone(), |new| new.to_string())))
        };
        self.pair_by(|old, _, new| old.designer_id.is_none() && old.kind() == new.kind() && place(old) == place(new))
    }

    /// Pairs those that are alike only with each other, since a copy of a step keeps its id. Says whether any were.
    fn pair_by(&mut self, are_alike: impl Fn(&Part, &Settings, &Part) -> bool) -> bool {
        let candidates = |old: &&'a Part| {
            let settings = self.renamed_settings(old);
            let alike =
                self.added.iter().filter(|new| old.is_trigger == new.is_trigger && are_alike(old, &settings, new));
            Vec::from_iter(alike.map(|new| (*old, *new)))
        };
        let all: Vec<_> = self.removed.iter().flat_map(candidates).collect();
        let is_only = |(old, new): &&(&Part, &Part)| {
            all.iter().filter(|it| it.0.name == old.name || it.1.name == new.name).count() == 1
        };
        let found: Vec<_> = all.iter().filter(is_only).copied().collect();
        for &(old, new) in &found {
            self.removed.retain(|part| part.name != old.name);
            self.added.retain(|part| part.name != new.name);
            self.new_names.insert(&old.name, &new.name);
        }
        self.pairs.extend(&found);
        !found.is_empty()
    }

    pub fn new_name(&self, old: &'a str) -> &'a str {
        self.new_names.get(old).unwrap_or(&old)
    }

    /// An old part's settings, with the steps' new names in their expressions, as the designer rewrites them.
    pub fn renamed_settings(&self, old: &Part) -> Settings {
        let mut settings = old.settings.clone();
        for (old_name, new_name) in self.new_names.iter().filter(|(name, _)| old.reads.contains(&name.to_lowercase())) {
            for Setting(value, _) in settings.values_mut() {
                if let Some(text) = value.as_str() {
                    *value = text.replace(&format!("('{old_name}')"), &format!("('{new_name}')")).into();
                }
            }
        }
        settings
    }
}

impl Part {
    /// Its operation, or else its type.
    pub(super) fn kind(&self) -> Option<&str> {
        ["inputs.host.operationId", "type"]
            .iter()
            .find_map(|path| self.settings.get(*path).filter(|it| !it.is_hidden())?.0.as_str())
    }
}
