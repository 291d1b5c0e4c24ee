//! Outcomes over time. Failures differ from successes in pattern or height, not only in colour.

use flowdesk_shared::Timestamp;
use flowdesk_shared::health::{Health, TIMELINE_SLICES};
use leptos::prelude::*;

use crate::words::{Text, format};

/// When a slice begins. The one after the last begins at the period's end.
pub fn slice_start(health: &Health, slice: usize) -> Timestamp {
    let (since, until) = (health.since.as_millisecond(), health.as_of.as_millisecond());
    Timestamp::from_millisecond(since + (until - since) * slice as i64 / TIMELINE_SLICES as i64).unwrap_or_default()
}

#[component]
pub fn Timeline(health: Memo<Health>) -> impl IntoView {
    let start = move |slice| format::time(slice_start(&health.read(), slice));
    let bars = move || {
        let timeline = health.read().timeline.clone();
        let slices: Vec<_> = timeline.succeeded.into_iter().zip(timeline.failed).collect();
        let tallest = slices.iter().map(|(succeeded, failed)| succeeded + failed).max().unwrap_or(0).max(1);
        let part = |class: &'static str, count: u32| {
            (count > 0).then(|| view! { <i class=class style:height=format!("{}%", count * 100 / tallest)></i> })
        };
        let bar = |(slice, (succeeded, failed))| {
            let title = Text::Slice.with(&[&start(slice), &format::number(succeeded), &format::number(failed)]);
            view! { <div title=title>{part("succeeded", succeeded)} {part("failed", failed)}</div> }
        };
        slices.iter().copied().enumerate().map(bar).collect_view()
    };
    let axis = [0, TIMELINE_SLICES / 2, TIMELINE_SLICES].map(|slice| view! { <span>{move || start(slice)}</span> });
    view! {
        <div>
            <div class="chart" role="img" aria-label=Text::Timeline.get()>
                {bars}
            </div>
            <div class="axis note">{axis}</div>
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
