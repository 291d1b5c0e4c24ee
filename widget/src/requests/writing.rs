//! A write that a control makes.

use gloo::timers::callback::Timeout;
use leptos::prelude::*;

use super::reading::{PATIENCE_MS, use_refreshes};
use crate::chat::Failure;

pub struct Writing<I: 'static> {
    dispatch: Callback<I>,
    pub is_busy: Memo<bool>,
    /// Stays until the next try, or Refresh.
    pub failure: RwSignal<Option<Failure>>,
}

impl<I> Clone for Writing<I> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<I> Copy for Writing<I> {}

impl<I> Writing<I> {
    /// Does nothing while the last write is under way.
    pub fn send(self, input: I) {
        if !self.is_busy.get_untracked() {
            self.failure.set(None);
            self.dispatch.run(input);
        }
    }
}

/// `write` runs to its end in any case. `then` runs only if the component is still there, with `None` after a failure.
/// Otherwise the screen that has taken its place is refreshed, to show the effect.
pub fn use_writing<I, O, F>(write: impl Fn(&I) -> F + 'static, then: impl Fn(Option<O>) + 'static) -> Writing<I>
where
    I: Send + Sync + 'static,
    O: Clone + Send + Sync + 'static,
    F: Future<Output = Result<O, Failure>> + 'static,
{
    let (refreshes, failure) = (use_refreshes(), RwSignal::new(None));
    let write_and_refresh = move |input: &I| {
        let answer = write(input);
        async move {
            let answer = answer.await;
            if failure.is_disposed() {
                refreshes.refresh();
            }
            answer
        }
    };
    // A pending action keeps its owner alive. With one of its own, it does not keep a screen that has been left.
    let owner = StoredValue::new(Owner::new());
    let action = owner.read_value().with(|| Action::new_local(write_and_refresh));
    Effect::watch(
        move || action.value().get(),
        move |answer, _, _| {
            if let Some(answer) = answer.clone() {
                failure.set(answer.as_ref().err().cloned());
                then(answer.ok());
            }
        },
        false,
    );
    refreshes.on_refresh(move || failure.set(None));
    let dispatch = Callback::new(move |input| _ = action.dispatch_local(input));
    Writing { dispatch, is_busy: action.pending(), failure }
}

/// For a write that does no harm if it arrives twice. It counts as failed once it is overdue, so that it can be sent
/// again. A late answer is still taken.
pub fn use_repeatable_writing<I, O, F>(
    write: impl Fn(&I) -> F + 'static,
    then: impl Fn(Option<O>) + Copy + Send + Sync + 'static,
) -> Writing<I>
where
    I: Send + Sync + 'static,
    O: Clone + Send + Sync + 'static,
    F: Future<Output = Result<O, Failure>> + 'static,
{
    let (is_awaited, timer) = (RwSignal::new(false), StoredValue::new_local(None));
    let end = move |answer| {
        is_awaited.set(false);
        then(answer);
    };
    let Writing { dispatch, failure, .. } = use_writing(write, end);
    let give_up = move || {
        if is_awaited.get_untracked() {
            failure.set(Some(Failure::Overdue));
            end(None);
        }
    };
    let dispatch = Callback::new(move |input| {
        is_awaited.set(true);
        timer.set_value(Some(Timeout::new(PATIENCE_MS, give_up)));
        dispatch.run(input);
    });
    Writing { dispatch, is_busy: Memo::new(move |_| is_awaited.get()), failure }
}
