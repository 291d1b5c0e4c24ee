//! The demo at one moment: its made-up history, with what users have done since.

use flowdesk_shared::runs::{Flow, GENERIC_FAILURE, Status};
use serde_json::{Value, json};

use super::items::{Item, scatter};
use super::model::{DemoFlow, Oddity, Trigger, Trouble};
use super::tenant::{FLOWS, FORMS};
use crate::automation::sources::demo::queries::{ChangeKind, DemoChange};
use crate::automation::sources::{Content, Failure, Link, SourceRun};
use crate::support::time::{from_ms, now_ms};

const RERUN_MS: i64 = 3_000;

pub struct World(pub Vec<DemoChange>);

/// Times are in milliseconds.
pub struct DemoRun {
    pub flow: &'static DemoFlow,
    pub id: String,
    pub status: Status,
    pub started: i64,
    pub ended: Option<i64>,
    pub trouble: Option<&'static Trouble>,
    pub item: Item,
    /// What somebody has sent in place of the item.
    pub body: Option<Value>,
    resubmit_of: Option<String>,
    parent_id: Option<String>,
}

/// Looks like the service's ids, and ends in the flow's number.
pub fn run_id(flow_id: &str, serial: u64) -> String {
    let number = FLOWS.iter().position(|flow| flow.id == flow_id).unwrap_or_default();
    format!("08584{serial:020}CU{number:02}")
}

pub fn flow_of(run_id: &str) -> Option<&'static DemoFlow> {
    FLOWS.get(run_id.rsplit_once("CU")?.1.parse::<usize>().ok()?)
}

/// A demo link is its own content.
pub fn content(json: &Value) -> Content {
    let text = json.to_string();
    Content::Link(Link { size: Some(text.len() as u64), uri: text })
}

impl World {
    fn change(&self, kind: ChangeKind, subject: &str) -> Option<&DemoChange> {
        self.0.iter().find(|change| change.kind.0 == kind && change.subject == subject)
    }

    pub fn minutes_before_epoch(&self, minutes: i64) -> i64 {
        let epoch = self.change(ChangeKind::Epoch, "").map_or_else(now_ms, |change| change.at);
        (epoch / 1000 - minutes * 60 - minutes % 47) * 1000
    }

    pub fn flow(&self, flow: &DemoFlow) -> Flow {
        let state = self.change(ChangeKind::State, flow.id).map_or(flow.state, |change| &change.value);
        let suspension_reason = (state == "Suspended").then(|| "CompanyDlpViolation".into());
        Flow {
            id: flow.id.into(),
            name: flow.name.into(),
            state: state.into(),
            suspension_reason,
            team: Some(flow.team.name.into()),
            owner: Some(flow.team.owner.0.into()),
            ..Flow::default()
        }
    }

    /// Newest first.
    pub fn runs(&self, flow: &'static DemoFlow) -> Vec<DemoRun> {
        let past = flow.starts().enumerate().map(|(runs_ago, minutes)| self.past_run(flow, runs_ago, minutes));
        let mut runs: Vec<_> = past.collect();
        for change in self.0.iter().filter(|change| flow_of(&change.subject).is_some_and(|its| its.id == flow.id)) {
            let new = match change.kind.0 {
                ChangeKind::Resubmit => runs.iter().find(|run| run.id == change.value).map(|old| rerun(old, change)),
                ChangeKind::Start => Some(started(flow, change)),
                _ => None,
            };
            runs.splice(..0, new.map(|run| self.settled(run)));
        }
        runs
    }

