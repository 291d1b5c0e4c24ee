//! The changes from one version to another.

use std::collections::{BTreeMap, BTreeSet};

use flowdesk_shared::changes::{Change, ChangeKind};
use serde_json::Value;

use super::outline::{Outline, Part};
use super::pairing::Pairing;
use super::settings::{Setting, Settings};
use crate::support::secrets::HIDDEN;
use crate::support::text::{clip, tidy};

const VALUE_CHARS: usize = 240;
/// How much of two long values' equal beginning is shown.
const CONTEXT_CHARS: usize = 60;
const SUCCEEDED: &str = "succeeded";

/// Those in the `failing` step come first, and then those in what it reads from.
pub fn compare(old: &Outline, new: &Outline, failing: Option<&str>) -> Vec<Change> {
    let pairing = Pairing::of(old, new);
    let earlier_name = pairing.pairs.iter().find(|(_, new)| Some(&*new.name) == failing).map(|(old, _)| &*old.name);
    let sources = &sources_of(new, failing) | &sources_of(old, earlier_name);
    let in_part = |part: &Part, change: Change| {
        let path =
            if part.is_trigger { format!("trigger.{}", change.path).trim_end_matches('.').into() } else { change.path };
        Change { step: Some(tidy(&part.name, 80)), path, suspect: !part.gives.is_disjoint(&sources), ..change }
    };
    let mut changes = Vec::new();
    for &(old_part, new_part) in &pairing.pairs {
        let renamed = (old_part.name != new_part.name).then(|| Change {
            kind: ChangeKind::Renamed,
            ..change("", Some(tidy(&old_part.name, 80)), Some(tidy(&new_part.name, 80)))
        });
        let own = differences(&pairing.renamed_settings(old_part), &new_part.settings);
        let own = renamed.into_iter().chain(own).chain(moves(&pairing, old_part, new_part));
        changes.extend(own.map(|change| in_part(new_part, change)));
    }
    let kind = |part: &Part| Some(tidy(part.kind().unwrap_or_default(), 80));
    for part in &pairing.added {
        let mut inputs = differences(&Settings::new(), &part.settings);
        inputs
            .retain(|it| Some(&*part.name) == failing && it.path.starts_with("inputs") && !it.path.contains(".host."));
        changes.extend([change("", None, kind(part))].into_iter().chain(inputs).map(|change| in_part(part, change)));
    }
    changes.extend(pairing.removed.iter().map(|part| in_part(part, change("", kind(part), None))));

    let mut outside = differences(&old.rest, &new.rest);
    if let Some((old_values, new_values)) = old.values.as_ref().zip(new.values.as_ref()) {
        outside.extend(differences(old_values, new_values));
        changes.extend(connections(&pairing, in_part));
    }
    let is_read = |path: &str| sources.iter().any(|source| path.to_lowercase().starts_with(&format!("{source}.")));
    changes.extend(outside.into_iter().map(|change| Change { suspect: is_read(&change.path), ..change }));
    changes.sort_by_key(|change| (failing.is_none() || change.step.as_deref() != failing, !change.suspect));
    changes
}

/// The step itself and all that it reads, also through other steps.
fn sources_of(outline: &Outline, step: Option<&str>) -> BTreeSet<String> {
    let mut sources =
        BTreeSet::from_iter(step.and_then(|name| outline.part(name)).map(|part| part.name.to_lowercase()));
    let mut others = Vec::from_iter(&outline.parts);
    loop {
        let read = Vec::from_iter(others.extract_if(.., |part| !part.gives.is_disjoint(&sources)));
        if read.is_empty() {
            return sources;
        }
        sources.extend(read.into_iter().flat_map(|part| part.reads.iter().cloned()));
    }
}

/// One change for all the steps that went from one connection to the same other.
fn connections(pairing: &Pairing, in_part: impl Fn(&Part, Change) -> Change) -> Vec<Change> {
    let mut alike = BTreeMap::<_, Vec<_>>::new();
    for (old, new) in pairing.pairs.iter().filter(|(old, new)| old.connection != new.connection) {
        let own = in_part(new, change("connection", old.connection.clone(), new.connection.clone()));
        alike.entry((&old.connection, &new.connection)).or_default().push(own);
    }
    let both =
        |a: Change, b: Change| Change { step: None, path: "connection".into(), suspect: a.suspect || b.suspect, ..a };
    alike.into_values().filter_map(|changes| changes.into_iter().reduce(both)).collect()
}

