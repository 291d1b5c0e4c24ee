//! Alerts as events. `title` and `message` are plain text, of which a chat's message is made.

use flowdesk_shared::findings::FindingKind;
use serde_json::{Value, json};

use super::{AffectedFlow, Observation, Summary};
use crate::automation::findings::{headline, kind_name};
use crate::support::text::{clip, counted};
use crate::support::time::{self, from_ms};

/// What the names of the alerts' outboxes begin with.
pub const DESTINATION: &str = "alerts";

const FLOWS_NAMED: usize = 8;
const FLOWS_LISTED: usize = 25;
const TROUBLES_NAMED: usize = 3;

/// `all` are of one kind.
pub fn opened(id: &str, all: &[&Observation]) -> Value {
    let summaries: Vec<_> = all.iter().map(|seen| &seen.summary).collect();
    let since = summaries.iter().map(|summary| summary.since).min().unwrap_or_default();
    let mut lines = vec![format!("Since {}", from_ms(since).strftime("%F %R UTC"))];
    for Summary { what, advice, .. } in summaries.iter().take(TROUBLES_NAMED) {
        let new: Vec<_> =
            [what, advice].into_iter().filter(|line| !line.is_empty() && !lines.contains(line)).cloned().collect();
        lines.extend(new);
    }
    if summaries[0].finding.is_none() && all.len() > TROUBLES_NAMED {
        lines.push(format!("And {}.", counted(all.len() - TROUBLES_NAMED, "more cause")));
    }
    let subjects: Vec<_> = all[0].subjects.iter().map(|subject| clip(subject, 60)).collect();
    lines.extend((!subjects.is_empty()).then(|| format!("Items: {}", subjects.join("; "))));
    event("incident.opened", id, "", &summaries, lines)
}

/// `all` is what was said when it opened. `left` are the failures that still need somebody.
pub fn resolved(id: &str, all: &[&Summary], left: usize) -> Value {
    let line = match (all[0].finding, left) {
        (Some(_), _) => "This is no longer so.".into(),
        (None, 0) => "Every failure has been recovered or handled, or a later run for its item succeeded.".into(),
        (None, _) => {
            format!("No new failures come. Not yet recovered: {}. Flow health shows them.", counted(left, "run"))
        }
    };
    let cause = Some(all[0].what.clone()).filter(|what| all.len() == 1 && all[0].finding.is_none() && !what.is_empty());
    let mut event = event("incident.resolved", id, "Resolved: ", all, cause.into_iter().chain([line]).collect());
    event["data"]["unrecovered"] = left.into();
    event
}

/// `open` has the failures that are left, of any age. `unread` of the window's `flows` cannot be read.
pub fn maintenance_ended(id: &str, open: &Summary, flows: usize, unread: usize) -> Value {
    let left = match open.count {
        0 => "no failure is known to be open".into(),
        count => format!("{} left open", counted(count, "failure")),
    };
    let began = from_ms(open.since).strftime("%F %R UTC");
    let mut lines =
        vec![format!("It began at {began} and held for {}. Alerts are raised again.", counted(flows, "flow"))];
    lines.extend(
        (unread > 0).then(|| format!("Not checked, since Flowdesk cannot read them: {}.", counted(unread, "flow"))),
    );
    let mut event = event("maintenance.ended", id, "", &[open], lines);
    event["data"]["kind"] = "maintenance".into();
    event["data"]["title"] = format!("Maintenance is over: {left}").into();
    event
}

/// An event lists only so many of its flows.
pub fn may_be_about(event: &Value, flow: &str) -> bool {
    let names = event["data"]["flows"].as_array().map_or(&[][..], Vec::as_slice);
    names.len() >= FLOWS_LISTED || names.contains(&clip(flow, 60).into())
}

pub fn test_event() -> Value {
    let message = "Alerts from Flowdesk arrive here. Nothing is wrong.";
    let data = json!({"id": "test", "kind": "test", "flows": [], "count": 0, "title": "Flowdesk test alert", "message": message});
    json!({"type": "alert.test", "timestamp": time::now(), "data": data})
}

fn event(name: &str, id: &str, prefix: &str, all: &[&Summary], lines: Vec<String>) -> Value {
    let mut flows = Vec::<&AffectedFlow>::new();
    for flow in all.iter().flat_map(|summary| &summary.flows) {
        if !flows.contains(&flow) {
            flows.push(flow);
        }
    }
    let (finding, count) = (all[0].finding, all.iter().map(|summary| summary.count).sum::<usize>());
    let names: Vec<_> = flows.iter().take(FLOWS_LISTED).map(|flow| clip(&flow.name, 60)).collect();
    let named = match flows.len().saturating_sub(FLOWS_NAMED) {
        0 => names.join(", "),
        more => format!("{} and {more} more", names[..FLOWS_NAMED].join(", ")),
    };
    let lines: Vec<_> = (!flows.is_empty()).then(|| format!("Flows: {named}")).into_iter().chain(lines).collect();
    let data = json!({
        "id": id,
        "kind": finding.map_or("failures".into(), kind_name),
        "flows": names,
        "flowCount": flows.len(),
        "count": count,
        "title": format!("{prefix}{}", title(finding, count, &names, flows.len())),
        "message": lines.join("\n"),
        "url": all[0].url,
    });
    json!({"type": name, "timestamp": time::now(), "data": data})
}

fn title(finding: Option<FindingKind>, count: usize, names: &[String], flows: usize) -> String {
    let place = if let [only] = names { only.clone() } else { counted(flows, "flow") };
    match finding {
        None => format!("{} in {place}", counted(count, "failure")),
        Some(kind) if flows == 0 => headline(kind).into(),
        Some(kind) => format!("{}: {place}", headline(kind)),
    }
}
