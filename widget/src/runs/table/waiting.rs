//! Where a run stands, and whose answer it awaits.

use flowdesk_shared::steps::Waiting;
use leptos::prelude::*;

use crate::runs::labels;
use crate::ui::{Facts, note};
use crate::words::{Text, format};

pub fn waiting(Waiting { step, since, people, title, expires, approval }: Waiting) -> AnyView {
    let people = if people.is_empty() { Text::NotReadable.into() } else { people.join(", ") };
    let facts = [
        (Text::WaitingFor, approval.then_some(people)),
        (Text::Request, title),
        (Text::WaitingIn, Some(labels::step_name(&step))),
        (Text::WaitingSince, Some(format::time(since))),
        (Text::Expires, expires.map(format::time)),
    ];
    let facts = facts.into_iter().filter_map(|(name, value)| Some((name.into(), value?))).collect();
    view! {
        <Facts facts />
        {approval.then(|| note(Text::AsksAgain.into()))}
    }
    .into_any()
}
