//! Whether anything needs the person. All is well only if everything could be checked.

use flowdesk_shared::health::Health;
use flowdesk_shared::problem::Code;
use leptos::prelude::*;

use crate::chat::use_chat;
use crate::requests::Reading;
use crate::ui::{Badge, Tone, note};
use crate::words::{Text, dotted};

#[component]
pub fn Verdict(health: Memo<Health>, reading: Reading) -> impl IntoView {
    let chat = use_chat();
    let lines = Memo::new(move |_| {
        let health = health.read();
        (headlines(&health, reading.failure.read().is_some() && chat.can_read()), remarks(&health))
    });
    let view = move || {
        let (headlines, remarks) = lines.get();
        let line = |(tone, text): (Tone, String)| view! { <Badge tone text /> };
        view! {
            {headlines.into_iter().map(line).collect_view()}
            {note(remarks)}
        }
    };
    view! { <div class="verdict">{view}</div> }
}

fn headlines(Health { totals, findings, incomplete, assignee, .. }: &Health, is_outdated: bool) -> Vec<(Tone, String)> {
    let open_findings = findings.iter().filter(|finding| finding.is_open()).count() as u32;
    let troubles = [(Tone::Bad, Text::OpenFailures, totals.open), (Tone::Warning, Text::OpenFindings, open_findings)];
    let troubles = troubles.into_iter().filter(|trouble| trouble.2 > 0);
    let mut lines = Vec::from_iter(troubles.map(|(tone, text, count)| (tone, text.count(count))));
    if lines.is_empty() {
        let (tone, text) = match incomplete.iter().all(|omission| omission.loading) {
            true if is_outdated => (Tone::Warning, Text::NotChecked),
            true if assignee.is_some() => (Tone::Info, Text::NothingAssigned),
            true if incomplete.is_empty() => (Tone::Good, Text::AllWell),
            true => (Tone::Busy, Text::StillChecking),
            false if !is_outdated && incomplete.iter().all(|it| it.code == Some(Code::Late)) => {
                (Tone::Info, Text::NoneSoFar)
            }
            false => (Tone::Warning, Text::NotChecked),
        };
        lines.push((tone, text.into()));
    }
    lines
}

/// What the headlines do not count.
fn remarks(Health { mutings, flows, timeline, .. }: &Health) -> String {
    let stateless = flows.iter().filter(|flow| flow.stateless).count();
    let remark = |text: Text, count: usize| if count == 0 { String::new() } else { text.count(count as u32) };
    let to_come = mutings.iter().filter(|muting| muting.from > timeline.until).count();
    dotted(&[
        &remark(Text::MutingsInForce, mutings.len() - to_come),
        &remark(Text::WindowsToCome, to_come),
        &remark(Text::WithoutHistory, stateless),
    ])
}
