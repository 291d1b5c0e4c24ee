//! The terms in which the demo's flows are written down.

use std::ops::Range;

use serde_json::Value;

use super::items::Item;

pub const DAY: i64 = 24 * 60;
pub const HISTORY_MINUTES: i64 = 120 * DAY;
/// The step that takes most of a run's time, and the one that fails.
pub const MAIN_STEP: usize = 2;
const SURGE_RUNS: usize = 150;
const QUEUED_RUNS: usize = 12;
pub const LOOP: &str = "Apply_to_each";

pub struct DemoFlow {
    pub id: &'static str,
    pub name: &'static str,
    pub environment: &'static str,
    pub state: &'static str,
    pub team: Team,
    /// Minutes before the demo's epoch at which the latest run started, and between the last day's runs.
    pub latest: i64,
    pub every: i64,
    pub trigger: Trigger,
    /// The business data of one run.
    pub item: fn(Item) -> Value,
    pub steps: [Step; 4],
    pub trouble: Option<Trouble>,
    pub trigger_error: Option<(&'static str, &'static str)>,
    pub edit: Option<Edit>,
    pub oddity: Option<Oddity>,
}

#[derive(Clone, Copy)]
pub struct Team {
    pub name: &'static str,
    /// The id and the name of the account that owns its flows.
    pub owner: (&'static str, &'static str),
}

/// Somebody changed the definition so many minutes before the epoch.
pub struct Edit(pub i64, pub fn(&mut Value));

/// How a flow has come to differ from its past, though nothing fails.
#[derive(Clone, Copy, PartialEq)]
pub enum Oddity {
    /// For half an hour after `latest` it triggered itself, and the last of those runs still wait their turn.
    Runaway,
    /// Its latest runs take minutes.
    Slower,
    /// It ran at an even pace, until `latest`.
    Quiet,
}

/// Its id and its name.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Connector(pub &'static str, pub &'static str);

#[derive(Clone, Copy, PartialEq)]
pub enum Trigger {
    Daily,
    /// With the trigger's name.
    Polling(Connector, &'static str),
    Webhook(Connector, &'static str),
    Http,
    /// The flow with this id runs at the same pace, and calls this one in its main step.
    Parent(&'static str),
}

/// Its name, what it does, and the fields of the item that it works on, parted by spaces.
pub struct Step(pub &'static str, pub Work, pub &'static str);

/// A connector comes with the id of its operation.
#[derive(Clone, Copy, PartialEq)]
pub enum Work {
    Compose,
    Call(Connector, &'static str),
    InLoop(Connector, &'static str),
    Secured(Connector, &'static str),
    /// Waits for a person. In some runs, it still does.
    Approval(Connector, &'static str),
    /// Posts to this address.
    Http(&'static str),
    /// Calls the flow with this id.
    Child(&'static str),
    Response,
}

/// Why the main step of some runs failed.
pub struct Trouble {
    /// In minutes before the epoch.
    pub during: Range<i64>,
    pub http_status: u16,
    pub code: &'static str,
    /// `{}` stands for a part that differs from run to run.
    pub message: &'static str,
    /// The run has the message too, and not only the step's output.
    pub is_on_run: bool,
    /// A resubmission fails too.
    pub lasts: bool,
    /// The field for want of which it strikes.
    pub needs: Option<&'static str>,
}

impl Trouble {
    /// In a run that somebody has started, perhaps with a `body` of their own.
    pub fn strikes_again(&self, body: Option<&Value>) -> bool {
        self.lasts || body.zip(self.needs).is_some_and(|(body, field)| body[field].as_str().is_none_or(str::is_empty))
    }
}

impl DemoFlow {
    /// How many minutes before the epoch each run started, newest first. The business has grown, so events used to
    /// be rarer.
    pub fn starts(&self) -> impl Iterator<Item = i64> {
        let is_even = self.oddity == Some(Oddity::Quiet);
        let earlier = move |&minutes: &i64| {
            let age = if self.trigger == Trigger::Daily || is_even { 0 } else { (minutes - self.latest - DAY).max(0) };
            Some(minutes + self.every + self.every * age / (4 * DAY))
        };
        let oldest = if is_even { 24 * DAY } else { HISTORY_MINUTES };
        let usual = std::iter::successors(Some(self.latest), earlier).take_while(move |&minutes| minutes < oldest);
        let surge = (0..SURGE_RUNS).filter(|_| self.oddity == Some(Oddity::Runaway));
        surge.map(|index| self.latest - 30 + index as i64 * 30 / SURGE_RUNS as i64).chain(usual)
    }

    /// A trouble that no edit has caused has also struck now and then in earlier weeks.
    pub fn trouble_of(&self, runs_ago: usize, minutes_ago: i64) -> Option<&Trouble> {
        let is_earlier_case = minutes_ago > 2 * DAY && runs_ago % 35 == 1 && self.edit.is_none();
        self.trouble.as_ref().filter(|trouble| trouble.during.contains(&minutes_ago) || is_earlier_case)
    }

    /// The latest approval is still awaited, and so is one that somebody has forgotten.
    pub fn is_unfinished(&self, runs_ago: usize) -> bool {
        self.waits_for_approval() && matches!(runs_ago, 0 | 12)
            || self.oddity == Some(Oddity::Runaway) && runs_ago < QUEUED_RUNS
    }

    pub fn waits_for_approval(&self) -> bool {
        matches!(self.steps[MAIN_STEP].1, Work::Approval(..))
    }
}

impl Trigger {
    pub fn name(self) -> &'static str {
        match self {
            Self::Daily => "Recurrence",
            Self::Polling(_, name) | Self::Webhook(_, name) => name,
            Self::Http | Self::Parent(_) => "manual",
        }
    }

    pub fn connector(self) -> Option<Connector> {
        match self {
            Self::Polling(connector, _) | Self::Webhook(connector, _) => Some(connector),
            _ => None,
        }
    }
}

impl Work {
    pub fn operation(self) -> Option<(Connector, &'static str)> {
        match self {
            Self::Call(connector, id)
            | Self::InLoop(connector, id)
            | Self::Secured(connector, id)
            | Self::Approval(connector, id) => Some((connector, id)),
            _ => None,
        }
    }
}
