//! What a call of `mark_failures` asks for.

use std::ops::Range;

use flowdesk_shared::decisions::{MAX_NOTE_CHARS, Mark, MarkArgs};
use flowdesk_shared::plans::MAX_PLAN_RUNS;
use jiff::Timestamp;

use crate::automation::history::queries::END_OF_TIME;
use crate::automation::inspect::diagnosis::read_cause_id;
use crate::model::link::NamedRuns;
use crate::support::error::{Result, refuse};
use crate::support::text::one_line;
use crate::support::time;

pub struct Request {
    pub mark: Mark,
    pub about: About,
    pub note: Option<String>,
    pub muted_until: Option<Timestamp>,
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
}

impl Request {
    pub fn read(args: &MarkArgs) -> Result<Self> {
        let note = args.note.as_deref().map(one_line).filter(|note| !note.is_empty());
        if let Some(length) = note.as_ref().map(|note| note.chars().count()).filter(|&length| length > MAX_NOTE_CHARS) {
            refuse!("note takes at most {MAX_NOTE_CHARS} characters, not {length}. Nothing was marked.");
        }
        let about = About::read(args)?;
        let muted_until = match (args.mark, &args.until, &about) {
            (Mark::Muted, _, About::Runs(_)) => {
                refuse!("Runs are handled or open. To stop alerts, mute their cause: flow_health has its id.")
            }
            (Mark::Handled | Mark::Muted, _, About::Decision(_)) => refuse!("decision goes only with mark: open."),
            (Mark::Muted, None, _) => refuse!("muted needs until: a time, or how long, such as 4h. Ask the user."),
            (Mark::Muted, Some(until), _) => Some(time::future_argument("until", until)?),
            (Mark::Open, Some(_), About::Cause(..) | About::Decision(_)) => None,
            (_, Some(_), _) => refuse!("until is the end of a muting. To limit a cause's runs, give since and before."),
            (_, None, _) => None,
        };
        let only_unmutes = args.mark == Mark::Open && args.until.is_some();
        let names_period = args.since.is_some() || args.before.is_some();
        Ok(Self { mark: args.mark, about, note, muted_until, only_unmutes, names_period })
    }
}

impl About {
    fn read(args: &MarkArgs) -> Result<Self> {
        let id = |given: &String| given.trim().to_lowercase();
        let about = match (&args.run_ids, &args.cause, &args.finding, &args.decision) {
            (Some(ids), None, None, None) if (1..=MAX_PLAN_RUNS).contains(&ids.len()) => {
                Self::Runs(NamedRuns::read("runIds", ids)?)
            }
            (Some(ids), None, None, None) => refuse!("runIds takes 1 to 10,000 runs, not {}.", ids.len()),
            (None, Some(cause), None, None) => return Ok(Self::Cause(read_cause_id(cause)?, period(args)?)),
            (None, None, Some(finding), None) => Self::Finding(id(finding)),
            (None, None, None, Some(decision)) => Self::Decision(id(decision)),
            _ => refuse!("Give exactly one of runIds, cause, finding and decision."),
        };
        if args.since.is_some() || args.before.is_some() {
            refuse!("since and before go only with cause.");
        }
        Ok(about)
    }
}

fn period(args: &MarkArgs) -> Result<Range<i64>> {
    let since = time::argument("since", args.since.as_deref())?.unwrap_or_default();
    let before = time::argument("before", args.before.as_deref())?;
    if before.is_some_and(|before| before <= since) {
        refuse!(InvalidPeriod, "before must be later than since, which is {since}.");
    }
    Ok(since.as_millisecond()..before.map_or(END_OF_TIME, Timestamp::as_millisecond))
}
