//! The stack of screens, of which the top one is shown.

mod marks;
mod pages;
mod screen;
mod visit;

use flowdesk_shared::decisions::Marked;
use leptos::prelude::*;
use serde::{Deserialize, Serialize};

pub use self::marks::MarkingState;
pub use self::pages::Pages;
pub use self::screen::{
    Edit, FormState, HealthState, OpenStep, OrderComment, OrderState, OrdersState, PlanChoices, RunState, Screen,
    TEAM_KEY, TableState,
};
pub use self::visit::Place;

/// Serializing an entry reads all its signals, so an effect that saves it runs at each change.
#[derive(Clone, Serialize, Deserialize)]
pub struct Entry {
    pub screen: Screen,
    scroll_top: ArcRwSignal<i32>,
    /// The id of the first row in sight, and how far it lies below the top.
    #[serde(default)]
    top_row: ArcRwSignal<Option<(String, i32)>>,
    #[serde(default)]
    marks: ArcRwSignal<MarkingState>,
}

impl Entry {
    /// `last` is the mark whose effect the screen shows.
    pub fn new(screen: Screen, last: Option<Marked>) -> Self {
        Self {
            screen,
            scroll_top: ArcRwSignal::new(0),
            top_row: ArcRwSignal::default(),
            marks: ArcRwSignal::new(MarkingState { last, ..MarkingState::default() }),
        }
    }
}

impl From<Screen> for Entry {
    fn from(screen: Screen) -> Self {
        Self::new(screen, None)
    }
}

#[derive(Clone, Copy)]
pub struct Nav {
    /// Never empty.
    stack: RwSignal<Vec<Entry>>,
    arrivals: RwSignal<u32>,
    has_moved: StoredValue<bool>,
}

pub fn use_nav() -> Nav {
    expect_context()
}

impl Nav {
    pub fn new() -> Self {
        let stack = RwSignal::new(vec![Screen::Start.into()]);
        Self { stack, arrivals: RwSignal::new(0), has_moved: StoredValue::new(false) }
    }

    /// Counts up whenever another screen comes to the top.
    pub fn arrivals(self) -> u32 {
        self.arrivals.get()
    }

    pub fn stack(self) -> Vec<Entry> {
        self.stack.get()
    }

    fn top(self) -> Entry {
        self.stack.read_untracked().last().cloned().unwrap_or_else(|| Screen::Start.into())
    }

    pub fn current(self) -> Screen {
        self.top().screen
    }

    /// How far the current screen is scrolled.
    pub fn scroll_top(self) -> ArcRwSignal<i32> {
        self.top().scroll_top
    }

    pub fn top_row(self) -> ArcRwSignal<Option<(String, i32)>> {
        self.top().top_row
    }

    pub fn marks(self) -> ArcRwSignal<MarkingState> {
        self.top().marks
    }

    pub fn can_go_back(self) -> bool {
        self.stack.read_untracked().len() > 1
    }

    /// Whether the person has gone to another screen since the widget was loaded.
    pub fn has_moved(self) -> bool {
        self.has_moved.get_value()
    }

    /// Sets the screens that the widget begins with.
    pub fn begin(self, stack: Vec<Entry>) {
        self.stack.set(stack);
        self.arrivals.update(|count| *count += 1);
    }

    pub fn open(self, screen: Screen) {
        self.go(0, Some(screen));
    }

    pub fn replace(self, screen: Screen) {
        self.go(1, Some(screen));
    }

    pub fn back(self) {
        if self.can_go_back() {
            self.go(1, None);
        }
    }

    fn go(self, leaving: usize, to: Option<Screen>) {
        let mut stack = self.stack.get_untracked();
        stack.truncate(stack.len() - leaving);
        stack.extend(to.map(Entry::from));
        self.has_moved.set_value(true);
        self.begin(stack);
    }
}
