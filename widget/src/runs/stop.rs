//! The emergency stop: one confirmation switches a flow off and cancels its running runs.

use flowdesk_shared::mend::{CancelArgs, CancelFlowRun, Cancellation};
use leptos::prelude::*;

use crate::chat::{Failure, quoted, use_chat};
use crate::nav::{Screen, use_nav};
use crate::requests::use_writing;
use crate::ui::{Button, Confirmation, Omissions, Show, WriteFailure, use_questions};
use crate::words::Text;

#[component]
pub fn EmergencyStop(environment: String, flow_id: String) -> impl IntoView {
    let (chat, nav, questions, counted) =
        (use_chat(), use_nav(), use_questions(), RwSignal::new(Cancellation::default()));
    let id = StoredValue::new(format!("stop-{flow_id}"));
    let all = CancelArgs {
        flow: Some(flow_id),
        environment: Some(environment),
        all_running: Some(true),
        ..CancelArgs::default()
    };
    // Without a count, the call only counts.
    let call = move |&expected_count: &Option<u32>| {
        let answer = chat.call::<CancelFlowRun>(&CancelArgs {
            expected_count,
            any_count: expected_count.map(|_| true),
            ..all.clone()
        });
        async move {
            let answer = answer.await?;
            if let Some(plan) = &answer.plan {
                let (name, id) = (quoted(&plan.name), quoted(&plan.id));
                chat.tell_model(format!(
                    "The user stopped the flow {name}. The plan {id} cancels its {} runs.",
                    plan.count
                ));
            }
            Ok::<_, Failure>(answer)
        }
    };
    let stopping = use_writing(call, move |answer| match answer {
        Some(Cancellation { plan: Some(plan), .. }) => nav.open(Screen::plan(plan.id)),
        Some(answer) => {
            counted.set(answer);
            questions.ask(id.get_value());
        }
        None => {}
    });
    let count = move || counted.read().running.unwrap_or(0);
    let button = move || {
        view! {
            <Button id=id.get_value() inert=stopping.is_busy on_press=move || stopping.send(None)>
                {Text::StopFlow}
            </Button>
        }
    };
    view! {
        <Show when=move || chat.can_write()>
            <Show when=move || questions.is_open(&id.read_value()) fallback=button>
                <Confirmation
                    question=Signal::derive(move || Text::AskStopFlow.count(count()))
                    on_confirm=move || stopping.send(Some(count()))
                >
                    <Omissions
                        omissions=Signal::derive(move || counted.get().incomplete)
                        on_retry=move || stopping.send(None)
                    />
                </Confirmation>
            </Show>
            <WriteFailure failure=stopping.failure />
        </Show>
    }
}
