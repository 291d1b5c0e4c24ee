//! Reads the fields of stored runs' triggers.

use std::ops::Range;
use std::sync::Arc;

use flowdesk_shared::problem::Code;
use futures_util::future::join_all;
use tokio::time::timeout_at;

use super::HOUR_MS;
use super::fetch::{Fetcher, Work};
use super::keys::words_of;
use super::keys::{Keys, hash};
use super::scope::flow_ref;
use crate::automation::history::queries::{END_OF_TIME, FieldsState, KnownFlow, ReadFields, RunSelection, StoredRun};
use crate::automation::history::queries::{HASHED, ItemKeys};
use crate::automation::inspect::run_data::{Contents, Fields, MAX_CONTENT_BYTES, TriggerFields};
use crate::automation::sources::{Access, Content, Link, SourceRun, too_slow};
use crate::support::error::{Kind, Result};
use crate::support::secrets::showable;
use crate::support::time::now_ms;

/// For each flow: a tenth of the smallest allowance that Microsoft gives one. The second half is kept for new runs.
const DAILY_BYTES: i64 = 100 << 20;
/// Counted for content whose size the service does not give.
const USUAL_BYTES: u64 = 4 << 10;
/// The most runs that are read and stored together.
pub(super) const BATCH: usize = 50;
/// A link that fails this often while others work is given up.
const MAX_FAILURES: i64 = 3;

pub struct FieldReader {
    fetcher: Arc<Fetcher>,
    contents: Arc<Contents>,
    pub(super) keys: Keys,
}

/// A listed run without what must not be stored, and what is known of its fields.
pub(super) fn storable(run: &SourceRun) -> (SourceRun, FieldsState) {
    let has_business_key = !Fields::default().with_tracking_id(run).is_empty();
    let state = match &run.trigger_output {
        _ if readable_link(run).is_some() || has_business_key => FieldsState::Unread,
        Some(_) => FieldsState::Unavailable,
        // Where a trigger has no data, nothing is missed.
        None => FieldsState::Read,
    };
    let tracking_id = run.tracking_id.clone().filter(|id| run.failed_at().is_some() && showable(id) == *id);
    let tracking_id = tracking_id.map(|id| if has_business_key { format!("{HASHED}{}", hash(&id)) } else { id });
    (SourceRun { trigger_output: None, tracking_id, ..run.clone() }, state)
}

fn readable_link(run: &SourceRun) -> Option<&Link> {
    match &run.trigger_output {
        Some(Content::Link(link)) if link.size.is_none_or(|size| size <= MAX_CONTENT_BYTES as u64) => Some(link),
        _ => None,
    }
}

/// The part of a period whose content the flow's budget for today still allows.
pub(super) fn affordable(flow: &KnownFlow, period: &Range<i64>) -> Range<i64> {
    let earliest = match flow.content_bytes {
        spent if spent < DAILY_BYTES / 2 => 0,
        spent if spent < DAILY_BYTES => now_ms() - HOUR_MS,
        _ => END_OF_TIME,
    };
    period.start.max(earliest)..period.end
}

impl FieldReader {
    pub fn new(fetcher: &Arc<Fetcher>, contents: &Arc<Contents>) -> Self {
        let keys = Keys { store: fetcher.store.clone(), definitions: contents.definitions.clone() };
        Self { fetcher: fetcher.clone(), contents: contents.clone(), keys }
    }

    /// Reads those of a flow's newest unread runs in a selection. Says whether that was all there is to read for now.
    pub async fn read_some(
        &self,
        access: &Access,
        flow: &KnownFlow,
        selection: &RunSelection,
        most: usize,
    ) -> Result<bool> {
        let Fetcher { store, settings, .. } = &*self.fetcher;
        let (_turn, flow) = self.fetcher.turn(access, flow, Work::Fields).await?;
        let Some(status) = settings.with_fields(selection.status.clone()).filter(|_| flow.may_read()) else {
            return Ok(true);
        };
        let selection = RunSelection::of(flow.number, affordable(&flow, &selection.period), status);
        let runs = store.runs_without_fields(&selection, most).await?;
        // Where only links that keep failing are left, one is enough to see whether they work again.
        let has_only_failing = runs.first().is_some_and(|first| first.fields_failures >= MAX_FAILURES);
        let tried = if has_only_failing { &runs[..1] } else { &runs[..] };
        self.read(access, &flow, tried).await?;
        Ok(runs.len() < most && tried.len() == runs.len())
    }

