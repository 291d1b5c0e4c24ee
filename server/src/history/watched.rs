//! What the background reader has stored with the server's own credential, for those who watch it.

use std::collections::{BTreeSet, HashMap};

use flowdesk_shared::runs::ALL_ENVIRONMENTS;

use super::{History, Scope};
use crate::error::{Kind, Result};
use crate::sources::Access;
use crate::time::now_ms;

/// So many listings in a row may fail before the flows count as unread.
const LISTINGS_MISSED: i64 = 3;

impl History {
    /// Asks the service nothing. Fails if there is no token, or the reader has not listed any flows of late.
    pub async fn watched(&self, access: &Access) -> Result<Scope> {
        let viewer = self.source.account(access).await?.into();
        if self.store.last_listed(&viewer).await? < now_ms() - LISTINGS_MISSED * self.settings.listing_interval_ms() {
            return Err(Kind::Unreachable.because("The flows cannot be listed. `flowdesk doctor` says why."));
        }
        let flows = self.store.listed_flows(&viewer, now_ms() - self.settings.tolerated_age_ms()).await?;
        let environments = BTreeSet::from_iter(flows.iter().map(|flow| flow.environment.clone()));
        Ok(Scope {
            environment: ALL_ENVIRONMENTS.into(),
            environments: Vec::from_iter(environments),
            viewer,
            flows,
            is_named: false,
            list_errors: Vec::new(),
            missing_sources: Vec::new(),
            source: self.source.kind(),
            lacks: HashMap::new(),
        })
    }
}
