//! A write that a control makes.

use leptos::prelude::*;

use super::reading::use_refreshes;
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
                then(answer.map_err(|why| failure.set(Some(why))).ok());
            }
        },
        false,
    );
    refreshes.on_refresh(move || failure.set(None));
    let dispatch = Callback::new(move |input| _ = action.dispatch_local(input));
    Writing { dispatch, is_busy: action.pending(), failure }
}
