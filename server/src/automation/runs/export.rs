//! The runs of a period as CSV for Excel: one row for each, newest first.

use std::io::Write;

use flowdesk_shared::answer::Omission;
use flowdesk_shared::runs::Phase;
use futures_util::future::join_all;
use jiff::Timestamp;
use serde_json::{Map, Value};

use crate::automation::Context;
use crate::automation::history::Remembered;
use crate::automation::sources::{Access, Failure};
use crate::platform::identity::Caller;
use crate::support::omission::answered;
use crate::support::spreadsheet::{Separator, as_text, json_as_text};

const HEADER: [&str; 14] = [
    "runId",
    "environment",
    "flow",
    "flowId",
    "status",
    "started",
    "ended",
    "seconds",
    "subject",
    "failingStep",
    "error",
    "resubmitOf",
    "url",
    "fields",
];

pub struct Exported {
    pub runs: usize,
    /// Since when the history of the exported flows is whole.
    pub whole_from: Option<Timestamp>,
    pub omissions: Vec<Omission>,
}

/// One source after the other. Writes nothing unless the server's own credential can list the flows of one.
pub async fn export(
    sources: &[Context],
    environment: &str,
    (since, until): (Option<Timestamp>, Option<Timestamp>),
    separator: Separator,
    out: impl Write,
) -> anyhow::Result<Exported> {
    let access = &Access::new(&Caller::local());
    let reads =
        sources.iter().map(async |it| Ok((it, it.history.pages(access, Some(environment), since, until).await?)));
    let (read, omissions) = answered(sources.iter().map(|it| it.source.kind()).zip(join_all(reads).await))?;
    let (mut csv, mut exported) = (separator.writer(out)?, Exported { runs: 0, whole_from: None, omissions });
    csv.write_record(HEADER)?;
    for (source, mut pages) in read {
        while let page @ [_, ..] = &pages.next().await?[..] {
            exported.runs += page.len();
            page.iter().try_for_each(|run| csv.write_record(row(source, run, separator)))?;
        }
        exported.whole_from = exported.whole_from.max(pages.whole_from());
        exported.omissions.extend(pages.omissions());
    }
    csv.flush()?;
    Ok(exported)
}

fn row(
    context: &Context,
    Remembered { flow, run, fields, subject, cause, .. }: &Remembered,
    separator: Separator,
) -> [String; 14] {
    let text = |text: Option<&String>| text.map(|text| as_text(text)).unwrap_or_default();
    let seconds = |ended: Timestamp| format!("{:.3}", ended.duration_since(run.started).as_secs_f64());
    let found = cause.as_ref().map(|cause| Failure { code: cause.code.clone(), message: cause.message.clone() });
    let error = found.as_ref().or(run.error.as_ref()).filter(|_| run.phase() != Phase::Succeeded).map(Failure::line);
    let fields: Map<_, _> = fields.iter().map(|field| (field.name.clone(), field.value.clone().into())).collect();
    [
        as_text(&run.id),
        as_text(&flow.environment),
        as_text(&flow.name),
        as_text(&flow.id),
        as_text(run.status.as_ref()),
        run.started.to_string(),
        run.ended.map(|ended| ended.to_string()).unwrap_or_default(),
        run.ended.map(|ended| separator.decimal(&seconds(ended))).unwrap_or_default(),
        text(subject.as_ref()),
        text(cause.as_ref().map(|cause| &cause.action)),
        text(error.as_ref()),
        text(run.resubmit_of.as_ref()),
        text(context.source.portal_url(flow, &run.id).as_ref()),
        if fields.is_empty() { String::new() } else { json_as_text(&Value::from(fields).to_string()) },
    ]
}
