//! How often a flow ran and failed in a period, and how long it took.

use flowdesk_shared::Timestamp;
use flowdesk_shared::flows::{Durations, FlowDetail, FlowTimeline};
use leptos::prelude::*;

use crate::runs::chart::{DurationChart, OutcomeChart, Period};
use crate::runs::labels;
use crate::ui::{Section, figure, note};
use crate::words::{Text, format};

#[component]
pub fn Activity(flow: FlowDetail) -> impl IntoView {
    let FlowDetail { state, suspension_reason, since, counts, durations, timeline, coverage, .. } = flow;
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
    view! {
        {labels::flow_state(&state)}
        {suspension_reason.map(note)}
        <dl class="figures">
            {figure(Text::Runs, format::number(counts.runs), false)}
            {figure(Text::Failed, format::number(counts.failed), counts.failed > 0)}
        </dl>
        {labels::late_history(since, coverage.map(|coverage| coverage.from))}
        <OutcomeChart period succeeded failed />
        {durations}
    }
}