    fn past_run(&self, flow: &'static DemoFlow, runs_ago: usize, minutes_ago: i64) -> DemoRun {
        // A surge has several runs in a minute.
        let apart = if flow.oddity == Some(Oddity::Runaway) { runs_ago as i64 % 5 * 100 } else { 0 };
        let began = self.minutes_before_epoch(minutes_ago) - apart;
        // The id follows the start, so that a renewed demo shares no run with the ledger's old entries.
        let serial = (began as u64).wrapping_mul(0x9E37_79B9_7F4A_7C15);
        let chance = scatter(minutes_ago as usize, 100) as i64;
        let took = if flow.waits_for_approval() { 60_000 * (5 + chance) } else { 3_500 + chance.pow(3) / 60 };
        let took = took + if flow.oddity == Some(Oddity::Slower) && runs_ago < 8 { 200_000 } else { 0 };
        let (started, ended, parent_id) = match flow.trigger {
            Trigger::Parent(parent) => (began + 1_100, began + took - 700, Some(run_id(parent, serial))),
            _ => (began, began + took, None),
        };
        let trouble = flow.trouble_of(runs_ago, minutes_ago);
        self.settled(DemoRun {
            flow,
            id: run_id(flow.id, serial),
            status: Status::Running,
            started,
            ended: (!flow.is_unfinished(runs_ago)).then_some(ended),
            trouble,
            item: Item { runs_ago, at: from_ms(began), is_faulty: trouble.is_some() },
            body: None,
            resubmit_of: None,
            parent_id,
        })
    }

    /// Gives a run its status.
    fn settled(&self, run: DemoRun) -> DemoRun {
        match (self.change(ChangeKind::Cancel, &run.id), run.ended, run.trouble) {
            (Some(cancel), ..) => DemoRun { status: Status::Cancelled, ended: Some(cancel.at), trouble: None, ..run },
            (_, None, _) => DemoRun { status: Status::Running, trouble: None, ..run },
            (_, _, None) => DemoRun { status: Status::Succeeded, ..run },
            (_, _, Some(_)) => DemoRun { status: Status::Failed, ..run },
        }
    }
}

fn started(flow: &'static DemoFlow, start: &DemoChange) -> DemoRun {
    let body = serde_json::from_str::<Value>(&start.value).ok();
    DemoRun {
        flow,
        id: start.subject.clone(),
        status: Status::Running,
        started: start.at,
        ended: Some(start.at + RERUN_MS).filter(|&end| end <= now_ms()),
        trouble: flow.trouble.as_ref().filter(|trouble| trouble.strikes_again(body.as_ref())),
        item: Item { runs_ago: 0, at: from_ms(start.at), is_faulty: false },
        body,
        resubmit_of: None,
        parent_id: None,
    }
}

fn rerun(original: &DemoRun, resubmit: &DemoChange) -> DemoRun {
    let DemoRun { flow, item, body, .. } = original;
    DemoRun {
        trouble: flow.trouble.as_ref().filter(|trouble| trouble.strikes_again(body.as_ref())),
        item: *item,
        body: body.clone(),
        resubmit_of: Some(original.id.clone()),
        ..started(flow, resubmit)
    }
}

impl DemoRun {
    pub fn failure(&self) -> Option<Failure> {
        let trouble = self.trouble?;
        let message = trouble.message.replace("{}", self.id.get(17..25).unwrap_or_default());
        Some(Failure { code: trouble.code.into(), message })
    }

    /// A schedule has none, and that of Forms only names the response.
    fn trigger_body(&self) -> Option<Value> {
        let item = self.body.clone().unwrap_or_else(|| (self.flow.item)(self.item));
        match self.flow.trigger {
            Trigger::Daily => None,
            Trigger::Webhook(FORMS, _) => Some(json!({"resourceData": {"responseId": item["responseId"]}})),
            _ => Some(item),
        }
    }

    pub fn into_source_run(self) -> SourceRun {
        let error =
            self.trouble.and_then(|trouble| if trouble.is_on_run { self.failure() } else { Some(stock_failure()) });
        SourceRun {
            started: from_ms(self.started),
            ended: self.ended.map(from_ms),
            error,
            is_terminated: false,
            trigger: Some(self.flow.trigger.name().into()),
            trigger_output: self.trigger_body().map(|body| content(&json!({"body": body}))),
            tracking_id: self.parent_id.or_else(|| Some(self.id.clone())),
            resubmit_of: self.resubmit_of,
            version: None,
            status: self.status,
            id: self.id,
        }
    }
}

/// What the service says of a run or a loop that failed because a step inside it did.
pub fn stock_failure() -> Failure {
    Failure { code: GENERIC_FAILURE.into(), message: "An action failed. No dependent actions succeeded.".into() }
}
