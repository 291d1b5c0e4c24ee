//! What a list is drawn from, so that "nothing found" is not taken for "it never happened".

use flowdesk_shared::runs::{Coverage, RunList};
use leptos::prelude::*;

use crate::ui::{Notice, Tone, note};
use crate::words::{Text, format, joined};

#[component]
pub fn ListCoverage(list: RwSignal<Option<RunList>>, #[prop(into)] is_search: Signal<bool>) -> impl IntoView {
    let facts = Memo::new(move |_| {
        let list = list.read();
        let list = list.as_ref()?;
        Some((
            list.coverage?,
            list.as_of?,
            list.id_only_flows.clone(),
            list.next_cursor.is_none(),
            list.runs.is_empty(),
        ))
    });
    move || {
        let (Coverage { from, runs, searched }, as_of, id_only_flows, is_at_end, is_empty) = facts.get()?;
        let whole_since = from
            .map(|from| Text::HistoryBetween.with(&[&format::time(from), &format::time(as_of)]))
            .unwrap_or_default();
        let extent = Text::Searched.with(&[&format::number(searched), &format::number(runs)]);
        let extent = match is_search.get() {
            true if is_empty => joined(" ", &[&extent, &whole_since, Text::SearchHint.get()]),
            true => joined(" ", &[&extent, &whole_since]),
            false if is_at_end => whole_since,
            false => String::new(),
        };
        let id_only = (!id_only_flows.is_empty())
            .then(|| view! { <Notice tone=Tone::Info text=Text::IdOnlyFlows.with(&[&id_only_flows.join(", ")]) /> });
        Some(view! {
            {note(extent)}
            {id_only}
        })
    }
}
