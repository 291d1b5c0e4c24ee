//! Choosing a team, an environment and a flow.

use flowdesk_shared::flows::{Environment, Flow, ListEnvironments, ListEnvironmentsArgs, ListFlows, ListFlowsArgs};
use flowdesk_shared::runs::{ALL_ENVIRONMENTS, means_all_environments};
use leptos::prelude::*;
use mcp_app_bridge::Host;

use crate::chat::{Chat, Failure, use_chat};
use crate::nav::TEAM_KEY;
use crate::requests::{Reading, use_reading};
use crate::ui::{Button, Choice, Notice, Select, Show, Tone};
use crate::words::{Text, dotted};

const FLOWS_A_PAGE: u32 = 1_000;

/// Is left out where there are no teams. The next card opens with the same choice.
#[component]
pub fn TeamPicker(
    /// `None` while no answer is there.
    teams: Signal<Option<Vec<String>>>,
    chosen: Signal<Option<String>>,
    #[prop(into)] on_change: Callback<(Option<String>,)>,
) -> impl IntoView {
    let known = Memo::new(move |before: Option<&Vec<String>>| teams.get().or(before.cloned()).unwrap_or_default());
    let offered = Memo::new(move |_| {
        let teams = known.get().into_iter().map(|team| (team.clone(), team));
        offer([(String::new(), Text::AllTeams.into())].into_iter().chain(teams).collect(), chosen.get())
    });
    let choose = move |team: String| {
        let team = Some(team).filter(|team| !team.is_empty());
        Host.save(TEAM_KEY, team.clone().into());
        on_change.run((team,));
    };
    view! {
        <Show when=move || offered.read().0.len() != 1>
            <Select
                id="team"
                label=Text::Team
                choices=Signal::derive(move || offered.get().0)
                value=Signal::derive(move || offered.get().1)
                on_change=choose
            />
        </Show>
    }
}

/// `chosen` is an id, a name, or `None` for all that the server covers.
#[component]
pub fn EnvironmentPicker(
    #[prop(into)] chosen: Signal<Option<String>>,
    #[prop(into)] on_change: Callback<(String,)>,
) -> impl IntoView {
    let (chat, all) = (use_chat(), RwSignal::new(None::<Vec<Environment>>));
    let reading = use_reading(all, || (), move |()| all_environments(chat));
    let offered = Memo::new(move |_| {
        let all = all.get().unwrap_or_default();
        let unnamed = if let [only] = &all[..] { only.id.clone() } else { ALL_ENVIRONMENTS.into() };
        let chosen = chosen.get().or_else(|| chat.only_environment()).or(Some(unnamed));
        let spans_all = all.len() > 1 || means_all_environments(chosen.as_deref());
        let every = spans_all.then(|| (ALL_ENVIRONMENTS.into(), Text::AllEnvironments.into()));
        offer(all.into_iter().map(|each| (each.id, each.name)).chain(every).collect(), chosen)
    });
    view! {
        <Show when=move || all.read().is_some() && (offered.read().0.len() > 1)>
            <Select
                id="environment"
                label=Text::Environment
                choices=Signal::derive(move || offered.get().0)
                value=Signal::derive(move || offered.get().1)
                on_change
            />
        </Show>
        <ListFailure reading text=Text::NoEnvironmentList />
    }
}

async fn all_environments(chat: Chat) -> Result<Vec<Environment>, Failure> {
    let (mut all, mut cursor) = (Vec::new(), None);
    loop {
        let page = chat.call::<ListEnvironments>(&ListEnvironmentsArgs { cursor }).await?;
        all.extend(page.environments);
        cursor = page.next_cursor;
        if cursor.is_none() {
            return Ok(all);
        }
    }
}

/// `chosen` is an id, a name or a part of one, or `None` for all flows.
#[component]
pub fn FlowPicker(
    environment: Memo<Option<String>>,
    #[prop(into)] chosen: Signal<Option<String>>,
    #[prop(into)] on_change: Callback<(Option<String>,)>,
    #[prop(default = "flow")] id: &'static str,
    #[prop(default = Text::Flow)] label: Text,
    #[prop(default = Text::AllFlows)] unchosen: Text,
) -> impl IntoView {
    let (chat, all) = (use_chat(), RwSignal::new(None::<Vec<Flow>>));
    let read_all = move |environment: Option<String>| async move {
        let (mut all, mut args) =
            (Vec::<Flow>::new(), ListFlowsArgs { limit: Some(FLOWS_A_PAGE), environment, ..ListFlowsArgs::default() });
        loop {
            let page = chat.call::<ListFlows>(&args).await?;
            all.extend(page.flows);
            args.cursor = page.next_cursor;
            if args.cursor.is_none() {
                break;
            }
        }
        // They come by name, so namesakes stand side by side. Their environments' names tell them apart.
        if all.windows(2).any(|pair| pair[0].name == pair[1].name) {
            let environments = all_environments(chat).await.unwrap_or_default();
            for flow in all.chunk_by_mut(|a, b| a.name == b.name).filter(|alike| alike.len() > 1).flatten() {
                let place = environments.iter().find(|each| each.id == flow.environment);
                flow.name = dotted(&[&flow.name, place.map_or(&flow.environment, |place| &place.name)]);
            }
        }
        Ok::<_, Failure>(all)
    };
    let reading = use_reading(all, move || environment.get(), read_all);
    Effect::watch(move || environment.track(), move |_, _, _| all.set(None), false);
    let offered = Memo::new(move |_| {
        let flows = all.get().into_iter().flatten().map(|flow| (flow.id, flow.name));
        offer([(String::new(), unchosen.into())].into_iter().chain(flows).collect(), chosen.get())
    });
    view! {
        <Select
            id
            label
            choices=Signal::derive(move || offered.get().0)
            value=Signal::derive(move || offered.get().1)
            on_change=move |id: String| on_change.run((Some(id).filter(|id| !id.is_empty()),))
        />
        <ListFailure reading text=Text::NoFlowList />
    }
}

/// The choices for ids and names, and the value of the chosen one. What matches none is added, so that it is seen.
fn offer(mut all: Vec<(String, String)>, chosen: Option<String>) -> (Vec<Choice>, String) {
    let chosen = chosen.unwrap_or_default();
    let is_meant = |text: &str| text.to_lowercase() == chosen.to_lowercase();
    let known = all.iter().find(|(id, name)| is_meant(id) || is_meant(name)).map(|(id, _)| id.clone());
    if known.is_none() {
        all.push((chosen.clone(), chosen.clone()));
    }
    (all.into_iter().map(|(id, name)| Choice::new(id, name)).collect(), known.unwrap_or(chosen))
}

#[component]
fn ListFailure(reading: Reading, text: Text) -> impl IntoView {
    view! {
        <Show when=move || reading.failure.read().is_some() && !reading.has_data.get()>
            <Notice tone=Tone::Warning text>
                <Button inert=reading.is_busy on_press=move || reading.read_again()>
                    {Text::TryAgain}
                </Button>
            </Notice>
        </Show>
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_filter_that_the_chat_has_set_is_always_among_the_choices() {
        let all = || vec![("id-1".to_owned(), "Rechnung prüfen".to_owned())];
        let (choices, value) = offer(all(), Some("RECHNUNG PRÜFEN".into()));
        assert_eq!((choices.len(), value.as_str()), (1, "id-1"));
        let (choices, value) = offer(all(), Some("Rechn".into()));
        assert_eq!((choices[1].value.as_str(), value.as_str()), ("Rechn", "Rechn"));
    }
}
