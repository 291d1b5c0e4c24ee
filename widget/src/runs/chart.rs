//! Runs over time. Failures differ from successes in pattern or height, not only in colour.

use flowdesk_shared::Timestamp;
use leptos::prelude::*;

use crate::words::{Text, format};

/// A span of time in equal slices.
#[derive(Clone, Copy, PartialEq)]
pub struct Period {
    pub since: Timestamp,
    pub until: Timestamp,
    pub slices: usize,
}

impl Period {
    /// When a slice begins. The one after the last begins at the period's end.
    pub fn start_of(self, slice: usize) -> Timestamp {
        let (since, until) = (self.since.as_millisecond(), self.until.as_millisecond());
        let offset = (until - since) * slice as i64 / self.slices.max(1) as i64;
        Timestamp::from_millisecond(since + offset).unwrap_or_default()
    }
}

struct Bar {
    title: String,
    /// From the top down, each with its class.
    parts: Vec<(&'static str, u64)>,
}

#[component]
pub fn OutcomeChart(period: Period, succeeded: Vec<u32>, failed: Vec<u32>) -> impl IntoView {
    let bar = |(slice, (succeeded, failed)): (usize, (u32, u32))| Bar {
        title: Text::Slice.with(&[
            &format::time(period.start_of(slice)),
            &format::number(succeeded),
            &format::number(failed),
        ]),
        parts: vec![("succeeded", succeeded.into()), ("failed", failed.into())],
    };
    let bars = succeeded.into_iter().zip(failed).enumerate().map(bar).collect();
    view! { <Chart label=Text::Timeline period bars /> }
}

#[component]
pub fn DurationChart(period: Period, median_ms: Vec<u64>) -> impl IntoView {
    let bar = |(slice, ms): (usize, u64)| {
        let (start, taken) = (format::time(period.start_of(slice)), format::milliseconds(ms));
        Bar { title: if ms == 0 { start } else { format!("{start}: {taken}") }, parts: vec![("duration", ms)] }
    };
    let bars = median_ms.into_iter().enumerate().map(bar).collect();
    view! { <Chart label=Text::DurationsOverTime period bars /> }
}

#[component]
fn Chart(label: Text, period: Period, bars: Vec<Bar>) -> impl IntoView {
    let tallest = bars.iter().map(|bar| bar.parts.iter().map(|part| part.1).sum()).max().unwrap_or(0).max(1);
    let part = |(class, value): (&'static str, u64)| {
        (value > 0).then(|| view! { <i class=class style:height=format!("{}%", value * 100 / tallest)></i> })
    };
    let bar = |Bar { title, parts }| view! { <div title=title>{parts.into_iter().map(part).collect_view()}</div> };
    let tick = |slice| view! { <span>{format::time(period.start_of(slice))}</span> };
    view! {
        <div>
            <div class="chart" role="img" aria-label=label.get()>
                {bars.into_iter().map(bar).collect_view()}
            </div>
            <div class="axis note">{[0, period.slices / 2, period.slices].map(tick)}</div>
        </div>
    }
}

/// One flow's timeline, from its `marks`.
#[component]
pub fn Strip(marks: String) -> impl IntoView {
    let mark = |mark| {
        let class = match mark {
            b'o' => "succeeded",
            b'm' => "failed mixed",
            b'x' => "failed",
            _ => "",
        };
        view! { <i class=class></i> }
    };
    view! {
        <div class="strip" role="img" aria-label=Text::Timeline.get()>
            {marks.bytes().map(mark).collect_view()}
        </div>
    }
}
