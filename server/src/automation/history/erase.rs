//! Finds the stored runs that have some words, in every flow and whoever may read them, and erases them.

use crate::automation::history::queries::{
    END_OF_TIME, Erasure, Explanation, HistoryStore, Match, Position, ReadableFlows, RunSelection, StoredRun,
};
use crate::automation::history::{Linked, linked};
use crate::model::flow_key::FlowKey;
use crate::support::error::Result;
use crate::support::words::{are_together, has_addresses, search_words};

const BATCH: usize = 500;

impl HistoryStore {
    /// Whole words count, not their beginnings, and not flows' names: `Meier` must not erase `Meierhof`. A run's
    /// resubmissions go with it, since they have its data. Beside those ids it gives the runs that are left out because
    /// their words are apart, and so may be those of several people.
    pub async fn ids_to_erase(&self, search: &str, across_fields: bool) -> Result<(Vec<String>, Vec<String>)> {
        let words = search_words(search)?;
        let flows = self.flow_settings().await?;
        let all = ReadableFlows(flows.iter().map(|flow| flow.number).collect());
        let selection = RunSelection { flows: all.clone(), period: 0..END_OF_TIME, status: None };
        let nameless = Vec::from_iter(all.iter().map(|flow| (*flow, "")));
        let children = flows.iter().map(|flow| flow.flow.id.to_lowercase()).collect();
        let (mut ids, mut apart, mut after) = (Vec::new(), Vec::new(), Position::TOP);
        loop {
            let mut found = self.search(&nameless, &selection, &children, search, after, BATCH).await?;
            found.retain(|position| position.0 == Match::Exact);
            let Some(&last) = found.last() else { break };
            let runs = self.runs_numbered(&all, &Vec::from_iter(found.iter().map(|position| position.1))).await?;
            for stored in runs.into_iter().filter(|stored| has_addresses(texts(stored), search)) {
                let is_meant = across_fields || words.len() == 1 || are_together(texts(&stored), &words);
                (if is_meant { &mut ids } else { &mut apart }).push(stored.run.id);
            }
            after = last;
        }

        let chains = linked(self, &all, ids, i64::MAX).await?.into_values();
        Ok((chains.flat_map(|linked| linked.runs).map(|stored| stored.run.id).collect(), apart))
    }

    pub async fn runs_to_erase(&self, ids: &[String]) -> Result<Erasure> {
        let flows = self.flow_settings().await?;
        let all = ReadableFlows(flows.iter().map(|flow| flow.number).collect());
        let selection = RunSelection { flows: all.clone(), period: 0..END_OF_TIME, status: None };
        let (mut by_flow, mut erasure) = (linked(self, &all, ids.to_vec(), i64::MAX).await?, Erasure::default());
        for settings in &flows {
            let Linked { runs, .. } = by_flow.remove(&settings.number).unwrap_or_default();
            let flow = &settings.flow;
            let key = FlowKey::new(self.source_name(), &flow.environment, &flow.id);
            erasure.flows.extend((!runs.is_empty()).then(|| (key, flow.name.clone(), runs)));
        }
        Ok(Erasure { unread: self.count_without_fields(&selection, i64::MAX).await?, ..erasure })
    }

    pub async fn erase_runs(&self, flow: &FlowKey, runs: &[StoredRun]) -> Result<()> {
        for batch in runs.chunks(BATCH) {
            self.erase(flow, batch).await?;
        }
        Ok(())
    }
}

fn texts(stored: &StoredRun) -> impl Iterator<Item = &str> {
    let causes = match &stored.explanation {
        Some(Explanation::Found(found, child)) => [Some(found), child.as_ref().and_then(|child| child.own.as_ref())],
        _ => [None, None],
    };
    let causes = causes.into_iter().flatten().flat_map(|it| [&*it.cause.action, &it.cause.code, &it.cause.message]);
    let fields = stored.fields.iter().map(|field| &*field.value);
    fields.chain(stored.run.error.iter().flat_map(|error| [&*error.code, &error.message])).chain(causes)
}
