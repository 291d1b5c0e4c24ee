//! What the background reader has stored with the server's own credential, for those who watch it.

use std::collections::{BTreeSet, HashMap};

use flowdesk_shared::runs::ALL_ENVIRONMENTS;

use super::{History, Scope};
use crate::automation::history::queries::KnownFlow;
use crate::automation::sources::Access;
use crate::support::error::{Kind, Result};
use crate::support::time::{DAY_MS, now_ms};

/// So many listings in a row may fail before the flows count as unread.
const LISTINGS_MISSED: i64 = 3;
/// Flows that have not been listed for longer count as gone.
const LONGEST_OUTAGE_MS: i64 = 14 * DAY_MS;

impl History {
    /// Id and name of the environments that have long been down. Those with flows that count as unread are not among them.
    pub async fn unlisted_environments(&self, scope: &Scope) -> Result<Vec<(String, String)>> {
        let time = now_ms() - LISTINGS_MISSED * self.settings.listing_interval_ms();
        let mut all = self.store.listing_failures(&scope.viewer, time).await?;
        all.retain(|(id, _)| !scope.flows.iter().any(|flow| flow.environment == *id && flow.setback.is_some()));
        Ok(all)
    }

    /// Asks the service nothing. Fails if there is no token, or the reader has not listed any flows of late.
    pub async fn watched(&self, access: &Access) -> Result<Scope> {
        let mut scope = self.stored_scope(access).await?;
        if let Some(rival) = self.rival(&scope) {
            scope.leave_to(rival.stored_scope(access).await);
        }
        Ok(scope)
    }

    async fn stored_scope(&self, access: &Access) -> Result<Scope> {
        let viewer = self.source.account(access).await?.into();
        if self.store.last_listed(&viewer).await? < now_ms() - LISTINGS_MISSED * self.settings.listing_interval_ms() {
            return Err(Kind::Unreachable.because("The flows cannot be listed. `flowdesk doctor` says why."));
        }
        let mut flows = self.store.listed_flows(&viewer, now_ms() - LONGEST_OUTAGE_MS).await?;
        // An environment that is down lists no flows, which must not look as if their trouble were over.
        let is_down = |flow: &KnownFlow| flow.setback.is_some() && !flow.is_denied();
        flows.retain(|flow| flow.listed_at >= now_ms() - self.settings.tolerated_age_ms() || is_down(flow));
        let environments = BTreeSet::from_iter(flows.iter().map(|flow| flow.environment.clone()));
        Ok(Scope {
            environment: ALL_ENVIRONMENTS.into(),
            environments: Vec::from_iter(environments),
            viewer,
            flows,
            is_named: false,
            is_part: false,
            teams: Vec::new(),
            list_errors: Vec::new(),
            missing_sources: Vec::new(),
            source: self.source.kind(),
            lacks: HashMap::new(),
        })
    }
}
