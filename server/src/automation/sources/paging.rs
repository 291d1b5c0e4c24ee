//! Follows a list's pages, and notices when they lead nowhere.

use std::collections::HashSet;

use crate::support::error::{Error, Kind, Result};

const MAX_PAGES: usize = 1_000;
/// The service may send a few empty pages before more items.
const MAX_BARREN_PAGES: usize = 20;

pub struct Page<T> {
    pub items: Vec<T>,
    pub next: Option<String>,
}

impl<T> Page<T> {
    pub(super) fn map<U>(self, read: impl Fn(T) -> U) -> Page<U> {
        Page { items: self.items.into_iter().map(read).collect(), next: self.next }
    }
}

impl<T> Page<Option<T>> {
    pub(super) fn readable(self) -> Page<T> {
        Page { items: self.items.into_iter().flatten().collect(), next: self.next }
    }
}

#[derive(Default)]
pub struct Paging {
    next: Option<String>,
    ended: bool,
    links: HashSet<String>,
    ids: HashSet<String>,
    barren_pages: usize,
    is_looping: bool,
}

impl Paging {
    pub fn has_ended(&self) -> bool {
        self.ended
    }

    /// The link to ask for now; `None` for the first page.
    pub fn link(&self) -> Result<Option<String>> {
        if self.is_looping {
            return Err(endless());
        }
        Ok(self.next.clone())
    }

    /// The page's items that no earlier page had.
    pub fn take<T>(&mut self, page: Page<T>, id: impl Fn(&T) -> &str) -> Vec<T> {
        let mut items = page.items;
        items.retain(|item| self.ids.insert(id(item).to_owned()));
        self.barren_pages = if items.is_empty() { self.barren_pages + 1 } else { 0 };
        self.ended = page.next.is_none();
        self.is_looping = page.next.as_ref().is_some_and(|link| {
            !self.links.insert(link.clone()) || self.links.len() > MAX_PAGES || self.barren_pages > MAX_BARREN_PAGES
        });
        self.next = page.next;
        items
    }
}

pub fn endless() -> Error {
    Kind::Unclear.because("The service's pages do not come to an end, so the rest cannot be read.")
}
