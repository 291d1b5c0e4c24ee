//! Switching a flow on or off.

use flowdesk_shared::flows::{FlowChanged, SetFlowState, SetFlowStateArgs};
use flowdesk_shared::status::FlowState;
use leptos::prelude::*;

use crate::chat::{Failure, quoted, use_chat};
use crate::requests::{use_refreshes, use_writing};
use crate::ui::{Guarded, Notice, Tone, WriteFailure, note};
use crate::words::Text;

/// `on_answer` runs after each try, with whether the flow is now as it was asked to be.
#[component]
pub fn FlowSwitch(
    /// Tells it from another switch for the same flow.
    #[prop(default = "")]
    id_prefix: &'static str,
    environment: String,
    flow_id: String,
    #[prop(into)] is_on: Signal<bool>,
    #[prop(into)] on_answer: Callback<(bool,)>,
) -> impl IntoView {
    let (chat, flow_id) = (use_chat(), StoredValue::new(flow_id));
    let (is_on, wanted) = (Memo::new(move |_| is_on.get()), RwSignal::new(false));
    let unchanged = RwSignal::new(None);
    let switch = move |&on: &bool| {
        let args = SetFlowStateArgs { flow: flow_id.get_value(), on, environment: Some(environment.clone()) };
        let answer = chat.call::<SetFlowState>(&args);
        async move {
            let FlowChanged { flow } = answer.await?;
            let (name, to, state) = (quoted(&flow.name), if on { "on" } else { "off" }, quoted(&flow.state));
            chat.tell_model(format!("The user asked to switch the flow {name} {to}. Its state is now {state}."));
            Ok::<_, Failure>(flow)
        }
    };
    let switching = use_writing(switch, move |flow| {
        let has_worked = flow.as_ref().is_some_and(|flow| (flow.state == FlowState::Started) == wanted.get());
        unchanged.set(flow.filter(|_| !has_worked));
        on_answer.run((has_worked,));
    });
    use_refreshes().on_refresh(move || unchanged.set(None));
    let is_missed = move || is_on.get() != wanted.get();

    let button = move || {
        let on = !is_on.get();
        let (kind, label, question) =
            if on { ("on", Text::SwitchOn, Text::AskSwitchOn) } else { ("off", Text::SwitchOff, Text::AskSwitchOff) };
        let confirm = move || {
            wanted.set(on);
            unchanged.set(None);
            switching.send(on);
        };
        let id = format!("{id_prefix}{kind}-{}", flow_id.read_value());
        chat.can_write().then(|| view! { <Guarded id label question inert=switching.is_busy on_confirm=confirm /> })
    };
    let warning = move || {
        let flow = unchanged.get().filter(|_| is_missed())?;
        let text = if flow.state == FlowState::Suspended { Text::StaysSuspended } else { Text::NotSwitched };
        Some(view! {
            <Notice tone=Tone::Warning text>
                {flow.suspension_reason.map(note)}
            </Notice>
        })
    };
    view! {
        {button}
        {warning}
        <WriteFailure failure=Signal::derive(move || switching.failure.get().filter(|_| is_missed())) />
    }
}
