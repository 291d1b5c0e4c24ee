//! Reads a source in which one query spans all flows of an environment, with few requests.

mod messages;
mod runs;

use std::collections::HashMap;
use std::sync::Arc;

use self::messages::Edits;
use self::runs::RunReading;
use super::causes::CauseReader;
use super::fetch::Fetcher;
use crate::automation::history::queries::{KnownFlow, Setback, Setup, Sweep};
use crate::automation::sources::{Access, Feed, Paging};
use crate::support::error::{Kind, Result};
use crate::support::time::now_ms;

/// More changed definitions than this, and than one in so many, are read together with all others.
const DEFINITIONS_ONE_BY_ONE: usize = 3;
const WORTH_ALL_DEFINITIONS: usize = 50;

pub struct Sweeper {
    pub(super) causes: Arc<CauseReader>,
}

impl Sweeper {
    /// Reads the newest runs of an environment, and what is left of the others for as long as `has_time`.
    pub async fn sweep(
        &self,
        access: &Access,
        viewer: &Arc<str>,
        environment: &str,
        has_time: &(dyn Fn() -> bool + Sync),
    ) -> Result<()> {
        let Fetcher { source, store, .. } = &*self.causes.fetcher;
        let Some(feed) = source.feed() else { return Ok(()) };
        let listed = async || {
            let mut flows = store.known_flows(viewer, &[environment.into()], 0).await?;
            flows.retain(|flow| !flow.is_deleted);
            Result::<_>::Ok(flows)
        };
        // First, since a definition says whether a run's error may be stored.
        let mut flows = listed().await?;
        if self.read_definitions(feed, access, environment, &flows, has_time).await? {
            flows = listed().await?;
        }
        let mut outcome = Ok(());
        for is_desktop in [true, false] {
            let flows: HashMap<_, _> =
                flows.iter().filter(|it| it.flow.desktop == is_desktop).map(|it| (&*it.flow.id, it)).collect();
            let Some(sweep) = flows.values().next().and_then(|flow| flow.sweep.as_deref()).cloned() else { continue };
            let mut reading = RunReading {
                causes: &self.causes,
                feed,
                access,
                viewer,
                environment,
                is_desktop,
                flows,
                sweep,
                edits: Edits::default(),
            };
            match reading.read(has_time).await {
                Err(error) if error.kind != Kind::Database => {
                    let since = reading.sweep.setback.as_ref().map(|earlier| earlier.since.unwrap_or(earlier.at));
                    let setback = Some(Setback { since, ..Setback::of(&error) });
                    store.save_sweep(viewer, environment, is_desktop, &Sweep { setback, ..reading.sweep }).await?;
                }
                read => outcome = outcome.and(read),
            }
        }
        outcome
    }

    /// Those of new and edited flows. Says whether there were any.
    async fn read_definitions(
        &self,
        feed: &dyn Feed,
        access: &Access,
        environment: &str,
        flows: &[KnownFlow],
        has_time: &(dyn Fn() -> bool + Sync),
    ) -> Result<bool> {
        let (fetcher, at) = (&*self.causes.fetcher, now_ms());
        let is_due = |flow: &&KnownFlow| match &flow.setup {
            Some(setup @ Setup { setback: Some(_), .. }) => {
                setup.tried_at + fetcher.settings.longest_interval_ms() < at
            }
            Some(setup) => setup.last_modified < flow.flow.modified,
            None => true,
        };
        let (desktop, cloud): (Vec<_>, Vec<_>) = flows.iter().filter(is_due).partition(|flow| flow.flow.desktop);
        let (has_any, mut due) = (
            desktop.len() + cloud.len() > 0,
            HashMap::<_, _>::from_iter(cloud.into_iter().map(|it| (&*it.flow.id, it))),
        );
        for flow in desktop {
            let setup = Setup {
                read_at: at,
                tried_at: at,
                last_modified: flow.flow.modified,
                tells_no_secret: true,
                ..Setup::default()
            };
            fetcher.store.set_setup(flow.number, &setup).await?;
        }
        if due.len() <= DEFINITIONS_ONE_BY_ONE.max(flows.len() / WORTH_ALL_DEFINITIONS) {
            for flow in due.into_values().take_while(|_| has_time()) {
                fetcher.check_setup(access, flow).await?;
            }
            return Ok(has_any);
        }
        // Outside the reader's pace, or a large tenant's first runs would wait for an hour. It happens once.
        let (access, mut paging) = (&Access::new(&access.caller), Paging::default());
        while !paging.has_ended() && !due.is_empty() {
            match async { feed.definitions(access, environment, None, paging.link()?.as_deref()).await }.await {
                Ok(page) => {
                    for details in paging.take(page, |details| &details.flow.id) {
                        if let Some(flow) = due.remove(&*details.flow.id) {
                            fetcher.note_setup(access, flow, Ok(details), at).await?;
                        }
                    }
                }
                Err(error) => {
                    for (_, flow) in due.drain() {
                        fetcher.note_setup(access, flow, Err(error.clone()), at).await?;
                    }
                }
            }
        }
        Ok(true)
    }
}
