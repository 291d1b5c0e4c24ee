//! How often a flow ran and failed in a period, and how long it took.

use flowdesk_shared::Timestamp;
use flowdesk_shared::flows::{Durations, FlowDetail, FlowTimeline, SuspensionWarning};
use leptos::prelude::*;

use crate::runs::chart::{DurationChart, OutcomeChart, Period};
use crate::runs::labels;
use crate::ui::{Notice, Section, Tone, figure, note};
use crate::words::{Text, dotted, format};

#[component]
pub fn Activity(flow: FlowDetail) -> impl IntoView {
    let FlowDetail {
        state,
        stateless,
        suspension_reason,
        suspension_warning,
        since,
        counts,
        durations,
        timeline,
        coverage,
        ..
    } = flow;
    let FlowTimeline { succeeded, failed, median_ms } = timeline;
    let now = Timestamp::from_millisecond(js_sys::Date::now() as i64).unwrap_or(since);
    let period = Period { since, until: now, slices: succeeded.len() };
    let durations = durations.map(|Durations { median_ms: usual, p95_ms, max_ms }| {
        let [usual, most, longest] = [usual, p95_ms, max_ms].map(format::milliseconds);
        view! {
            <Section heading=Text::Duration>
                <p>{Text::Durations.with(&[&usual, &most, &longest])}</p>
                <DurationChart period median_ms />
            </Section>
        }
    });
    let warning = suspension_warning.map(|SuspensionWarning { reason, time }| {
        let about = dotted(&[&reason, &time.map(format::time).unwrap_or_default()]);
        view! {
            <Notice tone=Tone::Warning text=Text::SuspensionNear>
                {note(about)}
            </Notice>
        }
    });
    // Without coverage the runs could not be read, and zeros would look like good news.
    let runs = coverage.filter(|_| !stateless).map(|coverage| {
        view! {
            <dl class="figures">
                {figure(Text::Runs, format::number(counts.runs), false)}
                {figure(Text::Failed, format::number(counts.failed), counts.failed > 0)}
            </dl>
            {labels::late_history(since, Some(coverage.from))}
            <OutcomeChart period succeeded failed />
            {durations}
        }
    });
    view! {
        {labels::flow_state(&state)}
        {suspension_reason.map(note)}
        {warning}
        {runs}
    }
}
