//! Findings in English, for the model and for alerts. No word of it comes from a flow.

use flowdesk_shared::findings::{Figures, Finding, FindingKind};

use crate::support::lines::duration;
use crate::support::text::counted;

pub fn headline(kind: FindingKind) -> &'static str {
    match kind {
        FindingKind::Suspended => "Suspended",
        FindingKind::TriggerFailing => "The trigger fails",
        FindingKind::ConnectionBroken => "A connection is broken",
        FindingKind::Silent => "An expected run has not come",
        FindingKind::Stuck => "A run has gone on far past its usual time",
        FindingKind::SuspensionNear => "A suspension is near",
        FindingKind::Runaway => "It has started far more runs than ever",
        FindingKind::Slower => "Its runs have become much slower",
        FindingKind::Quiet => "It is far quieter than usual",
        FindingKind::ApprovalExpiring => "An approval is about to expire",
        FindingKind::Orphaned => "Its owners have all left",
        FindingKind::Unread => "Flowdesk cannot read the runs",
        FindingKind::Behind => "Flowdesk cannot keep up with the runs",
        FindingKind::Other => "Trouble",
    }
}

pub fn remedy(kind: FindingKind) -> &'static str {
    match kind {
        FindingKind::Suspended => "It starts no runs. Remove the reason in the portal, then switch it on.",
        FindingKind::TriggerFailing => {
            "That starts no run, failed or not. Check the trigger and its connection in the portal."
        }
        FindingKind::ConnectionBroken => "Sign in to it again in the portal, then resubmit what has failed.",
        FindingKind::Silent => {
            "Check the trigger in the portal. Missed runs are not made up, so start one if it is needed: a schedule has Run now in Flowdesk."
        }
        FindingKind::Stuck => "See which step it waits in, and cancel it if that will not end.",
        FindingKind::SuspensionNear => "Remove the reason, or the flow will be turned off.",
        FindingKind::Unread => {
            "New failures go unnoticed meanwhile. Check the sign-in, that its account may read the flow, and that a \
             Standard logic app is not stopped."
        }
        FindingKind::Runaway => {
            "It may be triggering itself. If the runs are not wanted, switch it off and cancel them."
        }
        FindingKind::Orphaned => "Have an administrator give it a new owner, before its connections stop working.",
        FindingKind::Slower => "See in a recent run which step takes the time.",
        FindingKind::Quiet => "See its trigger's conditions and latest checks, and whether its events still come.",
        FindingKind::ApprovalExpiring => {
            "The run shows whom it waits for; remind them. Once it has timed out, resubmitting asks everybody again."
        }
        FindingKind::Behind => "Failures are noticed late meanwhile.",
        FindingKind::Other => "",
    }
}

/// The figures of a flow that does not behave as usual, or when approvals expire.
pub fn particulars(finding: &Finding) -> String {
    let Figures { now, usual } = finding.figures.unwrap_or_default();
    match (finding.kind, finding.expires) {
        (FindingKind::Runaway, _) => format!("{now} runs in one hour, where it never had more than {usual}."),
        (FindingKind::Behind, _) => {
            let lag = finding.detail.as_deref().unwrap_or_default();
            match finding.figures {
                Some(_) => format!("It is {lag} behind with --read-rate {now}, and --read-rate {usual} would do."),
                None => format!("It is {lag} behind. The rate would do, so the service or the database is slow."),
            }
        }
        (FindingKind::Slower, _) => {
            format!("They take {} or more, where {} is usual.", duration(now.into()), duration(usual.into()))
        }
        (FindingKind::Quiet, _) => {
            format!("{} where these hours of other weeks had {usual} or more.", counted(now, "run"))
        }
        (_, Some(time)) => format!(
            "Waiting: {}. The first expires at {}.",
            counted(finding.count.unwrap_or(1), "run"),
            time.strftime("%F %R UTC")
        ),
        _ => String::new(),
    }
}

pub fn text(finding: &Finding) -> String {
    let basis = match (finding.kind, finding.inferred) {
        (FindingKind::ConnectionBroken, true) => " That is inferred from failures; its status has not been read.",
        (FindingKind::SuspensionNear, true) => " That is inferred: its runs have only failed for 10 days or more.",
        _ => "",
    };
    match finding.count {
        _ if finding.figures.is_some() || finding.expires.is_some() => {
            format!("{}. {} {}", headline(finding.kind), particulars(finding), remedy(finding.kind))
        }
        Some(count @ 2..) => format!(
            "{count} runs have gone on far past their usual time. See which step they wait in, and cancel those that \
             will not end."
        ),
        _ if finding.flow_off => {
            format!("{}: the flow is switched off. Switch it on, or remove its expectEvery.", headline(finding.kind))
        }
        _ => format!("{}.{basis} {}", headline(finding.kind), remedy(finding.kind)),
    }
}
