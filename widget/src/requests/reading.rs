//! Reading what a screen shows.

use std::pin::Pin;
use std::rc::Rc;

use flowdesk_shared::answer::Omission;
use gloo::timers::callback::Interval;
use leptos::prelude::*;

use super::poll::use_poll;
use super::visibility::Visibility;
use crate::chat::Failure;

/// A tool answers within 10 s. After this long the person is told, and need not wait for the bridge's minute.
pub(super) const PATIENCE_MS: u32 = 15_000;

/// The screen's Refresh and Try again: all its reads are made again, and its old errors go.
#[derive(Clone, Copy, Default)]
pub struct Refreshes(Trigger);

pub fn use_refreshes() -> Refreshes {
    expect_context()
}

impl Refreshes {
    pub fn refresh(self) {
        self.0.notify();
    }

    pub fn on_refresh(self, then: impl Fn() + 'static) {
        let then: Box<dyn Fn()> = Box::new(then);
        Effect::watch(move || self.0.track(), move |_, _, _| then(), false);
    }
}

#[derive(Clone, Copy)]
pub struct Reading {
    pub is_busy: ReadSignal<bool>,
    /// Stays until a read succeeds.
    pub failure: ReadSignal<Option<Failure>>,
    pub has_data: Memo<bool>,
    again: Trigger,
    /// The answer lacks something because the service was away.
    has_outage: StoredValue<bool>,
}

impl Reading {
    /// An answer that is still under way then counts for nothing.
    pub fn read_again(self) {
        self.again.notify();
    }

    /// Reads again while something is still loading, and less often while the service is away.
    pub fn fill_in(self, omissions: Memo<Vec<Omission>>) {
        self.poll_while(move || omissions.read().iter().any(|omission| omission.loading), move || omissions.get());
        self.outlast(omissions);
    }

    /// Only the second half of [`Reading::fill_in`], for a screen that polls by a rule of its own.
    pub fn outlast(self, omissions: Memo<Vec<Omission>>) {
        Effect::new(move || self.has_outage.set_value(omissions.read().iter().any(Omission::is_outage)));
    }

    /// Reads again now and then, and sooner after a change in `news`.
    pub fn poll_while<N>(self, is_changing: impl Fn() -> bool + 'static, news: impl Fn() -> N + Send + Sync + 'static)
    where
        N: PartialEq + Send + Sync + 'static,
    {
        use_poll(news, move || {
            if is_changing() && !self.is_busy.get() {
                self.read_again();
            }
        });
    }
}

/// Reads into `data` now, whenever `query` changes, and on Refresh. `data` stays as it is while that lasts or fails.
pub fn use_reading<Q, D, F>(
    data: RwSignal<Option<D>>,
    query: impl Fn() -> Q + Send + Sync + 'static,
    fetch: impl Fn(Q) -> F + Copy + 'static,
) -> Reading
where
    Q: Clone + PartialEq + Send + Sync + 'static,
    D: Clone + Send + Sync + 'static,
    F: Future<Output = Result<D, Failure>> + 'static,
{
    let query = Memo::new(move |_| query());
    let read = move || -> PendingRead {
        let answer = fetch(query.get_untracked());
        Box::pin(async move { answer.await.map(|fresh| Rc::new(move || data.set(Some(fresh.clone()))) as ShowAnswer) })
    };
    keep_reading(Box::new(move || query.with(|_| ())), Rc::new(read), Memo::new(move |_| data.read().is_some()))
}

type ShowAnswer = Rc<dyn Fn()>;
type PendingRead = Pin<Box<dyn Future<Output = Result<ShowAnswer, Failure>>>>;

/// Not generic, so that it is compiled once for all screens.
fn keep_reading(track_query: Box<dyn Fn()>, read: Rc<dyn Fn() -> PendingRead>, has_data: Memo<bool>) -> Reading {
    let (refreshes, again) = (use_refreshes(), Trigger::new());
    let ((is_busy, set_busy), (failure, set_failure)) = (signal(true), signal(None::<Failure>));
    let (visibility, has_outage) = (expect_context::<Visibility>(), StoredValue::new(false));
    // A resource would wait for its slow answer before it asked anew. So each read has its own, which the next ends.
    Effect::new(move || {
        refreshes.0.track();
        again.track();
        track_query();
        set_busy.set(true);
        let look = move || {
            let is_away = has_outage.get_value() || failure.read_untracked().as_ref().is_some_and(Failure::is_outage);
            if is_busy.get_untracked() {
                set_failure.set(Some(Failure::Overdue));
            } else if is_away && visibility.is_visible() {
                again.notify();
            }
        };
        StoredValue::new_local(Interval::new(PATIENCE_MS, look));
        let read = read.clone();
        let answer = LocalResource::new(move || untrack(|| read()));
        Effect::new(move || {
            let Some(answer) = answer.get() else { return };
            set_busy.set(false);
            set_failure.set(answer.map(|show| show()).err());
        });
    });
    Reading { is_busy, failure, has_data, again, has_outage }
}
