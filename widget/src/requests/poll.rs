//! Asking again while something is changing.

use gloo::timers::callback::Interval;
use leptos::prelude::*;

use super::visibility::Visibility;
use crate::chat::use_chat;

/// Every two seconds at first, and ever more seldom while nothing happens.
#[derive(Default)]
struct Pace {
    elapsed: u32,
    waited: u32,
}

impl Pace {
    /// Counts a second, and tells whether it is time to ask.
    fn tick(&mut self) -> bool {
        self.elapsed += 1;
        self.waited += 1;
        let is_due = self.waited >= (self.elapsed / 5).clamp(2, 30);
        if is_due {
            self.waited = 0;
        }
        is_due
    }
}

/// Calls `poll` now and then while the component can be seen. A change in `news` makes it quick again.
pub fn use_poll<N>(news: impl Fn() -> N + Send + Sync + 'static, poll: impl Fn() + 'static)
where
    N: PartialEq + Send + Sync + 'static,
{
    let news = Memo::new(move |_| news());
    keep_polling(Box::new(move || news.with(|_| ())), Box::new(poll));
}

/// Not generic, so that it is compiled once for all screens.
fn keep_polling(track_news: Box<dyn Fn()>, poll: Box<dyn Fn()>) {
    let (chat, visibility) = (use_chat(), expect_context::<Visibility>());
    let pace = StoredValue::new(Pace::default());
    Effect::new(move || {
        track_news();
        pace.set_value(Pace::default());
    });
    let tick = move || {
        if visibility.is_visible() && chat.can_read() && pace.write_value().tick() {
            poll();
        }
    };
    // Dropped, and so cancelled, with the component.
    StoredValue::new_local(Interval::new(1_000, move || untrack(&tick)));
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn polling_slows_from_two_seconds_to_thirty() {
        let mut pace = Pace::default();
        let due: Vec<u32> = (1..=600).filter(|_| pace.tick()).collect();
        assert_eq!(due[..3], [2, 4, 6]);
        assert_eq!(due[due.len() - 1] - due[due.len() - 2], 30);
    }
}
