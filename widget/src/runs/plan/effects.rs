//! What a plan is about, and what sending it would set off.

use flowdesk_shared::plans::{PlanReport, PlanScope, PlannedCause, PlannedFlow, Repeat};
use flowdesk_shared::runs::ALL_ENVIRONMENTS;
use flowdesk_shared::runs::Advice;
use flowdesk_shared::source::Source;
use leptos::prelude::*;

use crate::runs::labels::{self, AdviceBadge};
use crate::runs::left_out::CountLine;
use crate::ui::{Badge, Facts, Notice, Section, Tone, and_more, note};
use crate::words::{Text, dotted, format, joined};

pub fn scope(report: &PlanReport) -> AnyView {
    let PlanScope { environment_name, since, until, search } = report.scope.clone().unwrap_or_default();
    let [since, until] = [since, until].map(|time| time.map(|time| time.to_string()));
    let id = &report.plan.environment;
    let unnamed = || if id == ALL_ENVIRONMENTS { Text::AllEnvironments.into() } else { id.clone() };
    let facts = [
        (Text::Environment, environment_name.unwrap_or_else(unnamed)),
        (Text::Period, format::period(since, until)),
        (Text::Search, search.unwrap_or_default()),
    ];
    let facts = facts.into_iter().filter(|(_, value)| !value.is_empty()).map(|(name, value)| (name.into(), value));
    view! { <Facts facts=facts.collect() /> }.into_any()
}

pub fn causes(report: &PlanReport) -> Option<AnyView> {
    let causes = Some(&report.causes).filter(|causes| !causes.is_empty())?;
    let is_doubtful = causes.iter().any(|cause| cause.advice != Advice::Retry);
    let unlisted = report.plan.count.saturating_sub(causes.iter().map(|cause| cause.count).sum());
    let lines: Vec<_> = causes.iter().map(|one| cause(one, report.plan.source)).collect();
    let view = view! {
        {is_doubtful.then(|| view! { <Notice tone=Tone::Warning text=Text::RetryMayNotHelp /> })}
        <Section heading=Text::Causes>
            <div class="list">{lines} {(unlisted > 0).then(|| note(Text::OtherCauses.count(unlisted)))}</div>
        </Section>
    };
    Some(view.into_any())
}

fn cause(PlannedCause { action, code, message, advice, count }: &PlannedCause, source: Source) -> AnyView {
    view! {
        <div>
            <p class="name">{dotted(&[&Text::RunCount.count(*count), &labels::step_name(action)])}</p>
            {note(joined(": ", &[code, message]))}
            <AdviceBadge advice=*advice source uncertain=false />
        </div>
    }
    .into_any()
}

pub fn flows(report: &PlanReport) -> AnyView {
    let lines: Vec<_> = report.flows.iter().map(flow).collect();
    let unlisted = (report.plan.flow_count as usize).saturating_sub(report.flows.len());
    view! {
        <Section heading=Text::Flows>
            <div class="list">{lines} {and_more(unlisted)}</div>
        </Section>
    }
    .into_any()
}

fn flow(flow: &PlannedFlow) -> AnyView {
    let source = flow.source;
    let warning = |text: String| view! { <Badge tone=Tone::Warning text small=true /> };
    let repeat = |repeat: &Repeat| warning(joined(", ", &[&labels::step_name(&repeat.step), &labels::times(repeat)]));
    let lead = match flow.repeats.is_empty() {
        false => Text::HappensAgain.get(),
        true if flow.unexamined == 0 && flow.from_step == 0 => Text::NothingHappensAgain.get(),
        true => "",
    };
    let edited = (flow.edited_since == Some(true)).then(|| {
        let text = if source.may_run_original_version() { Text::EditMayNotApply } else { Text::EditedSince };
        warning(dotted(&[text.get(), &flow.last_modified.map(format::time).unwrap_or_default()]))
    });
    view! {
        <div class="effects">
            <CountLine label=flow.name.clone() count=flow.count />
            {flow.environment_name.clone().map(note)}
            {(flow.from_step > 0).then(|| note(Text::FromFailedStep.count(flow.from_step)))}
            {note(lead.into())}
            {flow.repeats.iter().map(repeat).collect_view()}
            {and_more(flow.more_repeats as usize)}
            {(flow.unexamined > 0).then(|| note(Text::Unexamined.count(flow.unexamined)))}
            {edited}
            {flow.edited_since.is_none().then(|| note(Text::EditsUnknown.into()))}
        </div>
    }
    .into_any()
}
