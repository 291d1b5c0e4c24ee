//! Keeping elements in place, with their focus and open questions, while fresh data replaces theirs.
//!
//! A view that reads a memo, and after it a memo from which that one derives, misses a change in the second that leaves
//! the first as it was (`reactive_graph` 0.2). So it reads the second first, or one memo that holds both.

use leptos::prelude::*;

/// Draws `view` once `data` is there, and from then on only updates it.
pub fn when_some<T, V>(
    data: impl Into<Signal<Option<T>>>,
    view: impl Fn(Memo<T>) -> V + Send + 'static,
) -> impl IntoView
where
    T: Clone + PartialEq + Send + Sync + 'static,
    V: IntoView + 'static,
{
    let data = data.into();
    let is_there = Memo::new(move |_| data.read().is_some());
    move || {
        let first = is_there.get().then(|| data.get_untracked()).flatten()?;
        Some(view(latest(first, move || data.get())))
    }
}

/// The current state of one item of a keyed `<For>`.
pub fn follow_item<T>(list: Memo<Vec<T>>, item: T, key: fn(&T) -> &String) -> Memo<T>
where
    T: Clone + PartialEq + Send + Sync + 'static,
{
    let wanted = key(&item).clone();
    latest(item, move || list.read().iter().find(|item| *key(item) == wanted).cloned())
}

/// As [`follow_item`], for items that no one member tells apart.
pub fn follow_same<T>(list: Memo<Vec<T>>, item: T, is_same: fn(&T, &T) -> bool) -> Memo<T>
where
    T: Clone + PartialEq + Send + Sync + 'static,
{
    latest(item.clone(), move || list.read().iter().find(|other| is_same(&item, other)).cloned())
}

/// Holds the last value for the moment between its going and its view's.
fn latest<T>(first: T, current: impl Fn() -> Option<T> + Send + Sync + 'static) -> Memo<T>
where
    T: Clone + PartialEq + Send + Sync + 'static,
{
    Memo::new(move |last| current().unwrap_or_else(|| last.unwrap_or(&first).clone()))
}
