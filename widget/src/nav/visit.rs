//! What a screen keeps while another lies on top of it, and, but for its data, through a reload.

use flowdesk_shared::Tool;
use leptos::prelude::*;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::pages::Pages;

/// `T` is the tool that the screen reads with, and `S` what the person has opened and chosen.
#[derive(Clone, Serialize, Deserialize)]
#[serde(bound = "S: Serialize + DeserializeOwned + Send + Sync + 'static")]
pub struct Visit<T: Tool, S> {
    pub(super) args: ArcRwSignal<T::Args>,
    pages: ArcRwSignal<Pages>,
    state: ArcRwSignal<S>,
    #[serde(skip)]
    pub(super) data: ArcRwSignal<Option<T::Output>>,
}

/// A [`Visit`] as its screen holds it.
pub struct Place<T: Tool, S: 'static> {
    pub args: RwSignal<T::Args>,
    pub pages: RwSignal<Pages>,
    pub state: RwSignal<S>,
    pub data: RwSignal<Option<T::Output>>,
}

impl<T: Tool, S> Clone for Place<T, S> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T: Tool, S> Copy for Place<T, S> {}

impl<T: Tool, S: Send + Sync + 'static> Visit<T, S> {
    pub(super) fn new(args: T::Args, state: S) -> Self {
        let (pages, data) = Default::default();
        Self { args: ArcRwSignal::new(args), pages, state: ArcRwSignal::new(state), data }
    }

    pub fn enter(self) -> Place<T, S> {
        Place { args: self.args.into(), pages: self.pages.into(), state: self.state.into(), data: self.data.into() }
    }
}

impl<T: Tool, S: Send + Sync + 'static> Place<T, S> {
    /// Asks something else, so that what is shown no longer holds.
    pub fn change_args(self, change: impl FnOnce(&mut T::Args)) {
        let before = self.args.get_untracked();
        self.args.update(change);
        if *self.args.read_untracked() != before {
            self.pages.set(Pages::default());
            self.data.set(None);
        }
    }
}

/// A visit of any type.
pub trait AnyVisit {
    /// The tool's name and its arguments.
    fn call(&self) -> (&'static str, Value);

    /// Shows a result of that call until a fresh one is there. Does nothing if it has another shape.
    fn show(&self, result: &Value);
}

impl<T: Tool, S> AnyVisit for Visit<T, S> {
    fn call(&self) -> (&'static str, Value) {
        (T::NAME, serde_json::to_value(&*self.args.read_untracked()).unwrap_or_default())
    }

    fn show(&self, result: &Value) {
        if self.pages.read_untracked().is_first() {
            self.data.set(T::Output::deserialize(result).ok());
        }
    }
}
