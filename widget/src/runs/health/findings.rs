//! Trouble that no failed run shows: the most urgent, or all.

use flowdesk_shared::decisions::MarkArgs;
use flowdesk_shared::findings::{Figures, Finding, FindingKind};
use flowdesk_shared::health::Health;
use flowdesk_shared::runs::{GetRunArgs, ListRunsArgs};
use leptos::prelude::*;

use super::more::More;
use super::run_now::RunNow;
use crate::nav::{HealthState, Screen};
use crate::requests::Reading;
use crate::runs::flow::expectation;
use crate::runs::labels;
use crate::runs::marks::{Decide, Decision};
use crate::runs::stop::EmergencyStop;
use crate::runs::switch::FlowSwitch;
use crate::ui::{Badge, IconButton, PortalLink, ScreenLink, Section, Show, Tone, UnopenedLink, follow_item, note};
use crate::words::{Text, format, joined, problems};

const MAIN_FINDINGS: usize = 3;

#[component]
pub fn Findings(
    health: Memo<Health>,
    state: RwSignal<HealthState>,
    is_detailed: Memo<bool>,
    reading: Reading,
    on_details: Callback<()>,
) -> impl IntoView {
    let shown = Memo::new(move |_| {
        // Muting moves a finding down the list, which must not take it from under the person's eyes.
        let is_shown = |(index, finding): &(usize, &Finding)| {
            is_detailed.get() || *index < MAIN_FINDINGS || state.read().open_finding.as_ref() == Some(&finding.id)
        };
        let health = health.read();
        health.findings.iter().enumerate().filter(is_shown).map(|(_, finding)| finding.clone()).collect::<Vec<_>>()
    });
    view! {
        <Show when=move || !shown.read().is_empty()>
            <Section heading=Text::Findings>
                <div class="list">
                    <For each=move || shown.get() key=|finding| finding.id.clone() let(finding)>
                        <Entry finding=follow_item(shown, finding, |finding| &finding.id) state is_detailed reading />
                    </For>
                    <More
                        count=Signal::derive(move || health.read().findings.len().saturating_sub(shown.read().len()))
                        on_details
                    />
                </div>
            </Section>
        </Show>
    }
}

#[component]
fn Entry(
    finding: Memo<Finding>,
    state: RwSignal<HealthState>,
    is_detailed: Memo<bool>,
    reading: Reading,
) -> impl IntoView {
    let Finding { id, kind, flow, flow_id, environment, only_recorded, .. } = finding.get_untracked();
    let is_of_flow = !flow_id.is_empty();
    let title = match is_of_flow {
        true => view! { <ScreenLink class="link name grow" label=flow screen=Screen::flow_in(environment.clone(), flow_id.clone()) /> }.into_any(),
        false => view! { <p class="name grow">{flow}</p> }.into_any(),
    };
    // It does harm with every minute, so its button lies no click deeper.
    let stop = (kind == FindingKind::Runaway && !only_recorded).then(|| {
        view! {
            <div class="actions">
                <EmergencyStop environment flow_id />
            </div>
        }
    });
    let is_open = Memo::new(move |_| state.read().open_finding.as_ref() == Some(&id));
    let toggle = move |_| {
        let open = (!is_open.get()).then(|| finding.get().id);
        state.update(|state| state.open_finding = open);
    };
    view! {
        <div class="finding" tabindex="-1">
            <div class="actions spread">
                {title} <Show when=move || !is_detailed.get()>
                    <IconButton
                        icon="expand"
                        label=Text::WhatToDo
                        attr:aria-expanded=move || is_open.get().to_string()
                        on:click=toggle
                    />
                </Show>
            </div>
            {move || headline(&finding.read())}
            {stop}
            <Show when=move || {
                is_detailed.get() || is_open.get()
            }>{move || explanation(finding.get())} {is_of_flow.then(|| view! { <Actions finding reading /> })}</Show>
        </div>
    }
}

fn headline(finding: &Finding) -> AnyView {
    let (tone, text) = labels::finding_kind(finding.kind);
    let text = match (finding.kind, finding.count) {
        (FindingKind::Stuck, Some(count)) => Text::StuckRuns.count(count),
        (FindingKind::ApprovalExpiring, Some(count)) => Text::ExpiringApprovals.count(count),
        _ => text.into(),
    };
    view! {
        <Badge tone=if finding.is_open() { tone } else { Tone::Off } text small=true />
        {finding.muted_until.map(labels::muted)}
        {finding.handled.as_ref().map(labels::handled)}
    }
    .into_any()
}

