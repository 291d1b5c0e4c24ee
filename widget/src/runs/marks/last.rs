//! What was marked last, and the way to undo it.

use flowdesk_shared::decisions::{Mark, MarkArgs, Marked};
use leptos::prelude::*;

use super::marker::use_marker;
use crate::chat::use_chat;
use crate::requests::use_refreshes;
use crate::ui::{Button, WriteFailure};
use crate::words::dotted;
use crate::words::{Text, format};

const SENDER: &str = "undo";

/// Belongs at the top of the footer.
#[component]
pub fn LastDecision() -> impl IntoView {
    let (chat, marker) = (use_chat(), use_marker());
    let last = Memo::new(move |_| marker.marks.read().last.clone());
    let close = move || {
        marker.forget_failure_of(SENDER);
        marker.marks.update(|marks| marks.last = None);
    };
    // Somebody else may have changed the mark since.
    use_refreshes().on_refresh(close);
    move || {
        let last = last.get()?;
        let unmarked = if last.incomplete.is_empty() { "" } else { Text::SomeUnmarked.get() };
        let text = dotted(&[&describe(&last), unmarked]);
        let undo = last.decision.filter(|_| chat.can_write()).map(|decision| {
            let (decision, environment) = (Some(decision), Some(last.environment));
            let args = MarkArgs { mark: Mark::Open, decision, environment, ..MarkArgs::default() };
            let undo = move || marker.send(SENDER.into(), args.clone());
            view! {
                <Button id=SENDER class="quiet" inert=marker.is_busy() on_press=undo>
                    {Text::Undo}
                </Button>
            }
        });
        let view = view! {
            <div class="actions decided">
                <p role="status">{text}</p>
                {undo}
                <Button class="quiet" on_press=close>
                    {Text::Ok}
                </Button>
                <WriteFailure failure=Signal::derive(move || marker.failure_of(SENDER)) />
            </div>
        };
        Some(view.into_any())
    }
}

fn describe(last: &Marked) -> String {
    match last.mark {
        _ if last.marked == 0 => Text::NothingMarked.into(),
        _ if last.reassigned => {
            last.assignee.as_ref().map_or(Text::Unassigned.into(), |name| Text::AssignedTo.with(&[name]))
        }
        Mark::Handled => Text::MarkedHandled.count(last.marked),
        _ if last.muted_until.is_some() => {
            let from = last.muted_from.map(|from| Text::MaintenanceFrom.with(&[&format::time(from)]));
            dotted(&[
                &from.unwrap_or_default(),
                &Text::MutedUntil.with(&[&last.muted_until.map(format::time).unwrap_or_default()]),
            ])
        }
        Mark::Open if last.unmuted => Text::Unmuted.into(),
        _ => Text::MarkedOpen.count(last.marked),
    }
}
