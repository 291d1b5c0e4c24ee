//! The engine's JSON for a run.

use flowdesk_shared::runs::{Phase, Status};
use jiff::{SignedDuration, Timestamp};
use serde::Deserialize;

use super::lenient::Lenient;
use super::wire::{ContentLink, NAME_CHARS, Problem, read_status, read_time};
use crate::automation::sources::{Failure, SourceRun};
use crate::support::secrets;
use crate::support::text::tidy;
use crate::support::time::now;

const TRACKING_ID_CHARS: usize = 255;
/// The year 2015, before which the engine ran nothing. .NET writes the year 1 for a time that was never set.
const EARLIEST_SECOND: i64 = 1_420_070_400;
const CLOCKS_APART: SignedDuration = SignedDuration::from_hours(48);

#[derive(Default, Deserialize)]
pub struct RunRecord {
    name: Lenient<String>,
    /// A path that ends in the name.
    id: Lenient<String>,
    #[serde(default, deserialize_with = "super::lenient::or_default")]
    properties: Properties,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Properties {
    start_time: Lenient<String>,
    end_time: Lenient<String>,
    status: Lenient<String>,
    code: Lenient<String>,
    error: Lenient<Problem>,
    #[serde(default, deserialize_with = "super::lenient::or_default")]
    trigger: Trigger,
    correlation: Lenient<Correlation>,
    /// The run that this one repeats from one of its steps on.
    previous_run_id: Lenient<String>,
    #[serde(default, deserialize_with = "super::lenient::or_default")]
    workflow: Version,
}

#[derive(Default, Deserialize)]
struct Version {
    name: Lenient<String>,
    /// A path that ends in the name.
    id: Lenient<String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Correlation {
    client_tracking_id: String,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Trigger {
    name: Lenient<String>,
    end_time: Lenient<String>,
    source_history_name: Lenient<String>,
    outputs_link: Lenient<ContentLink>,
}

/// A page's runs, newest first. One without any time is placed beside its neighbour, so there are none if no run has a
/// time. One without a name or a status counts as a failure, since it may be one.
pub fn read_page(records: Vec<RunRecord>) -> Option<Vec<SourceRun>> {
    let starts: Vec<_> = records.iter().map(RunRecord::started).collect();
    let read = |(index, record): (usize, RunRecord)| {
        let (newer, older) = starts.split_at(index);
        let started = *older.iter().chain(newer.iter().rev()).flatten().next()?;
        let Some(id) = record.run_id() else {
            return Some(unreadable(SourceRun {
                id: format!("unreadable-{}", started.as_millisecond()),
                started,
                ..SourceRun::default()
            }));
        };
        let has_status = record.properties.status.0.is_some();
        let run = record.properties.into_run(id, started);
        Some(if has_status { run } else { unreadable(run) })
    };
    records.into_iter().enumerate().map(read).collect()
}

fn unreadable(run: SourceRun) -> SourceRun {
    let message =
        "The service's record of this run cannot be read, so it may have failed. Open the flow in the portal.";
    let error = Some(Failure { code: "Unreadable".into(), message: message.into() });
    SourceRun { status: Status::Faulted, error, ..run }
}

impl RunRecord {
    /// Nothing stands in for a missing name, time or status here, since resubmissions are decided on this.
    pub fn into_run(self) -> Option<SourceRun> {
        let (id, started) = self.run_id().zip(self.started())?;
        self.properties.status.0.is_some().then(|| self.properties.into_run(id, started))
    }

    fn run_id(&self) -> Option<String> {
        [&self.name, &self.id].into_iter().find_map(last_segment)
    }

    fn started(&self) -> Option<Timestamp> {
        let Properties { start_time, trigger, end_time, .. } = &self.properties;
        [start_time, &trigger.end_time, end_time].into_iter().find_map(plausible_time)
    }
}

impl Properties {
    fn into_run(self, id: String, started: Timestamp) -> SourceRun {
        let (status, trigger) = (read_status(self.status.0), self.trigger);
        let mut repeated = [&self.previous_run_id, &trigger.source_history_name].into_iter().filter_map(last_segment);
        SourceRun {
            started,
            ended: plausible_time(&self.end_time),
            error: self.error.0.filter(|_| status.phase() != Phase::Succeeded).map(Problem::into_failure),
            is_terminated: self.code.0.is_some_and(|code| code == "Terminated"),
            resubmit_of: repeated.find(|source| !source.eq_ignore_ascii_case(&id)),
            trigger: trigger.name.0,
            trigger_output: trigger.outputs_link.0.and_then(ContentLink::into_content),
            tracking_id: (self.correlation.0)
                .map(|it| tidy(&secrets::hide_in_data(&it.client_tracking_id), TRACKING_ID_CHARS))
                .filter(|id| !id.is_empty()),
            version: [&self.workflow.name, &self.workflow.id]
                .into_iter()
                .find_map(last_segment)
                .map(|name| tidy(&name, NAME_CHARS)),
            status,
            id,
        }
    }
}

fn last_segment(path: &Lenient<String>) -> Option<String> {
    path.0.as_ref()?.rsplit('/').next().filter(|name| !name.is_empty()).map(Into::into)
}

fn plausible_time(text: &Lenient<String>) -> Option<Timestamp> {
    read_time(text.0.clone()).filter(|time| time.as_second() >= EARLIEST_SECOND && *time < now() + CLOCKS_APART)
}
