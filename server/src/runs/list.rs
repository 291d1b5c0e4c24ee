//! The latest runs of one flow or of all, merged into pages.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use flowdesk_shared::Run;
use flowdesk_shared::answer::{Omission, Part};
use flowdesk_shared::problem::Code;
use flowdesk_shared::runs::{ListRunsArgs, Phase, RunList};
use futures_util::future::join_all;
use jiff::Timestamp;

use super::missed::Missed;
use super::query::{Anchor, Query, Row};
use crate::error::{Error, Result};
use crate::history::{Directory, History, Search, WATCHED_LIFETIME};
use crate::identity::Caller;
use crate::jobs::{Jobs, Joinable, Progress};
use crate::omission::{Missing, few};
use crate::recovery::{Chains, RunViews};
use crate::size;
use crate::sources::{Access, FlowRef, SourceRun, too_slow};
use crate::text::clip;

/// A page in the making.
#[derive(Clone, Default)]
struct Listing {
    /// Set once the flows are known.
    anchor: Option<Anchor>,
    list_error: Option<Error>,
    searches: Vec<Search>,
    /// By flow id: what [`Search::read_until`] gave.
    outcomes: HashMap<String, Result<Option<Timestamp>>>,
    /// By flow id: the runs that may repeat one on the page.
    newer: HashMap<String, Vec<Arc<SourceRun>>>,
    omissions: Vec<Omission>,
    page: Option<Arc<RunList>>,
}

pub struct RunLists {
    directory: Arc<Directory>,
    history: Arc<History>,
    views: Arc<RunViews>,
    listings: Joinable<(Arc<str>, Query), Listing>,
}

impl RunLists {
    pub fn new(directory: &Arc<Directory>, history: &Arc<History>, views: &Arc<RunViews>, jobs: &Jobs) -> Self {
        Self {
            directory: directory.clone(),
            history: history.clone(),
            views: views.clone(),
            listings: Joinable::new("list", jobs),
        }
    }

    pub async fn list(self: &Arc<Self>, caller: &Caller, args: ListRunsArgs) -> Result<RunList> {
        let (access, query) = (Access::new(caller), Query::read(args)?);
        let lifetime = |listing: &Listing| match &listing.page {
            Some(page) if page.incomplete.is_empty() => WATCHED_LIFETIME,
            _ => Duration::ZERO,
        };
        let work = |progress| self.clone().fill(access.clone(), query.clone(), progress);
        let progress =
            self.listings.join((access.user(), query.clone()), self.history.last_write(), lifetime, work).await;
        progress.wait(access.deadline(), |_| false).await;
        let mut listing = progress.deliver(Listing::clone)?;
        if let Some(page) = listing.page {
            return Ok(Arc::unwrap_or_clone(page));
        }
        if listing.outcomes.len() == listing.searches.len() {
            listing.omissions.push(Missing::new(Part::Resubmissions, "Resubmissions in the portal").loading());
        }
        self.page(&access, &query, &listing).await
    }

    async fn fill(self: Arc<Self>, access: Access, query: Query, progress: Arc<Progress<Listing>>) -> Result<()> {
        let (history, access, query, progress) = (&self.history, &access, &query, &*progress);
        let environment = self.directory.environment(access, query.environment.as_deref()).await?;
        let flows = self.directory.chosen_flows(access, &environment, query.flow.as_deref()).await?;
        let anchor = query.anchor();
        let mut searches = Vec::new();
        for flow in &flows.items {
            let flow = FlowRef::new(&environment, &flow.id, &flow.name);
            searches.push(history.search(access, &flow, &query.filter(anchor)).await);
        }
        progress.update(|listing| {
            (listing.anchor, listing.searches, listing.list_error) =
                (Some(anchor), searches.clone(), flows.error.clone());
        });

        let all = &searches;
        let read = |search: Search| async move {
            let outcome = search.read_until(access, |pages| query.has_enough_of(pages, all)).await;
            progress.update(|listing| drop(listing.outcomes.insert(search.flow().id.clone(), outcome)));
        };
        join_all(searches.clone().into_iter().map(read)).await;

        let rows = query.rows(&searches).into_iter().filter(|(_, run)| run.phase() != Phase::Succeeded);
        let oldest_failures: HashMap<_, _> = rows.map(|(flow, run)| (flow, run.started)).collect();
        let link = |(flow, oldest): (Arc<FlowRef>, _)| async move {
            let newer = history.newer_runs(access, &flow, oldest).await;
            progress.update(|listing| match newer {
                Ok(newer) => drop(listing.newer.insert(flow.id.clone(), newer)),
                Err(_) if listing.outcomes[&flow.id].is_err() => {}
                Err(error) => {
                    let missing = Missing::new(Part::Resubmissions, format!("Resubmissions of {}", flow.name));
                    listing.omissions.push(missing.in_flow(&flow.name).after(&error));
                }
            });
        };
        join_all(oldest_failures.into_iter().map(link)).await;

        let page = self.page(access, query, &progress.peek(Listing::clone)).await?;
        progress.update(|listing| *listing = Listing { page: Some(Arc::new(page)), ..Listing::default() });
        Ok(())
    }

