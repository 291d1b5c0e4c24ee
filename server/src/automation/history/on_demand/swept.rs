//! Reads the runs that a call needs, where one query spans all flows.

use std::collections::BTreeMap;
use std::time::Duration;

use super::{OnDemand, wait_for};
use crate::automation::history::Scope;
use crate::automation::history::sweeper::Sweeper;
use crate::automation::sources::{Access, too_slow};
use crate::support::error::Result;
use crate::support::time::now_ms;

/// For so long a call goes on to older runs. Its requests are outside the reader's pace.
const READING_TIME: Duration = Duration::from_secs(3);

impl OnDemand {
    /// A reader's rounds are fresh enough, since rows come late in any case.
    pub(super) async fn swept_runs(&self, access: &Access, scope: &mut Scope, patience: Duration) -> Result<()> {
        let (settings, mut stale, mut reads) = (&self.fetcher.settings, BTreeMap::new(), Vec::new());
        for flow in scope.flows.iter().filter(|flow| !flow.is_deleted) {
            let Some(sweep) = &flow.sweep else { continue };
            let fresh_since = match settings.is_watching() {
                true => now_ms() - settings.tolerated_age_ms(),
                false if sweep.is_whole || sweep.is_busy() => self.freshness(scope, flow).await.0,
                false => i64::MAX,
            };
            let tried_at = sweep.setback.as_ref().map_or(sweep.read_at, |setback| setback.at);
            if tried_at < fresh_since {
                stale.entry(&flow.environment).or_insert(flow);
            }
        }
        for flow in stale.into_values() {
            let (sweeper, access, own) = (Sweeper { causes: self.causes.clone() }, access.clone(), flow.clone());
            let work = async move {
                sweeper.sweep(&access, &own.viewer, &own.environment, &|| access.began.elapsed() < READING_TIME).await
            };
            reads.push(self.begin(flow, "sweep", true, Box::pin(work)).await);
        }
        if !reads.is_empty() {
            wait_for(&reads, access, patience).await;
            self.reload(scope).await?;
        }
        let error = reads.iter().find_map(|read| read.error());
        let lacks = scope.flows.iter().filter(|flow| !flow.is_deleted).filter_map(|flow| match &flow.setback {
            Some(setback) => Some((flow.number, setback.error())),
            None => (!flow.may_read()).then(|| (flow.number, error.clone().unwrap_or_else(too_slow))),
        });
        scope.lacks = lacks.collect();
        Ok(())
    }
}
