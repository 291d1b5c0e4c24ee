//! Moving through the server's pages, one shown at a time.

use super::parts::button;
use super::{Node, Text, el};

#[derive(Default)]
pub struct Pages {
    /// The cursors that led to the page that is wanted.
    trail: Vec<String>,
    /// The shown page's `nextCursor`.
    pub next: Option<String>,
}

impl Pages {
    pub fn cursor(&self) -> Option<String> {
        self.trail.last().cloned()
    }

    pub fn number(&self) -> usize {
        self.trail.len()
    }

    pub fn turn(&mut self, forward: bool) {
        if forward {
            self.trail.extend(self.next.take());
        } else {
            self.next = self.trail.pop();
        }
    }
}

/// The buttons for turning pages, left out while there is only one.
pub fn view(pages: &Pages, turn: impl Fn(bool) + Copy + 'static) -> Node {
    let (has_previous, has_more) = (pages.number() > 0, pages.next.is_some());
    let turner = |id, text, possible: bool| button(id, text).class("quiet").inert_if(!possible);
    el("div actions paging")
        .child(turner("previous", Text::Previous, has_previous).on_click(move || turn(false)))
        .child(turner("more", Text::ShowMore, has_more).on_click(move || turn(true)))
        .only_if((has_previous || has_more) && crate::host::can_read())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn turning_twice_before_the_answer_moves_one_page() {
        let mut pages = Pages { next: Some("b".into()), ..Pages::default() };
        pages.turn(true);
        pages.turn(true);
        assert_eq!((pages.number(), pages.cursor()), (1, Some("b".into())));
        pages.turn(false);
        assert_eq!(pages.cursor(), None);
    }
}
