//! How a failure's flow differs from the one that last worked.

use flowdesk_shared::changes::NotCompared;
use flowdesk_shared::runs::{GetRunArgs, RunDetail};
use leptos::prelude::*;

use crate::nav::Screen;
use crate::runs::changes::change_list;
use crate::ui::{ScreenLink, Section, note};
use crate::words::{Text, format};

#[component]
pub fn Edits(detail: Memo<RunDetail>) -> impl IntoView {
    let facts = Memo::new(move |_| {
        let RunDetail { run, changes, unchanged_since, not_compared, .. } = &*detail.read();
        (GetRunArgs::of(run), changes.clone(), unchanged_since.clone(), *not_compared)
    });
    move || {
        let (own, changes, unchanged_since, not_compared) = facts.get();
        let verdict = match (&changes, not_compared) {
            (Some(changes), _) => match changes.saved {
                Some(saved) => Text::EditedAt.with(&[&format::time(saved)]),
                None => Text::EditedSinceSuccess.into(),
            },
            (_, Some(NotCompared::NoEarlierSuccess)) => Text::NoEarlierSuccess.into(),
            (_, Some(NotCompared::VersionNeverSeen)) => Text::VersionNeverSeen.into(),
            _ => unchanged_since.as_ref().map(|_| Text::NothingChanged.into())?,
        };
        let list = changes.as_ref().map(|changes| change_list(&changes.items));
        let success = changes.and_then(|changes| changes.last_good_run).or(unchanged_since).map(|run_id| {
            let screen = Screen::run(GetRunArgs { run_id, ..own });
            view! { <ScreenLink class="link later" label=Text::ShowLastSuccess screen /> }
        });
        Some(view! { <Section heading=Text::WhatChanged>{note(verdict)} {list} {success}</Section> })
    }
}
