//! Erases one person's data from all that Flowdesk holds about runs.

use std::collections::BTreeSet;

use flowdesk_shared::decisions::ActivityKind;

use crate::automation::alerts;
use crate::automation::history::queries::{Erasure, HistoryStore};
use crate::automation::records::activity::{BY_OPERATOR, NewActivity};
use crate::platform::store::Store;
use crate::support::error::Result;
use crate::support::text::counted;
use crate::support::words::{has_addresses, search_words, words};

/// What was erased, or would be.
#[derive(Default)]
pub struct Erased {
    /// How many in each flow, by its name.
    pub runs: Vec<(String, usize)>,
    /// Those that have the words, whatever they are about.
    pub notes: usize,
    pub alerts: usize,
    /// Runs whose fields have yet to be read, and so were not searched.
    pub unread: i64,
    /// The ids of the runs that are kept, since their words are apart.
    pub apart: BTreeSet<String>,
}

/// In every source that the database has, whichever this server reads.
pub async fn erase(store: &Store, search: &str, across_fields: bool, is_dry_run: bool) -> Result<Erased> {
    let searched = search_words(search)?;
    let has_words = |text: &str| {
        let own = words([text]);
        searched.iter().all(|word| own.contains(word)) && has_addresses([text], search)
    };
    let (sources, mut erased) = (&HistoryStore::of_all_sources(store), Erased::default());
    let history = &sources[0];
    let mut notes = history.notes().await?;
    notes.retain(|note| has_words(note));
    erased.notes = notes.len();

    // Two sources may have one run, and only one of them the words.
    let mut ids = Vec::new();
    for source in sources {
        let (meant, apart) = source.ids_to_erase(search, across_fields).await?;
        ids.extend(meant);
        erased.apart.extend(apart);
    }
    for id in &ids {
        erased.apart.remove(id);
    }
    let mut found = Vec::new();
    for source in sources {
        let Erasure { flows, unread } = source.runs_to_erase(&ids).await?;
        erased.runs.extend(flows.iter().map(|(_, name, runs)| (name.clone(), runs.len())));
        erased.unread += unread;
        found.extend(flows.into_iter().map(|(flow, _, runs)| (source, flow, runs)));
    }
    // Alerts go first, since nothing leads to them once their runs are erased.
    let flows = Vec::from_iter(erased.runs.iter().map(|(name, _)| &**name));
    erased.alerts = alerts::erase(store, sources, &flows, has_words, is_dry_run).await?;
    if is_dry_run {
        return Ok(erased);
    }
    history.erase_notes(&notes).await?;
    history.erase_searches(|text| words([text]).iter().any(|word| searched.contains(word))).await?;
    for (source, flow, runs) in found {
        source.erase_runs(&flow, &runs).await?;
        let entry = NewActivity::new(flow, ActivityKind::Erased, BY_OPERATOR);
        store.add_activity(NewActivity { note: Some(counted(runs.len(), "run")), ..entry }).await?;
    }
    history.wipe_log().await.map(|()| erased)
}