fn explanation(finding: Finding) -> AnyView {
    let advice: String = match finding.kind {
        FindingKind::Suspended => Text::AboutSuspended.into(),
        FindingKind::TriggerFailing => Text::AboutTriggerFailing.into(),
        FindingKind::ConnectionBroken => Text::AboutConnectionBroken.into(),
        FindingKind::Silent if finding.flow_off => Text::AboutLeftOff.into(),
        FindingKind::Silent if finding.can_run_now => Text::AboutMissed.into(),
        FindingKind::Silent => Text::AboutSilent.into(),
        FindingKind::Stuck => Text::AboutStuck.into(),
        FindingKind::SuspensionNear => Text::AboutSuspensionNear.into(),
        FindingKind::Unread if finding.flow_id.is_empty() => Text::AboutGap.into(),
        FindingKind::Unread => Text::AboutUnread.into(),
        FindingKind::Runaway => Text::AboutRunaway.into(),
        FindingKind::Slower => Text::AboutSlower.into(),
        FindingKind::Quiet => Text::AboutQuiet.into(),
        FindingKind::ApprovalExpiring => Text::AboutExpiring.into(),
        FindingKind::Behind => Text::AboutBehind.into(),
        FindingKind::Orphaned => Text::AboutOrphaned.into(),
        FindingKind::Other => finding.text,
    };
    let detail = match finding.kind {
        FindingKind::Silent => finding.detail.map(|gap| joined(" ", &[Text::ExpectEvery.get(), &expectation(&gap)])),
        // Written for the model. The code says the same.
        FindingKind::Unread => None,
        _ => finding.detail,
    };
    let since = match finding.kind {
        FindingKind::Silent => Text::WasDue,
        FindingKind::Stuck => Text::RunningSince,
        _ => Text::Since,
    };
    let figures = finding.figures.map(|Figures { now, usual }| match finding.kind {
        FindingKind::Slower => {
            Text::SlowerFigures.with(&[&format::milliseconds(now.into()), &format::milliseconds(usual.into())])
        }
        FindingKind::Behind => Text::BehindFigures.with(&[&now.to_string(), &usual.to_string()]),
        FindingKind::Quiet => Text::QuietFigures.with(&[&format::number(now), &format::number(usual)]),
        _ => Text::RunawayFigures.with(&[&format::number(now), &format::number(usual)]),
    });
    let when = finding.expires.map_or((since, finding.since), |expires| (Text::ExpiresAt, expires));
    let facts = [
        figures,
        Some(when.0.with(&[&format::time(when.1)])),
        finding.inferred.then(|| Text::Inferred.into()),
        finding.suspends_at.map(|at| Text::SuspendsAt.with(&[&format::time(at)])),
        finding.code.map(|code| problems::of_code(code).into()),
        detail,
    ];
    view! {
        <p>{advice}</p>
        {facts.into_iter().flatten().map(note).collect_view()}
    }
    .into_any()
}

#[component]
fn Actions(finding: Memo<Finding>, reading: Reading) -> impl IntoView {
    let (Finding { id, flow_id, environment, url, .. }, unopened) = (finding.get_untracked(), RwSignal::new(None));
    let target = MarkArgs { finding: Some(id.clone()), environment: Some(environment.clone()), ..MarkArgs::default() };
    let offered = move || -> &'static [Decision] {
        match &*finding.read() {
            Finding { handled: Some(_), .. } => &[Decision::Reopen],
            Finding { muted_until: Some(_), .. } => &[Decision::Handle, Decision::Unmute],
            _ => &[Decision::Handle, Decision::Mute],
        }
    };
    let is_off = move || {
        finding.with(|finding| (finding.kind == FindingKind::Suspended || finding.flow_off) && !finding.only_recorded)
    };
    let switch = StoredValue::new((environment.clone(), flow_id.clone()));
    let run_id = Memo::new(move |_| finding.read().run_id.clone());
    let (kind, page) = (finding.read_untracked().kind, Screen::flow_in(environment.clone(), flow_id.clone()));
    let show_trigger = matches!(kind, FindingKind::Quiet | FindingKind::Silent | FindingKind::TriggerFailing)
        .then(|| view! { <ScreenLink label=Text::WhyNoRun screen=page /> });
    let runs =
        ListRunsArgs { flow: Some(flow_id.clone()), environment: Some(environment.clone()), ..ListRunsArgs::default() };
    let show_runs = matches!(kind, FindingKind::Slower | FindingKind::Runaway)
        .then(|| view! { <ScreenLink label=Text::ShowRuns screen=Screen::runs(runs) /> });
    let run_now = (kind == FindingKind::Silent).then(|| view! { <RunNow finding reading /> });
    let show_run = move || {
        let (flow, environment) = (Some(flow_id.clone()), Some(environment.clone()));
        let screen = Screen::run(GetRunArgs { run_id: run_id.get()?, flow, environment, ..GetRunArgs::default() });
        Some(view! { <ScreenLink label=Text::ShowRun screen /> })
    };
    view! {
        <div class="actions">
            {run_now} {show_run} {show_trigger} {show_runs} <Show when=is_off>
                <FlowSwitch
                    id_prefix="finding-"
                    environment=switch.get_value().0
                    flow_id=switch.get_value().1
                    is_on=false
                    on_answer=move |_: bool| reading.read_again()
                />
            </Show> {url.map(|url| view! { <PortalLink url unopened /> })}
            <Decide id offered=Signal::derive(offered) target=Callback::new(move |_| target.clone()) />
            {move || unopened.get().map(|url| view! { <UnopenedLink url /> })}
        </div>
    }
}