    /// Reads a few runs again whose fields an earlier release has read. Says whether that was all for now.
    pub async fn read_outdated(&self, access: &Access, flow: &KnownFlow) -> Result<bool> {
        let (_turn, flow) = self.fetcher.turn(access, flow, Work::Fields).await?;
        if !flow.has_outdated_fields() || affordable(&flow, &(0..END_OF_TIME)).start > 0 {
            return Ok(true);
        }
        let mut runs = self.fetcher.store.outdated_runs(&flow, BATCH).await?;
        let rest = runs.get(BATCH - 1).map(|last| last.number);
        runs.retain(|run| self.fetcher.settings.keeps_fields_of(run));
        self.read(access, &flow, &runs).await?;
        self.fetcher.store.set_outdated_below(flow.number, rest.unwrap_or_default()).await.map(|()| rest.is_none())
    }

    /// Stores what can be read, and fails only if nothing could.
    pub async fn read(&self, access: &Access, flow: &KnownFlow, runs: &[StoredRun]) -> Result<()> {
        let mut unlisted = Vec::new();
        for run in runs {
            if self.fetcher.as_listed(run).await.is_none() {
                unlisted.push(run);
            }
        }
        self.fetcher.list_again(access, flow, &unlisted, self.fetcher.settings.with_fields(None).flatten()).await?;
        let outcomes = join_all(runs.iter().map(|run| self.read_in_time(access, flow, run))).await;
        let has_any = outcomes.iter().any(Result::is_ok);
        let (mut all, mut failed, mut first_error) = (Vec::new(), Vec::new(), None);
        for (run, outcome) in runs.iter().zip(outcomes) {
            match outcome {
                Ok(read) => all.push(read),
                Err(error) if error.kind == Kind::Unclear && has_any && run.fields_failures + 1 >= MAX_FAILURES => {
                    all.push(unavailable(run))
                }
                Err(error) => {
                    failed.extend((error.kind == Kind::Unclear).then_some(run.number));
                    first_error.get_or_insert(error);
                }
            }
        }
        self.fetcher.store.note_fields_failures(flow.number, &failed).await?;
        match has_any {
            true => self.fetcher.store.save_fields(flow.number, &all).await,
            false => first_error.map_or(Ok(()), Err),
        }
    }

    /// A call's requests are outside the rate, so they end with the call.
    async fn read_in_time(&self, access: &Access, flow: &KnownFlow, stored: &StoredRun) -> Result<ReadFields> {
        let read = self.read_one(access, flow, stored);
        match access.is_background() {
            true => read.await,
            false => timeout_at(access.deadline(), read).await.unwrap_or_else(|_| Err(too_slow())),
        }
    }

    async fn read_one(&self, access: &Access, flow: &KnownFlow, stored: &StoredRun) -> Result<ReadFields> {
        let run = match self.fetcher.as_listed(stored).await {
            Some(run) => Some(run),
            None => self.fetcher.read_again(access, flow, stored).await?,
        };
        let Some(run) = run else { return Ok(unavailable(stored)) };
        let read = self.contents.trigger_fields(access, &flow_ref(flow), &run).await;
        // What the maker has secured since must not stay to be found in earlier runs.
        if read.as_ref().is_ok_and(|read| read.is_item_secured) && flow.has_fields && !flow.is_id_only {
            self.fetcher.store.withdraw_fields(flow.number, run.started.as_millisecond()).await?;
        }
        match read {
            Ok(read) if read.fields.is_empty() => Ok(read_fields(stored, &run, ItemKeys::default(), read)),
            Ok(read) => Ok(read_fields(stored, &run, self.keys.rule(access, flow).await?.keys(&read.fields), read)),
            // The link itself is of no use. The denial of a viewer says nothing about the run.
            Err(error) if error.kind == Kind::Refused && error.problem.code == Code::NotAvailable => {
                Ok(unavailable(stored))
            }
            Err(error) => Err(error),
        }
    }
}

fn read_fields(
    stored: &StoredRun,
    run: &SourceRun,
    keys: ItemKeys,
    TriggerFields { fields, withheld, is_whole, .. }: TriggerFields,
) -> ReadFields {
    ReadFields {
        run: stored.number,
        state: match withheld {
            Some(_) => FieldsState::Unavailable,
            None if is_whole => FieldsState::Read,
            None => FieldsState::Partial,
        },
        is_id_only: fields.is_id_only(),
        words: words_of(&fields),
        keys,
        fields: fields.into(),
        bytes: readable_link(run).map_or(0, |link| link.size.unwrap_or(USUAL_BYTES)),
    }
}

fn unavailable(run: &StoredRun) -> ReadFields {
    ReadFields {
        run: run.number,
        state: FieldsState::Unavailable,
        fields: Vec::new(),
        words: String::new(),
        keys: ItemKeys::default(),
        is_id_only: false,
        bytes: 0,
    }
}
