//! Measures how far the reader is behind, and which rate would do.

use std::time::Duration;

use tokio::time::sleep;

use super::watch::Watch;
use crate::automation::history::queries::{KnownFlow, Lag};
use crate::automation::history::settings::DATAVERSE_SHARE;
use crate::automation::history::{HOUR_MS, MINUTE_MS};
use crate::automation::sources::{FEED_PAGE, LATE_MS};
use crate::support::error::Result;
use crate::support::time::now_ms;

/// In intervals. A shorter lag passes by itself.
const TOLERATED: i64 = 2;
/// With enough rate, only a lag as long as this and as the longest interval counts: the service is slow then.
const LONG_LAG_MS: i64 = 5 * MINUTE_MS;
const FLOWS_A_PAGE: f64 = 50.0;
/// For fields, causes and pages that are not full.
const RESERVE: f64 = 1.25;

impl Watch<'_> {
    /// Ends only with an error.
    pub(super) async fn keep_measuring(&self) -> Result<()> {
        let (settings, source, began) = (&self.rights.settings, self.rights.source.kind(), now_ms());
        let (beat, mut was_behind) = (settings.beat_ms(), true);
        loop {
            sleep(Duration::from_millis(beat as u64)).await;
            // What fell due while no server ran is not this reader's lag.
            let lag_ms = self.oldest_due().await?.map_or(0, |due| (now_ms() - due.max(began)).max(0));
            if settings.has_own_credential {
                metrics::gauge!("flowdesk_reader_lag_seconds", "source" => self.rights.source.name())
                    .set(lag_ms as f64 / 1000.0);
            }
            let mut lag = None;
            if lag_ms > TOLERATED * beat {
                let needed = self.needed_requests().await? * RESERVE * MINUTE_MS as f64 / beat as f64;
                let is_short = needed / RESERVE > settings.request_rate(source).get().into();
                let needed_rate = needed * if source.only_records() { DATAVERSE_SHARE.into() } else { 1.0 };
                lag = (is_short || lag_ms > LONG_LAG_MS.max(settings.longest_interval_ms())).then(|| Lag {
                    lag_ms,
                    rate: settings.read_rate.get().into(),
                    needed_rate: if is_short { (needed_rate / 10.0).ceil() as i64 * 10 } else { 0 },
                    since: now_ms(),
                });
            }
            if lag.is_some() || was_behind {
                self.rights.store.note_lag(&self.viewer, lag).await?;
            }
            was_behind = lag.is_some();
        }
    }

    async fn oldest_due(&self) -> Result<Option<i64>> {
        let (store, settings) = (&self.rights.store, &self.rights.settings);
        if self.rights.source.feed().is_none() {
            return store.oldest_visit(&self.viewer).await;
        }
        let sweeps = store.sweeps(&self.viewer).await?;
        let working = sweeps.values().filter(|sweep| sweep.setback.is_none() && sweep.read_at > 0);
        Ok(working
            .map(|it| {
                (it.read_at + settings.beat_ms()).min(it.settled_until + LATE_MS + settings.longest_interval_ms())
            })
            .min())
    }

    /// In each interval.
    async fn needed_requests(&self) -> Result<f64> {
        let (store, settings) = (&self.rights.store, &self.rights.settings);
        let every = |ms: i64| settings.beat_ms() as f64 / ms as f64;
        if self.rights.source.feed().is_some() {
            let settled = |runs_an_hour: i64| runs_an_hour as f64 / FEED_PAGE as f64 * every(HOUR_MS);
            // The newest, the settled, and now and then the flows, the rights, the gaps and the long runs.
            let each = |runs_an_hour| 1.0 + settled(runs_an_hour) + 5.0 * every(settings.longest_interval_ms());
            return Ok(store.sweeps(&self.viewer).await?.values().map(|sweep| each(sweep.runs_an_hour)).sum());
        }
        let of_flow = |flow: &KnownFlow| {
            let checks = every(settings.longest_interval_ms()) + every(settings.setup_interval_ms());
            every(settings.interval_after(flow.read_periods.latest_start))
                + every(settings.listing_interval_ms()) / FLOWS_A_PAGE
                + if flow.is_on() { checks } else { 0.0 }
        };
        Ok(store.listed_flows(&self.viewer, now_ms() - settings.tolerated_age_ms()).await?.iter().map(of_flow).sum())
    }
}
