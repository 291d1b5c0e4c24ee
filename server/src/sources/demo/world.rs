//! The demo at one moment: its made-up history, with what users have done since.

use flowdesk_shared::runs::{Flow, GENERIC_FAILURE, Phase};
use jiff::Timestamp;

use super::tenant::{DemoFlow, FLOWS, Found, HISTORY_MINUTES, Trouble};
use crate::sources::{Action, Content, Failure, SourceRun};
use crate::store::demo::{ChangeKind, DemoChange};
use crate::time::{from_ms, now_ms};

const RERUN_MS: i64 = 3_000;
const FAILING_STEP: usize = 2;

pub struct World(pub Vec<DemoChange>);

/// Looks like the service's ids, and ends in the flow's number.
pub fn run_id(flow: &DemoFlow, serial: u64) -> String {
    let number = FLOWS.iter().position(|each| each.id == flow.id).unwrap_or_default();
    format!("08584{serial:020}CU{number:02}")
}

pub fn flow_of(run_id: &str) -> Option<&'static DemoFlow> {
    FLOWS.get(run_id.rsplit_once("CU")?.1.parse::<usize>().ok()?)
}

impl World {
    fn change(&self, kind: ChangeKind, subject: &str) -> Option<&DemoChange> {
        self.0.iter().find(|change| change.kind.0 == kind && change.subject == subject)
    }

    pub fn flow(&self, flow: &DemoFlow) -> Flow {
        let state = self.change(ChangeKind::State, flow.id).map_or(flow.state, |change| &change.value);
        let suspension_reason = (state == "Suspended").then(|| "CompanyDlpViolation".into());
        Flow { id: flow.id.into(), name: flow.name.into(), state: state.into(), suspension_reason }
    }

    /// Newest first.
    pub fn runs(&self, flow: &DemoFlow) -> Vec<SourceRun> {
        let epoch = self.change(ChangeKind::Epoch, "").map_or_else(now_ms, |change| change.at);
        let is_rerun = |change: &&DemoChange| {
            change.kind.0 == ChangeKind::Resubmit && flow_of(&change.subject).is_some_and(|home| home.id == flow.id)
        };
        let reruns = self.0.iter().rev().filter(is_rerun).map(|change| {
            let trouble = flow.trouble.as_ref().filter(|trouble| trouble.lasts);
            let ended = Some(change.at + RERUN_MS).filter(|&end| end <= now_ms());
            SourceRun {
                resubmit_of: Some(change.value.clone()),
                ..self.run(&change.subject, change.at, ended, trouble)
            }
        });
        let history = (flow.latest..HISTORY_MINUTES).step_by(flow.every as usize).map(|minutes| {
            let started = (epoch / 1000 - minutes * 60 - minutes % 47) * 1000;
            let ended = (!flow.is_waiting || minutes > flow.latest).then_some(started + 1000 * (2 + minutes % 23));
            let trouble = flow.trouble.as_ref().filter(|trouble| trouble.during.contains(&minutes));
            // The id follows the start, so that a renewed demo shares no run with the ledger's old entries.
            self.run(&run_id(flow, (started as u64).wrapping_mul(0x9E37_79B9_7F4A_7C15)), started, ended, trouble)
        });
        reruns.chain(history).collect()
    }

    fn run(&self, id: &str, started: i64, ended: Option<i64>, trouble: Option<&Trouble>) -> SourceRun {
        let (status, ended, error) = match (self.change(ChangeKind::Cancel, id), ended, trouble) {
            (Some(cancel), ..) => ("Cancelled", Some(cancel.at), None),
            (_, None, _) => ("Running", None, None),
            (_, _, None) => ("Succeeded", ended, None),
            (_, _, Some(trouble)) if trouble.found == Found::OnRun => ("Failed", ended, Some(failure(trouble, id))),
            _ => {
                let message = "An action failed. No dependent actions succeeded.".into();
                ("Failed", ended, Some(Failure { code: GENERIC_FAILURE.into(), message }))
            }
        };
        SourceRun {
            id: id.into(),
            status: status.into(),
            started: from_ms(started),
            ended: ended.map(from_ms),
            error,
            is_terminated: false,
            trigger: Some("manual".into()),
            ..SourceRun::default()
        }
    }
}

pub fn failure(trouble: &Trouble, run_id: &str) -> Failure {
    Failure {
        code: trouble.code.into(),
        message: trouble.message.replace("{}", run_id.get(17..25).unwrap_or_default()),
    }
}

pub fn actions(flow: &DemoFlow, run: &SourceRun) -> Vec<Action> {
    let step = |(index, name): (usize, &&str)| {
        let status = match index.cmp(&FAILING_STEP) {
            std::cmp::Ordering::Equal => run.status.as_ref(),
            std::cmp::Ordering::Greater if run.phase() != Phase::Succeeded => "Skipped",
            _ => "Succeeded",
        };
        let at: Timestamp = from_ms(run.started.as_millisecond() + 300 * index as i64);
        let mut action = Action { name: (*name).into(), status: status.into(), started: Some(at), ..Action::default() };
        match flow.trouble.as_ref().filter(|_| status == "Failed") {
            Some(trouble) if trouble.found == Found::InLoop => action.code = "NotSpecified".into(),
            Some(trouble) => (action.code, action.output) = (trouble.code.into(), Some(Content::at(&run.id))),
            None => {}
        }
        action
    };
    flow.steps.iter().enumerate().map(step).collect()
}
