//! What has changed between two versions of a flow, as a before and an after under each step.

use flowdesk_shared::changes::{Change, ChangeKind};
use leptos::prelude::*;

use super::labels;
use crate::ui::{Badge, Tone, note};
use crate::words::{Text, dotted};

pub fn change_list(items: &[Change]) -> AnyView {
    let of_step = |changes: &[Change]| {
        let Change { step, suspect, .. } = &changes[0];
        let name = step.as_deref().map_or(Text::WholeFlow.into(), labels::step_name);
        let lines: Vec<_> = changes.iter().map(change).collect();
        view! {
            <div class="change">
                <p class="name">{name}</p>
                {suspect.then(|| view! { <Badge tone=Tone::Warning text=Text::Suspect small=true /> })}
                {lines}
            </div>
        }
    };
    let steps: Vec<_> = items.chunk_by(|a, b| (&a.step, a.suspect) == (&b.step, b.suspect)).map(of_step).collect();
    view! { <div class="list">{steps}</div> }.into_any()
}

fn change(Change { path, kind, before, after, .. }: &Change) -> AnyView {
    let what = match kind {
        ChangeKind::Added => Text::Added.get(),
        ChangeKind::Removed => Text::Removed.get(),
        ChangeKind::Renamed => Text::Renamed.get(),
        ChangeKind::Changed => "",
    };
    let side = |label: Text, class: &'static str, own: &Option<String>, other: &Option<String>| {
        let own = own.as_deref()?;
        let [start, different, end] = split(own, other.as_deref().unwrap_or(own)).map(String::from);
        Some(view! {
            <div class=class>
                <dt>{label}</dt>
                <dd>{start}<mark>{different}</mark>{end}</dd>
            </div>
        })
    };
    view! {
        {note(dotted(&[&setting_name(path), what]))}
        <dl class="sides">
            {side(Text::AsItWas, "before", before, after)}{side(Text::AsItIs, "after", after, before)}
        </dl>
    }
    .into_any()
}

/// Without the parts of the path that every setting has.
fn setting_name(path: &str) -> String {
    match path.trim_start_matches("trigger.") {
        "runAfter" => Text::RunsAfter.into(),
        "inside" => Text::Inside.into(),
        "connection" => Text::Connection.into(),
        path => path.trim_start_matches("inputs.parameters.").trim_start_matches("inputs.").replace('.', " › "),
    }
}

/// The beginning that `own` shares with `other`, the words that differ, and the shared end.
fn split<'a>(own: &'a str, other: &str) -> [&'a str; 3] {
    let shared = |pairs: &mut dyn Iterator<Item = (char, char)>| -> usize {
        pairs.take_while(|(a, b)| a == b).map(|(a, _)| a.len_utf8()).sum()
    };
    if own == other {
        return [own, "", ""];
    }
    let start = own[..shared(&mut own.chars().zip(other.chars()))].trim_end_matches(char::is_alphanumeric).len();
    let end = own.len() - shared(&mut own[start..].chars().rev().zip(other[start..].chars().rev()));
    let end = own.len() - own[end..].trim_start_matches(char::is_alphanumeric).len();
    [&own[..start], &own[start..end], &own[end..]]
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn whole_words_are_marked_as_different() {
        let (long, short) = ("@body('Größe')?['VendorNumber']", "@body('Größe')?['Vendor']");
        assert_eq!(split(long, short), ["@body('Größe')?['", "VendorNumber", "']"]);
        assert_eq!(split(short, long), ["@body('Größe')?['", "Vendor", "']"]);
        assert_eq!(split("ä", "ö"), ["", "ä", ""]);
    }
}
