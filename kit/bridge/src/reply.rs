use std::cell::Cell;
use std::pin::Pin;
use std::rc::Rc;
use std::task::{Context, Poll, Waker};

use serde_json::Value;

use crate::Error;

/// Where an answer waits for its [`Reply`].
#[derive(Default)]
pub(crate) struct Slot {
    answer: Cell<Option<Result<Value, Error>>>,
    waker: Cell<Option<Waker>>,
}

impl Slot {
    pub fn fill(&self, answer: Result<Value, Error>) {
        self.answer.set(Some(answer));
        if let Some(waker) = self.waker.take() {
            waker.wake();
        }
    }

    pub fn take(&self) -> Option<Result<Value, Error>> {
        self.answer.take()
    }
}

/// The answer to a request that is already on its way. Await it, or drop it to ignore the answer.
///
/// # Errors
///
/// Every reply can end in [`Error::Unsupported`], [`Error::Timeout`] or [`Error::Failed`].
pub struct Reply<T> {
    pub(crate) slot: Rc<Slot>,
    pub(crate) read: fn(Value) -> Result<T, Error>,
}

impl<T> Future for Reply<T> {
    type Output = Result<T, Error>;

    fn poll(self: Pin<&mut Self>, task: &mut Context) -> Poll<Self::Output> {
        match self.slot.take() {
            Some(answer) => Poll::Ready(answer.and_then(self.read)),
            None => {
                self.slot.waker.set(Some(task.waker().clone()));
                Poll::Pending
            }
        }
    }
}
