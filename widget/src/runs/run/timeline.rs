//! The steps in order, each with a bar for when it ran. One at a time opens to show its data.

use flowdesk_shared::Timestamp;
use flowdesk_shared::runs::Status;
use flowdesk_shared::runs::{RunDetail, Step};
use leptos::prelude::*;

use super::step::StepData;
use crate::chat::use_chat;
use crate::nav::{OpenStep, RunState};
use crate::runs::labels;
use crate::ui::{Badge, Button, Section, Show, follow_item};
use crate::words::{Text, dotted, format};

#[component]
pub fn StepTimeline(detail: Memo<RunDetail>, state: RwSignal<RunState>) -> impl IntoView {
    let steps = Memo::new(move |_| detail.read().steps.clone());
    let open = Memo::new(move |_| match &state.read().step {
        OpenStep::Failing => failing_step(&detail.read()),
        OpenStep::Named(name) => steps.read().iter().find(|step| is_named(step, name)).map(|step| step.name.clone()),
        OpenStep::None => None,
    });
    view! {
        <Show when=move || !steps.read().is_empty()>
            <Section heading=Text::Steps>
                <ol class="timeline">
                    <For each=move || steps.get() key=|step| step.name.clone() let(step)>
                        <StepLine detail state open step=follow_item(steps, step, |step| &step.name) />
                    </For>
                </ol>
            </Section>
        </Show>
    }
}

#[component]
fn StepLine(
    detail: Memo<RunDetail>,
    state: RwSignal<RunState>,
    open: Memo<Option<String>>,
    step: Memo<Step>,
) -> impl IntoView {
    let chat = use_chat();
    let is_open = Memo::new(move |_| open.read().as_ref() == Some(&step.read().name) && chat.can_read());
    let toggle = move || {
        let step = if is_open.get() { OpenStep::None } else { OpenStep::Named(step.get().name) };
        state.set(RunState { step, iteration: None });
    };
    let summary = move || {
        detail.track();
        let Step { name, status, started, ended, iterations, .. } = step.get();
        let taken = match status {
            Status::Skipped => Text::WasSkipped.into(),
            _ => started.map(|started| format::duration(started, ended)).unwrap_or_default(),
        };
        let times = iterations.filter(|&count| count > 1).map(|count| Text::Times.count(count)).unwrap_or_default();
        let (left, width) = extent(&detail.read(), started, ended);
        view! {
            <Badge tone=labels::tone(&status) text=labels::step_name(&name) />
            <span class="hidden">{labels::status_name(&status)}</span>
            <span class="note number">{dotted(&[&times, &taken])}</span>
            <span class="track" title=started.map(format::time)>
                <i
                    class=labels::tone(&status).class()
                    style:left=format!("{left}%")
                    style:width=format!("{width}%")
                ></i>
            </span>
        }
    };
    view! {
        <li tabindex="-1">
            <Button
                class="link step"
                attr:aria-expanded=move || is_open.get().to_string()
                inert=Signal::derive(move || !chat.can_read())
                on_press=toggle
            >
                {summary}
            </Button>
            <Show when=move || is_open.get()>
                <StepData detail step state />
            </Show>
        </li>
    }
}

/// A child's cause names a step of another flow.
fn failing_step(detail: &RunDetail) -> Option<String> {
    let calling_step = detail.failed_child.as_ref().map(|child| child.step.clone());
    calling_step.or_else(|| Some(detail.cause.as_ref()?.action.clone()))
}

/// The chat may write a name as the designer shows it.
fn is_named(step: &Step, name: &str) -> bool {
    labels::step_name(&step.name).to_lowercase() == labels::step_name(name.trim()).to_lowercase()
}

/// Where a step's bar begins and how wide it is, in percent of the run. What has not ended reaches to the right edge.
fn extent(detail: &RunDetail, started: Option<Timestamp>, ended: Option<Timestamp>) -> (i64, i64) {
    let Some(started) = started else { return (0, 0) };
    let times = detail.steps.iter().flat_map(|step| [step.started, step.ended]).chain([detail.run.ended]).flatten();
    let (first, last) = (detail.run.started.as_millisecond(), times.max().unwrap_or(started).as_millisecond());
    let percent = |time: Timestamp| ((time.as_millisecond() - first) * 100 / (last - first).max(1)).clamp(0, 100);
    let left = percent(started).min(99);
    (left, (ended.map_or(100, percent) - left).max(1))
}

#[cfg(test)]
mod tests {
    use flowdesk_shared::Run;

    use super::*;

    #[test]
    fn a_bar_stays_within_its_track_and_is_never_invisible() {
        let at = |second| Timestamp::from_second(second).ok();
        let run = Run { started: at(100).unwrap(), ended: at(110), ..Run::default() };
        let detail = RunDetail { run, ..RunDetail::default() };
        assert_eq!(extent(&detail, at(102), at(107)), (20, 50));
        assert_eq!(extent(&detail, at(99), at(99)), (0, 1));
        assert_eq!(extent(&detail, at(110), at(110)), (99, 1));
        assert_eq!(extent(&detail, at(105), None), (50, 50));
    }
}
