//! Choosing among the user's environments.

use flowdesk_shared::runs::{Environment, EnvironmentList, ListEnvironmentsArgs};
use leptos::prelude::*;

use crate::host;
use crate::ui::parts::{option, select};
use crate::ui::{Node, Text};

thread_local! {
    /// `None` until they have been asked for.
    static ALL: ArcRwSignal<Option<Vec<Environment>>> = ArcRwSignal::default();
}

/// Reads the environments once. Without them there is simply no choice.
pub fn load() {
    if ALL.with(|all| all.read().is_none()) {
        ALL.with(|all| *all.write() = Some(Vec::new()));
        load_page(None);
    }
}

fn load_page(cursor: Option<String>) {
    host::call("list_environments", &ListEnvironmentsArgs { cursor }, |answer| {
        let Ok(EnvironmentList { environments, next_cursor }) = answer else { return };
        ALL.with(|all| all.write().get_or_insert_default().extend(environments));
        if next_cursor.is_some() {
            load_page(next_cursor);
        }
    });
}

/// `chosen` is an id, a name, or empty for the default.
pub fn picker(chosen: &str, choose: impl Fn(&str) + 'static) -> Node {
    let all = ALL.with(|all| all.read());
    let all = all.as_deref().unwrap_or_default();
    let named = all.iter().find(|each| each.id.eq_ignore_ascii_case(chosen) || each.name.eq_ignore_ascii_case(chosen));
    let current = named.or(all.iter().find(|each| each.is_default));
    select("environment", Text::Environment, current.map_or("", |current| &current.id), Box::new(choose))
        .children(all.iter().map(|each| option(&each.id, &each.name)))
        .only_if(all.len() > 1)
}
