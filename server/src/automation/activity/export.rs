//! All activity of a period as CSV for Excel, newest first.

use std::io::Write;
use std::ops::Range;

use flowdesk_shared::decisions::Activity;
use flowdesk_shared::runs::ALL_ENVIRONMENTS;
use serde::Serialize;

use super::entries::{entries, readable};
use crate::automation::Context;
use crate::automation::history::Scope;
use crate::automation::sources::Access;
use crate::platform::identity::Caller;
use crate::support::spreadsheet::{Separator, as_text};

const HEADER: [&str; 16] = [
    "at",
    "by",
    "what",
    "environment",
    "flow",
    "flowId",
    "runId",
    "subject",
    "note",
    "finding",
    "until",
    "outcome",
    "planId",
    "cause",
    "from",
    "assignee",
];
const PAGE: usize = 2_000;

/// It is the database's record, so it is whole. Only names and subjects depend on what the server's credential may
/// read. Gives the number of rows, and why those are missing if they are.
pub async fn export(
    sources: &[Context],
    period: Range<i64>,
    separator: Separator,
    out: impl Write,
) -> anyhow::Result<(usize, Vec<String>)> {
    let read = readable(sources, &Access::new(&Caller::local()), Some(ALL_ENVIRONMENTS), None).await;
    let (history, scope) = (&*sources[0].history, read.map(|(_, joined)| joined));
    let (mut csv, mut rows, mut after) = (separator.writer(out)?, 0, None);
    csv.write_record(HEADER)?;
    loop {
        let stored = history.store.activity(None, &period, after.as_ref(), PAGE).await?;
        let Some(last) = stored.last() else { break };
        (after, rows) = (Some(last.position()), rows + stored.len());
        for entry in entries(history, scope.as_ref().ok(), &stored).await? {
            csv.write_record(row(entry.activity))?;
        }
    }
    csv.flush()?;
    let unread = |scope: Scope| scope.omissions().into_iter().map(|omission| omission.why).collect();
    Ok((rows, scope.map_or_else(|error| vec![error.message], unread)))
}

fn row(activity: Activity) -> [String; 16] {
    let Activity {
        at,
        by,
        what,
        environment,
        flow,
        flow_id,
        run_id,
        subject,
        note,
        finding,
        until,
        outcome,
        plan_id,
        cause,
        from,
        assignee,
        ..
    } = activity;
    [
        cell(at),
        cell(by),
        cell(what),
        cell(environment),
        cell(flow),
        cell(flow_id),
        cell(run_id),
        cell(subject),
        cell(note),
        cell(finding),
        cell(until),
        cell(outcome),
        cell(plan_id),
        cell(cause),
        cell(from),
        cell(assignee),
    ]
}

/// As the tool spells it.
fn cell(value: impl Serialize) -> String {
    as_text(serde_json::json!(value).as_str().unwrap_or_default())
}
