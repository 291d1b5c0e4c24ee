//! Outcomes over time. Failures differ from successes in pattern or height, not only in colour.

use flowdesk_shared::health::{Health, TIMELINE_SLICES};
use js_sys::Date;

use crate::ui::{Node, Text, el, fill, format};

/// When a slice begins, in milliseconds. The one after the last begins at the period's end.
pub fn slice_start(health: &Health, slice: usize) -> f64 {
    let (since, until) = (Date::parse(&health.since), Date::parse(&health.as_of));
    since + (until - since) * slice as f64 / TIMELINE_SLICES as f64
}

pub fn timeline(health: &Health) -> Node {
    let slices = || health.timeline.succeeded.iter().zip(&health.timeline.failed);
    let tallest = slices().map(|(succeeded, failed)| succeeded + failed).max().unwrap_or(0).max(1);
    let part = |class, count: u32| {
        el(class).attr("style", &fill("height:{}%", &[&(count * 100 / tallest).to_string()])).only_if(count > 0)
    };
    let bar = |(slice, (&succeeded, &failed))| {
        let title = Text::Slice.with(&[
            &format::instant(slice_start(health, slice)),
            &format::number(succeeded),
            &format::number(failed),
        ]);
        el("div").attr("title", &title).child(part("i succeeded", succeeded)).child(part("i failed", failed))
    };
    let axis = [0, TIMELINE_SLICES / 2, TIMELINE_SLICES]
        .map(|slice| el("span").text(&format::instant(slice_start(health, slice))));
    el("div")
        .child(el("div chart").attr("role", "img").label(Text::Timeline.get()).children(slices().enumerate().map(bar)))
        .child(el("div axis note").children(axis))
}

pub fn strip(marks: &str) -> Node {
    let mark = |mark| match mark {
        b'o' => el("i succeeded"),
        b'm' => el("i failed mixed"),
        b'x' => el("i failed"),
        _ => el("i"),
    };
    el("div strip").attr("role", "img").label(Text::Timeline.get()).children(marks.bytes().map(mark))
}