    async fn page(&self, access: &Access, query: &Query, listing: &Listing) -> Result<RunList> {
        let anchor = listing.anchor.ok_or_else(too_slow)?;
        let rows = query.rows(&listing.searches);
        let failures: Vec<_> = listing.outcomes.values().filter_map(|outcome| outcome.as_ref().err()).collect();
        // A refusal must not look like an empty list.
        if let Some(&error) = failures.first().filter(|_| rows.is_empty() && failures.len() == listing.searches.len()) {
            return Err(error.clone());
        }
        let (mut omissions, missed) = listing.missing_runs(&query.missed);
        omissions.extend(listing.omissions.iter().cloned());
        let mut runs = self.shown_rows(access, &rows[..rows.len().min(query.limit)], listing, &mut omissions).await;
        let read = listing.searches.iter().flat_map(Search::pages).map(|pages| pages.as_of);
        let as_of = read.min().unwrap_or_else(crate::time::now);
        let mut page = RunList { as_of: Some(as_of), incomplete: few(omissions), ..RunList::default() };
        if query.has_default_limit {
            // What was missed lengthens the cursor, which an answer can hold twice.
            shrink(&mut runs, size::room_beside(&page).saturating_sub(3 * size::json_len(&missed)));
        }
        page.next_cursor = rows.get(runs.len()).map(|_| Query::cursor_after(&rows[runs.len() - 1].1, anchor, &missed));
        Ok(RunList { runs, ..page })
    }

    async fn shown_rows(
        &self,
        access: &Access,
        rows: &[Row],
        listing: &Listing,
        omissions: &mut Vec<Omission>,
    ) -> Vec<Run> {
        let (mut chains, mut runs, mut ledger_error) = (HashMap::new(), Vec::new(), None);
        for (flow, run) in rows {
            if !chains.contains_key(&flow.id) {
                let mut attempts = Vec::new();
                if ledger_error.is_none() {
                    attempts =
                        self.views.attempts(flow).await.map_err(|error| ledger_error = Some(error)).unwrap_or_default();
                }
                chains.insert(&flow.id, Chains::new(&listing.runs_of(flow), &attempts));
            }
            runs.push(self.views.show(access, flow, run, &chains[&flow.id]).await);
        }
        omissions.extend(match ledger_error {
            Some(error) => Some(Missing::new(Part::Resubmissions, "Resubmissions made here").after(&error)),
            None => self.views.complete(access, &mut runs).await,
        });
        runs
    }
}

impl Listing {
    /// All that have been read.
    fn runs_of(&self, flow: &FlowRef) -> Vec<Arc<SourceRun>> {
        let mut runs = self.newer.get(&flow.id).cloned().unwrap_or_default();
        for pages in self.searches.iter().filter(|search| search.flow().id == flow.id).flat_map(Search::pages) {
            runs.extend(pages.runs().iter().cloned());
        }
        runs
    }

    /// The runs that this page or an `earlier` one lacks, and what the next page must know of that.
    fn missing_runs(&self, earlier: &Missed) -> (Vec<Omission>, Missed) {
        let (mut omissions, mut missed) = (Vec::from_iter(earlier.of_others()), earlier.clone());
        if let Some(omission) = self.list_error.as_ref().map(|error| Missing::flows().after(error)) {
            missed.add(None, &omission);
            omissions.push(omission);
        }
        for flow in self.searches.iter().map(Search::flow) {
            let missing = Missing::runs_of(&flow.name);
            let omission = match self.outcomes.get(&flow.id) {
                None => Some(missing.loading()),
                Some(Err(error)) => Some(missing.after(error)),
                Some(Ok(searched_to)) => searched_to.map(|time| {
                    let why = format!("Before {time}, timed-out, waiting or aborted runs were not looked for. Give since to find them.");
                    missing.because(Code::TooMany, why)
                }),
            };
            omission.iter().for_each(|omission| missed.add(Some(flow), omission));
            omissions.extend(omission.or_else(|| earlier.of_flow(flow)));
        }
        (omissions, missed)
    }
}

/// Shortens errors first, since `get_flow_run` has them whole, and then the page.
fn shrink(runs: &mut Vec<Run>, room: usize) {
    for max_chars in [300, 150, 80] {
        if size::json_len(runs) <= room {
            return;
        }
        runs.iter_mut().filter_map(|run| run.error.as_mut()).for_each(|error| *error = clip(error, max_chars));
    }
    runs.truncate(size::fitting(runs, room));
}