fn moves<'a>(pairing: &Pairing<'a>, old: &'a Part, new: &'a Part) -> impl Iterator<Item = Change> {
    let place = |container: &str, branch: &str| format!("{container} {branch}").trim().to_owned();
    let was_inside = old.inside.as_ref().map(|(container, branch)| place(pairing.new_name(container), branch));
    let is_inside = new.inside.as_ref().map(|(container, branch)| place(container, branch));
    let listed = |steps: &'a BTreeMap<String, String>, name: &dyn Fn(&'a str) -> &'a str| {
        let each = BTreeSet::from_iter(steps.iter().map(|(step, statuses)| format!("{} {statuses}", name(step))));
        Some(Vec::from_iter(each).join(", ")).filter(|text| !text.is_empty())
    };
    let (renamed, as_it_is) = (&|name| pairing.new_name(name), &|name| name);
    let has_moved = listed(past(old, &pairing.removed), renamed) != listed(past(new, &pairing.added), as_it_is);
    let (ran_after, runs_after) = (listed(&old.run_after, renamed), listed(&new.run_after, as_it_is));
    let order = (has_moved && ran_after != runs_after).then(|| change("runAfter", ran_after, runs_after));
    (was_inside != is_inside).then(|| change("inside", was_inside, is_inside)).into_iter().chain(order)
}

/// What a step runs after, but for steps that were put in or taken out before it, which are changes of their own.
fn past<'a>(step: &'a Part, only_here: &[&'a Part]) -> &'a BTreeMap<String, String> {
    let before = |step: &&'a Part| {
        let (name, _) =
            step.run_after.first_key_value().filter(|(_, it)| step.run_after.len() == 1 && *it == SUCCEEDED)?;
        only_here.iter().copied().find(|part| part.name == *name)
    };
    &std::iter::successors(Some(step), before).take(only_here.len() + 1).last().unwrap_or(step).run_after
}

fn differences(old: &Settings, new: &Settings) -> Vec<Change> {
    let difference = |path: &String| match (old.get(path), new.get(path)) {
        (Some(old), Some(new)) if old.is_same(new) => None,
        (Some(old), Some(new)) => {
            let [before, after] = side_by_side(old, new);
            Some(change(path, Some(before), Some(after)))
        }
        (old, new) => {
            let shown = |setting: &Setting| clip(&text(&setting.0), VALUE_CHARS);
            Some(change(path, old.map(shown), new.map(shown)))
        }
    };
    BTreeSet::from_iter(old.keys().chain(new.keys())).into_iter().filter_map(difference).collect()
}

/// Of long values, the part in which they differ. What is a secret in one version is one in the other.
fn side_by_side(old: &Setting, new: &Setting) -> [String; 2] {
    let texts = [old, new].map(|setting| text(&setting.0));
    if old.is_hidden() || new.is_hidden() {
        return [HIDDEN, HIDDEN].map(Into::into);
    } else if texts[0] == texts[1] && old.0 != new.0 {
        // One is a text, and the other a number or a truth value.
        return [old, new].map(|setting| setting.0.to_string());
    } else if texts.iter().all(|text| text.chars().count() <= VALUE_CHARS) {
        return texts;
    }
    let equal_start = texts[0].chars().zip(texts[1].chars()).take_while(|(a, b)| a == b).count();
    let skipped = equal_start.saturating_sub(CONTEXT_CHARS);
    texts.map(|text| {
        clip(
            &(skipped > 0).then_some('…').into_iter().chain(text.chars().skip(skipped)).collect::<String>(),
            VALUE_CHARS,
        )
    })
}

fn text(value: &Value) -> String {
    value.as_str().map_or_else(|| value.to_string(), Into::into)
}

fn change(path: &str, before: Option<String>, after: Option<String>) -> Change {
    let kind = match (&before, &after) {
        (None, _) => ChangeKind::Added,
        (_, None) => ChangeKind::Removed,
        _ => ChangeKind::Changed,
    };
    Change { path: tidy(path, 160), kind, before, after, ..Change::default() }
}
