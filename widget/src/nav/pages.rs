//! Moving through the server's pages, one shown at a time.

use serde::{Deserialize, Serialize};

/// The cursors that led to the page that is wanted.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Pages(Vec<String>);

impl Pages {
    pub fn cursor(&self) -> Option<String> {
        self.0.last().cloned()
    }

    pub fn is_first(&self) -> bool {
        self.0.is_empty()
    }

    /// `next` is the shown page's `nextCursor`.
    pub fn forward(&mut self, next: String) {
        if !self.0.contains(&next) {
            self.0.push(next);
        }
    }

    pub fn back(&mut self) {
        self.0.pop();
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn turning_twice_before_the_answer_moves_one_page() {
        let mut pages = Pages::default();
        pages.forward("b".into());
        pages.forward("b".into());
        assert_eq!(pages.cursor(), Some("b".into()));
        pages.back();
        assert!(pages.is_first());
    }
}
