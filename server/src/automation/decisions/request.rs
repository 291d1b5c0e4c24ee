//! What a call of `mark_failures` asks for.

use std::ops::Range;

use flowdesk_shared::decisions::{MAX_ASSIGNEE_CHARS, MAX_NOTE_CHARS, Mark, MarkArgs};
use flowdesk_shared::plans::MAX_PLAN_RUNS;
use jiff::Timestamp;

use crate::automation::history::queries::END_OF_TIME;
use crate::automation::inspect::diagnosis::read_cause_id;
use crate::automation::recovery::Assignee;
use crate::model::link::NamedRuns;
use crate::platform::identity::Caller;
use crate::support::error::{Result, refuse};
use crate::support::text::{one_line, same_ignoring_case};
use crate::support::time;

pub struct Request {
    pub mark: Mark,
    pub about: About,
    pub note: Option<String>,
    pub muted_from: Option<Timestamp>,
    pub muted_until: Option<Timestamp>,
    /// With `assigned`, none stands for nobody. With `handled`, it selects a cause's runs.
    pub assignee: Option<Assignee>,
    /// A muting is to end. If it has ended already, that must not open runs.
    pub only_unmutes: bool,
    pub names_period: bool,
}

pub enum About {
    Runs(NamedRuns),
    /// With the period of its failures. One that begins at 0 stands for all that are open.
    Cause(String, Range<i64>),
    Finding(String),
    Decision(String),
    /// All that the call's flow, team and environment leave.
    Flows,
}

impl Request {
    pub fn read(args: &MarkArgs, caller: &Caller) -> Result<Self> {
        let note = args.note.as_deref().map(one_line).filter(|note| !note.is_empty());
        if let Some(length) = note.as_ref().map(|note| note.chars().count()).filter(|&length| length > MAX_NOTE_CHARS) {
            refuse!("note takes at most {MAX_NOTE_CHARS} characters, not {length}. Nothing was marked.");
        }
        let about = About::read(args)?;
        let from = match (&args.from, args.mark, &about) {
            (None, ..) => None,
            (Some(from), Mark::Muted, About::Flows) => Some(start(from)?),
            _ => refuse!("from goes only with muting a whole flow, team or environment."),
        };
        let muted_until = match (args.mark, &args.until, &about) {
            (Mark::Muted, _, About::Runs(_)) => {
                refuse!("Runs are handled or open. To stop alerts, mute their cause: flow_health has its id.")
            }
            (Mark::Handled | Mark::Muted | Mark::Assigned, _, About::Decision(_)) => {
                refuse!("decision goes only with mark: open.")
            }
            (Mark::Assigned, _, About::Finding(_)) => refuse!("Runs and causes can be assigned, and findings cannot."),
            (Mark::Muted, None, _) => refuse!("muted needs until: a time, or how long, such as 4h. Ask the user."),
            (Mark::Muted, Some(until), _) => Some(end(until, from)?),
            (Mark::Open, Some(_), About::Cause(..) | About::Decision(_)) => None,
            (_, Some(_), _) => refuse!("until is the end of a muting. To limit a cause's runs, give since and before."),
            (_, None, _) => None,
        };
        // A window that has begun already holds from now on.
        let from = from.map(|from| from.max(time::now()));
        let only_unmutes = args.mark == Mark::Open && args.until.is_some();
        let names_period = args.since.is_some() || args.before.is_some();
        let muted_from =
            matches!((args.mark, &about), (Mark::Muted, About::Flows)).then(|| from.unwrap_or_else(time::now));
        let assignee = assignee(args, &about, caller)?;
        Ok(Self { mark: args.mark, about, note, muted_from, muted_until, assignee, only_unmutes, names_period })
    }
}

impl About {
    fn read(args: &MarkArgs) -> Result<Self> {
        let id = |given: &String| given.trim().to_lowercase();
        let names_flows = args.flow.is_some() || args.team.is_some() || args.environment.is_some();
        let about = match (&args.run_ids, &args.cause, &args.finding, &args.decision) {
            (Some(ids), None, None, None) if (1..=MAX_PLAN_RUNS).contains(&ids.len()) => {
                Self::Runs(NamedRuns::read("runIds", ids)?)
            }
            (Some(ids), None, None, None) => refuse!("runIds takes 1 to 10,000 runs, not {}.", ids.len()),
            (None, Some(cause), None, None) => return Ok(Self::Cause(read_cause_id(cause)?, period(args)?)),
            (None, None, Some(finding), None) => Self::Finding(id(finding)),
            (None, None, None, Some(decision)) => Self::Decision(id(decision)),
            (None, None, None, None) if names_flows && matches!(args.mark, Mark::Muted | Mark::Open) => Self::Flows,
            _ => refuse!(
                "Give exactly one of runIds, cause, finding and decision. Only a muting can be for a whole flow, team or environment."
            ),
        };
        if args.since.is_some() || args.before.is_some() {
            refuse!("since and before go only with cause.");
        }
        Ok(about)
    }
}

fn assignee(args: &MarkArgs, about: &About, caller: &Caller) -> Result<Option<Assignee>> {
    Ok(match (args.assignee.as_deref(), args.mark, about) {
        (None, Mark::Assigned, _) => {
            refuse!("assigned needs assignee: a person's name, \"me\" or \"nobody\". Ask the user.")
        }
        (Some(_), Mark::Assigned, _) if args.since.is_some() || args.before.is_some() => {
            refuse!(
                "A cause is assigned with all its failures, so it takes no since or before. To assign some, give runIds."
            )
        }
        (Some(given), Mark::Assigned, _) if same_ignoring_case(given, "nobody") => None,
        (Some(given), ..) if given.chars().count() > MAX_ASSIGNEE_CHARS => {
            refuse!("assignee takes at most {MAX_ASSIGNEE_CHARS} characters.")
        }
        (Some(given), Mark::Assigned, _) | (Some(given), Mark::Handled, About::Cause(..)) => {
            Some(Assignee::read(given, caller))
        }
        (Some(_), ..) => refuse!("assignee goes only with mark: assigned, or with handled and cause."),
        (None, ..) => None,
    })
}

fn start(given: &str) -> Result<Timestamp> {
    time::timestamp(given.trim()).map_or_else(|| time::future_argument("from", given), Ok)
}

/// A length counts from the start.
fn end(given: &str, from: Option<Timestamp>) -> Result<Timestamp> {
    let until = time::future_argument("until", given)?;
    let Some(from) = from else { return Ok(until) };
    let until = time::duration(given.trim()).and_then(|length| from.checked_add(length).ok()).unwrap_or(until);
    if until <= from {
        refuse!(InvalidPeriod, "until must be later than from, which is {from}.");
    }
    if until <= time::now() {
        refuse!(InvalidPeriod, "That window ended at {until:.0}. Check the date of from.");
    }
    Ok(until)
}

fn period(args: &MarkArgs) -> Result<Range<i64>> {
    let since = time::argument("since", args.since.as_deref())?.unwrap_or_default();
    let before = time::argument("before", args.before.as_deref())?;
    if before.is_some_and(|before| before <= since) {
        refuse!(InvalidPeriod, "before must be later than since, which is {since}.");
    }
    Ok(since.as_millisecond()..before.map_or(END_OF_TIME, Timestamp::as_millisecond))
}
