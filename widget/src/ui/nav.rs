//! The stack of screens, of which the top one is shown.

use std::rc::Rc;

use leptos::prelude::*;

use super::{Node, confirm, focus};

pub trait Screen {
    fn view(&self) -> Node;

    /// Reads the current state from the server. Never writes.
    fn refresh(&self);

    /// Is called once a second while the screen can be seen.
    fn tick(&self) {}
}

thread_local! {
    static STACK: ArcRwSignal<Vec<Rc<dyn Screen>>> = ArcRwSignal::default();
}

pub fn current() -> Option<Rc<dyn Screen>> {
    STACK.with(|stack| stack.read().last().cloned())
}

pub fn can_go_back() -> bool {
    STACK.with(|stack| stack.read().len() > 1)
}

pub fn refresh() {
    if let Some(screen) = current() {
        screen.refresh();
    }
}

pub fn open(screen: Rc<dyn Screen>) {
    STACK.with(|stack| stack.write().push(screen));
    arrive();
}

pub fn replace(screen: Rc<dyn Screen>) {
    pop();
    open(screen);
}

pub fn back() {
    pop();
    arrive();
}

fn pop() {
    STACK.with(|stack| stack.write().pop());
}

fn arrive() {
    confirm::dismiss();
    focus::request(focus::TITLE);
    refresh();
}
