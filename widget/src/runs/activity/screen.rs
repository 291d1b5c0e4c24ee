//! The activity screen's frame: its filters, and one page of the list.

use flowdesk_shared::decisions::{ActivityArgs, ActivityList, ListActivity};
use leptos::prelude::*;

use super::entry::Entry;
use crate::chat::{Chat, Failure, use_chat};
use crate::nav::Place;
use crate::requests::use_reading;
use crate::runs::filters::{EnvironmentPicker, FlowPicker};
use crate::runs::marks::{LastDecision, use_marker};
use crate::runs::period::{Bounds, PeriodPicker};
use crate::ui::{Body, Card, Headings, Omissions, Paging, SearchField, Show};
use crate::words::{Text, format};

type ActivityPlace = Place<ListActivity, ()>;

const COLUMNS: &[(Text, &str)] = &[(Text::What, "state"), (Text::Concerning, "main"), (Text::When, "when")];
/// How many empty pages a search passes over before it asks whether to go on.
const EMPTY_PAGES: usize = 10;

#[component]
pub fn ActivityScreen(place: ActivityPlace) -> impl IntoView {
    let (chat, list) = (use_chat(), place.data);
    let query = move || {
        let args = place.args.get();
        ActivityArgs { cursor: place.pages.read().cursor().or(args.cursor), ..args }
    };
    let reading = use_reading(list, query, move |args| read(chat, args));
    let omissions = Memo::new(move |_| list.read().iter().flat_map(|list| list.incomplete.clone()).collect::<Vec<_>>());
    reading.fill_in(omissions);
    use_marker().on_answer(move || reading.read_again());

    let next = Memo::new(move |_| list.read().as_ref()?.next_cursor.clone());
    let entries = Memo::new(move |_| Some(list.read().as_ref()?.activity.clone()));
    let table = move || {
        let mut entries = entries.get()?;
        // One button is enough for the runs that were marked together.
        let mut decision = None;
        for entry in entries.iter_mut().filter(|entry| entry.decision.is_some()) {
            let earlier = std::mem::replace(&mut decision, entry.decision.clone());
            entry.decision.take_if(|id| Some(&*id) == earlier.as_ref());
        }
        if entries.is_empty() {
            let text = if next.read().is_some() { Text::NoActivityYet } else { Text::NoActivity };
            return omissions.read().is_empty().then(|| view! { <p class="empty">{text}</p> }.into_any());
        }
        let table = view! {
            <table class="activity stacking">
                <Headings columns=COLUMNS />
                <tbody>{entries.into_iter().map(|entry| view! { <Entry entry /> }).collect_view()}</tbody>
            </table>
        };
        Some(table.into_any())
    };
    view! {
        <Card
            title=Text::Activity
            subtitle=Signal::derive(move || format::period(place.args.get().since, place.args.get().until))
            reading
        >
            <Show when=move || chat.can_read()>
                <Filters place />
            </Show>
            <Body label=Text::Activity reading>
                <Omissions omissions />
                {table}
            </Body>
            <footer>
                <LastDecision />
                <Paging pages=place.pages next />
            </footer>
        </Card>
    }
}

async fn read(chat: Chat, mut args: ActivityArgs) -> Result<ActivityList, Failure> {
    let mut passed = 0;
    loop {
        let page = chat.call::<ListActivity>(&args).await?;
        if !page.activity.is_empty() || page.next_cursor.is_none() || passed == EMPTY_PAGES {
            return Ok(page);
        }
        (args.cursor, passed) = (page.next_cursor, passed + 1);
    }
}

#[component]
fn Filters(place: ActivityPlace) -> impl IntoView {
    let args = place.args;
    let filter = move |change: &dyn Fn(&mut ActivityArgs)| {
        place.change_args(|args| {
            args.cursor = None;
            change(args);
        });
    };
    let on_search = move |words: Option<String>| filter(&|args| args.search.clone_from(&words));
    let choose_period = move |bounds: Bounds| filter(&|args| (args.since, args.until) = bounds.clone());
    let choose_flow = move |flow: Option<String>| filter(&|args| args.flow.clone_from(&flow));
    let environment = Memo::new(move |_| args.get().environment);
    view! {
        <div class="filters">
            <SearchField id="search" label=Text::SearchActivity initial=args.get_untracked().search on_search />
            <PeriodPicker
                bounds=Signal::derive(move || args.with(|args| (args.since.clone(), args.until.clone())))
                on_change=choose_period
            />
            <FlowPicker environment chosen=Signal::derive(move || args.get().flow) on_change=choose_flow />
            <EnvironmentPicker
                chosen=environment
                on_change=move |id: String| filter(&|args| (args.environment, args.flow) = (Some(id.clone()), None))
            />
        </div>
    }
}
