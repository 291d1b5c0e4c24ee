//! Every muting in force or to come, with the way to end it, and the way to plan maintenance.

use flowdesk_shared::decisions::MarkArgs;
use flowdesk_shared::health::{Health, Muting};
use leptos::prelude::*;

use super::planning::{environment, only_flow};
use crate::runs::labels;
use crate::runs::marks::{Decide, Decision};
use crate::ui::{Section, note};
use crate::words::{Text, dotted, format};

#[component]
pub fn Mutings(health: Memo<Health>) -> impl IntoView {
    let mutings = Memo::new(move |_| health.read().mutings.clone());
    let entry = move |Muting { decision: id, cause, finding, flows, from, until, by, note: remark }| {
        let what = cause.or(finding.map(|kind| labels::finding_kind(kind).1.into()));
        let what = what.or(from.map(|from| Text::MaintenanceFrom.with(&[&format::time(from)]))).unwrap_or_default();
        let target = MarkArgs { decision: Some(id.clone()), until: Some(until.to_string()), ..MarkArgs::default() };
        view! {
            <div class="muting" tabindex="-1">
                <p class="name">{flows}</p>
                {note(dotted(&[&what, &by]))}
                {remark.map(labels::remark)}
                <div class="actions spread">
                    {labels::muted(until)}
                    <Decide
                        id
                        offered=Signal::stored([Decision::Unmute].as_slice())
                        target=Callback::new(move |_| target.clone())
                    />
                </div>
            </div>
        }
        .into_any()
    };
    move || {
        let entries = Some(mutings.get()).filter(|all| !all.is_empty())?.into_iter().map(entry).collect_view();
        Some(view! {
            <Section heading=Text::Mutings>
                <div class="list">{entries}</div>
            </Section>
        })
    }
}

/// For the flows that the card shows.
#[component]
pub fn Maintenance(health: Memo<Health>) -> impl IntoView {
    let target = move |_| {
        let health = health.read();
        MarkArgs {
            flow: only_flow(&health),
            team: health.team.clone(),
            environment: Some(environment(&health)),
            ..MarkArgs::default()
        }
    };
    view! {
        <div class="actions">
            <Decide
                id="flows".into()
                offered=Signal::stored([Decision::Maintain].as_slice())
                runs=Signal::derive(move || health.read().totals.flows)
                target=Callback::new(target)
            />
        </div>
    }
}
