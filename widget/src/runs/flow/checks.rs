//! Why a flow did or did not start: its trigger's conditions and latest checks.

use flowdesk_shared::flows::{FlowTrigger, TriggerCheck};
use flowdesk_shared::runs::{Phase, Status};
use leptos::prelude::*;

use crate::runs::labels;
use crate::ui::{Badge, Section, Tone, note};
use crate::words::{Text, dotted, format, joined};

/// Checks in a row that ended alike share a line.
pub fn checks(FlowTrigger { conditions, checks, .. }: FlowTrigger) -> Option<AnyView> {
    let line = |alike: &[TriggerCheck]| {
        let TriggerCheck { at, status, fired, reason } = &alike[0];
        let (tone, text, reason) = match status {
            _ if *fired => (Tone::Good, Text::Fired.into(), None),
            Status::Skipped if conditions.is_empty() => {
                (Tone::Off, Text::NotFired.into(), Some(Text::NoNewData.into()))
            }
            Status::Skipped => (Tone::Warning, Text::NotFired.into(), Some(Text::NoDataOrCondition.into())),
            _ if status.phase() == Phase::Failed => (Tone::Bad, Text::CheckFailed.into(), reason.clone()),
            _ => (Tone::Info, labels::status_name(status), reason.clone()),
        };
        let oldest = alike[1..].last().map(|oldest| format::time(oldest.at)).unwrap_or_default();
        let when =
            dotted(&[&Text::CheckCount.count(alike.len() as u32), &joined(" – ", &[&oldest, &format::time(*at)])]);
        view! {
            <div>
                <Badge tone text small=true />
                {reason.map(note)}
                {note(when)}
            </div>
        }
    };
    let are_alike =
        |a: &TriggerCheck, b: &TriggerCheck| (&a.status, a.fired, &a.reason) == (&b.status, b.fired, &b.reason);
    let lines: Vec<_> = checks.chunk_by(are_alike).map(line).collect();
    let lead = (!conditions.is_empty()).then(|| note(Text::OnlyWhen.into()));
    let conditions: Vec<_> =
        conditions.into_iter().map(|condition| view! { <p class="message">{condition}</p> }).collect();
    (!lines.is_empty() || lead.is_some()).then(|| {
        view! { <Section heading=Text::TriggerChecks>{lead} {conditions} <div class="list checks">{lines}</div></Section> }.into_any()
    })
}
