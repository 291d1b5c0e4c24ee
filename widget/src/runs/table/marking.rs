//! Marking runs as handled, or assigning them: one in its details, or the ticked ones.

use flowdesk_shared::Run;
use flowdesk_shared::decisions::MarkArgs;
use leptos::prelude::*;

use super::rows::Rows;
use super::state::Row;
use crate::runs::marks::{Decide, Decision};

#[component]
pub fn MarkRun(row: RwSignal<Row>) -> impl IntoView {
    let offered = move || -> &'static [Decision] {
        match &*row.read() {
            row if row.run.handled.is_some() => &[Decision::Reopen],
            row if row.can_be_handled() => &[Decision::Handle, Decision::Assign],
            _ => &[],
        }
    };
    view! {
        <div class="actions marking">
            <Decide
                id=row.read_untracked().run.id.clone()
                offered=Signal::derive(offered)
                runs=Signal::stored(1)
                target=Callback::new(move |_| naming(&[row.read_untracked().run.clone()]))
            />
        </div>
    }
}

#[component]
pub fn MarkTicked(rows: Rows) -> impl IntoView {
    view! {
        <Decide
            id="ticked".into()
            offered=Signal::stored([Decision::Handle].as_slice())
            runs=Signal::derive(move || rows.ticked().len() as u32)
            target=Callback::new(move |_| naming(&rows.ticked()))
        />
    }
}

pub fn shared_environment(runs: &[Run]) -> Option<String> {
    runs.first().map(|run| run.environment.clone()).filter(|id| runs.iter().all(|run| run.environment == *id))
}

fn naming(runs: &[Run]) -> MarkArgs {
    let (flow, environment) = (runs.first().map(|run| &run.flow_id), shared_environment(runs));
    MarkArgs {
        run_ids: Some(runs.iter().map(|run| run.id.clone()).collect()),
        flow: flow.filter(|flow| environment.is_some() && runs.iter().all(|run| run.flow_id == **flow)).cloned(),
        environment,
        ..MarkArgs::default()
    }
}
