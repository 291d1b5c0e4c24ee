//! Every flow, with its switch and a way to resubmit its failures.

use flowdesk_shared::health::{FlowHealth, Health};
use flowdesk_shared::plans::PlanArgs;
use flowdesk_shared::status::FlowState;
use leptos::prelude::*;

use super::planning::ResubmitButton;
use crate::chat::use_chat;
use crate::nav::{Screen, use_nav};
use crate::requests::Reading;
use crate::runs::chart::Strip;
use crate::runs::labels;
use crate::runs::switch::FlowSwitch;
use crate::ui::{Badge, Button, Headings, Tone, follow_same, note};
use crate::words::{Text, format};

const COLUMNS: &[(Text, &str)] = &[
    (Text::Flow, "main"),
    (Text::Timeline, "unnamed"),
    (Text::Open, "number"),
    (Text::Runs, "number"),
    (Text::Actions, "unnamed"),
];

#[component]
pub fn FlowTable(health: Memo<Health>, reading: Reading) -> impl IntoView {
    let flows = Memo::new(move |_| health.read().flows.clone());
    view! {
        <table class="flows stacking">
            <Headings columns=COLUMNS />
            <tbody>
                <For each=move || flows.get() key=|flow| (flow.environment.clone(), flow.id.clone()) let(flow)>
                    <FlowRow
                        health
                        reading
                        flow=follow_same(flows, flow, |a, b| a.id == b.id && a.environment == b.environment)
                    />
                </For>
            </tbody>
        </table>
    }
}

#[component]
fn FlowRow(health: Memo<Health>, reading: Reading, flow: Memo<FlowHealth>) -> impl IntoView {
    let (chat, nav) = (use_chat(), use_nav());
    let FlowHealth { id, environment, cannot_switch, .. } = flow.get_untracked();
    let environment = environment.unwrap_or_else(|| health.read_untracked().environment.clone());
    let page = Screen::flow_in(environment.clone(), id.clone());
    let selection = PlanArgs { flow: Some(id.clone()), environment: Some(environment.clone()), ..PlanArgs::default() };
    let about = move || {
        let flow = flow.get();
        let success = flow.last_success.map(|time| Text::LastSuccess.with(&[&format::time(time)]));
        let success = success.or_else(|| (!flow.stateless).then(|| Text::NoSuccess.into()));
        let trigger_fails = flow.state == FlowState::Started && flow.trigger_error.is_some();
        view! {
            {success.map(note)}
            {labels::stateless(flow.stateless)}
            {labels::flow_state(&flow.state)}
            {trigger_fails.then(|| view! { <Badge tone=Tone::Bad text=Text::TriggerFails small=true /> })}
            {flow.trigger_error.map(note)}
            {flow.suspension_reason.map(note)}
        }
    };
    let switch = (!cannot_switch).then(|| {
        view! {
            <FlowSwitch
                environment
                flow_id=id.clone()
                is_on=Signal::derive(move || flow.read().state == FlowState::Started)
                on_answer=move |_: bool| reading.read_again()
            />
        }
    });
    view! {
        <tr id=format!("flow-{id}") tabindex="-1">
            <td class="main">
                <Button
                    class="link name"
                    inert=Signal::derive(move || !chat.can_read())
                    on_press=move || nav.open(page.clone())
                >
                    {move || flow.read().name.clone()}
                </Button>
                {about}
            </td>
            <td>{move || view! { <Strip marks=flow.read().timeline.clone() /> }}</td>
            // A narrow table has no headings, so each number repeats its own.
            <td class="number" class:bad=move || flow.read().open != 0 data-heading=Text::Open.get()>
                {move || format::number(flow.read().open)}
            </td>
            <td class="number" data-heading=Text::Runs.get()>
                {move || format::number(flow.read().runs)}
            </td>
            <td class="tools">
                <div class="actions">
                    <ResubmitButton
                        health
                        id=format!("resubmit-{id}")
                        count=Signal::derive(move || flow.read().resubmittable)
                        selection
                    />
                    {switch}
                </div>
            </td>
        </tr>
    }
}
