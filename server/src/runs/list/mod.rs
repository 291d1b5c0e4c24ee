//! The latest runs of one flow or of all, merged into pages.

mod query;

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use flowdesk_shared::Run;
use flowdesk_shared::answer::{Omission, Part};
use flowdesk_shared::runs::{ListRunsArgs, Phase, RunList};
use futures_util::{StreamExt, stream};

use self::query::{Anchor, Row};
use super::reading::{Feed, Job, WATCHED_LIFETIME};
use super::{Desk, IN_FLIGHT, too_slow};
use crate::error::Result;
use crate::omission::{Missing, few};
use crate::recovery::chains::Chains;
use crate::size;
use crate::sources::{FlowRef, SourceRun};
use crate::text::clip;

pub use query::Query;

/// A page in the making.
#[derive(Clone, Default)]
pub struct Listing {
    /// Set once the flows are known.
    anchor: Option<Anchor>,
    feeds: Vec<Arc<Feed>>,
    /// How the reading of each flow ended, by its id.
    outcomes: HashMap<String, Result<()>>,
    /// By flow id: the runs that may repeat one on the page.
    newer: HashMap<String, Vec<Arc<SourceRun>>>,
    gaps: Vec<Omission>,
    page: Option<Arc<RunList>>,
}

impl Desk {
    pub async fn list(&self, args: ListRunsArgs) -> Result<Arc<RunList>> {
        let query = Query::read(args)?;
        let lifetime = |listing: &Listing| match &listing.page {
            Some(page) if page.incomplete.is_empty() => WATCHED_LIFETIME,
            _ => Duration::ZERO,
        };
        let work = |job| self.clone().fill_listing(query.clone(), job);
        let job = self.caches().listings.join((self.user(), query.clone()), self.last_write(), lifetime, work).await;
        job.wait(self.deadline(), |_| false).await;
        match job.deliver(|listing| listing.page.clone().ok_or_else(|| Box::new(listing.clone())))? {
            Ok(page) => Ok(page),
            Err(mut unfinished) => {
                if unfinished.outcomes.len() == unfinished.feeds.len() {
                    unfinished.gaps.push(Missing::new(Part::Resubmissions, "Resubmissions in the portal").loading());
                }
                self.page(&query, &unfinished).await.map(Arc::new)
            }
        }
    }

    async fn fill_listing(self, query: Query, job: Arc<Job<Listing>>) -> Result<()> {
        let (desk, job, query) = (&self, &*job, &query);
        let environment = self.environment(query.environment.as_deref()).await?;
        let flows = self.chosen_flows(&environment, query.flow.as_deref()).await?;
        let anchor = query.anchor();
        let mut feeds = Vec::new();
        for flow in &flows.items {
            feeds.push(self.feed(&FlowRef::new(&environment, &flow.id, &flow.name), &query.filter(anchor)).await);
        }
        job.update(|listing| {
            (listing.anchor, listing.feeds) = (Some(anchor), feeds.clone());
            listing.gaps.extend(flows.error.iter().map(|error| Missing::flows().after(error)));
        });

        let all = &feeds;
        let read = |feed: Arc<Feed>| async move {
            let outcome = feed.read_until(desk, |feed| query.has_enough_of(feed, all)).await;
            job.update(|listing| drop(listing.outcomes.insert(feed.flow.id.clone(), outcome)));
        };
        stream::iter(feeds.clone()).for_each_concurrent(IN_FLIGHT, read).await;

        let rows = query.rows(&feeds).into_iter().filter(|(_, run)| run.phase() != Phase::Succeeded);
        let oldest_failures: HashMap<_, _> = rows.map(|(flow, run)| (flow, run.started)).collect();
        let link = |(flow, oldest): (Arc<FlowRef>, _)| async move {
            let newer = desk.newer_runs(&flow, oldest).await;
            job.update(|listing| match newer {
                Ok(newer) => drop(listing.newer.insert(flow.id.clone(), newer)),
                Err(_) if listing.outcomes[&flow.id].is_err() => {}
                Err(error) => listing.gaps.push(
                    Missing::new(Part::Resubmissions, format!("Resubmissions of {}", flow.name))
                        .in_flow(&flow.name)
                        .after(&error),
                ),
            });
        };
        stream::iter(oldest_failures).for_each_concurrent(IN_FLIGHT, link).await;

        let page = self.page(query, &job.deliver(Listing::clone)?).await?;
        job.update(|listing| *listing = Listing { page: Some(Arc::new(page)), ..Listing::default() });
        Ok(())
    }

    async fn page(&self, query: &Query, listing: &Listing) -> Result<RunList> {
        let anchor = listing.anchor.ok_or_else(too_slow)?;
        let rows = query.rows(&listing.feeds);
        let failures: Vec<_> = listing.outcomes.values().filter_map(|outcome| outcome.as_ref().err()).collect();
        // A refusal must not look like an empty list.
        if let Some(&error) = failures.first().filter(|_| rows.is_empty() && failures.len() == listing.feeds.len()) {
            return Err(error.clone());
        }
        let mut gaps = listing.gaps.clone();
        gaps.extend(listing.feeds.iter().filter_map(|feed| match listing.outcomes.get(&feed.flow.id) {
            None => Some(Missing::runs_of(&feed.flow.name).loading()),
            Some(outcome) => outcome.as_ref().err().map(|error| Missing::runs_of(&feed.flow.name).after(error)),
        }));
        let mut runs = self.shown_rows(&rows[..rows.len().min(query.limit)], listing, &mut gaps).await;
        let as_of = listing.feeds.iter().map(|feed| feed.as_of).min().unwrap_or_else(crate::time::now);
        let mut page = RunList { as_of: Some(as_of), incomplete: few(gaps), ..RunList::default() };
        if query.has_default_limit {
            shrink(&mut runs, size::room_beside(&page));
        }
        page.next_cursor = rows.get(runs.len()).map(|_| Query::cursor_after(&rows[runs.len() - 1].1, anchor));
        self.remember(&runs).await;
        Ok(RunList { runs, ..page })
    }

    async fn shown_rows(&self, rows: &[Row], listing: &Listing, gaps: &mut Vec<Omission>) -> Vec<Run> {
        let (mut chains, mut runs, mut ledger_error) = (HashMap::new(), Vec::new(), None);
        for (flow, run) in rows {
            if !chains.contains_key(&flow.id) {
                let mut attempts = Vec::new();
                if ledger_error.is_none() {
                    let read = self.store().attempts_in_flow(&self.ledger_key(flow)).await;
                    attempts = read.map_err(|error| ledger_error = Some(error)).unwrap_or_default();
                }
                let on_page = rows.iter().filter(|(other, _)| other == flow).map(|(_, run)| run);
                let known = listing.newer.get(&flow.id).into_iter().flatten().chain(on_page);
                chains.insert(&flow.id, Chains::new(known.collect::<Vec<_>>(), &attempts));
            }
            runs.push(self.shown(flow, run, &chains[&flow.id]).await);
        }
        gaps.extend(
            ledger_error.map(|error| Missing::new(Part::Resubmissions, "Resubmissions made here").after(&error)),
        );
        runs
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
