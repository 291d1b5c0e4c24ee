//! Making up for a schedule's missed run.

use flowdesk_shared::findings::Finding;
use flowdesk_shared::mend::{RunFlow, RunFlowArgs};
use flowdesk_shared::runs::Outcome;
use leptos::prelude::*;

use crate::chat::{Failure, quoted, use_chat};
use crate::requests::{Reading, use_writing};
use crate::ui::{Guarded, Notice, Show, Tone, WriteFailure};
use crate::words::Text;

#[component]
pub fn RunNow(finding: Memo<Finding>, reading: Reading) -> impl IntoView {
    let (chat, outcome, unclear_tries) = (use_chat(), RwSignal::new(None), StoredValue::new(0));
    let start = move |(): &()| {
        let Finding { flow, flow_id, environment, since, .. } = finding.get_untracked();
        // Everybody who sees this missed run has the same id, so it is made up for once.
        let request_id = format!("missed-{since}-{}", unclear_tries.get_value());
        let args = RunFlowArgs { flow: flow_id, environment: Some(environment), request_id, ..RunFlowArgs::default() };
        let answer = chat.call::<RunFlow>(&args);
        async move {
            let outcome = answer.await?.resubmission.outcome;
            chat.tell_model(format!(
                "The user started the flow {}. Outcome: {}.",
                quoted(flow),
                serde_json::json!(outcome)
            ));
            Ok::<_, Failure>(outcome)
        }
    };
    let starting = use_writing(start, move |answer| {
        *unclear_tries.write_value() += u32::from(answer == Some(Outcome::Unknown));
        outcome.update(|known| *known = answer.or(*known));
        reading.read_again();
    });
    let is_sent = move || outcome.get().is_some_and(|outcome| outcome != Outcome::Unknown);
    reading.poll_while(move || outcome.get().is_some(), move || outcome.get());
    let button = move || {
        let (label, question) = if outcome.get().is_some() {
            (Text::SendAnyway, Text::AskSendAnyway)
        } else {
            (Text::RunNow, Text::AskRunNow)
        };
        let id = format!("run-now-{}", finding.read_untracked().flow_id);
        view! { <Guarded id label question inert=starting.is_busy on_confirm=move || starting.send(()) /> }
    };
    let notice = move || {
        let (tone, text) = match outcome.get()? {
            Outcome::Unknown => (Tone::Warning, Text::OutcomeUnclear),
            Outcome::Duplicate => (Tone::Info, Text::StartedBefore),
            Outcome::Started | Outcome::Accepted => (Tone::Busy, Text::AcceptedUnseen),
        };
        Some(view! { <Notice tone text /> })
    };
    view! {
        {notice}
        <Show when=move || chat.can_write() && finding.read().can_run_now && !is_sent()>{button}</Show>
        <WriteFailure failure=starting.failure />
    }
}
