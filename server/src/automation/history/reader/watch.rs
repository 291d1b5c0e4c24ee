//! Reading with one credential: listing its flows now and then, and visiting them in three lanes.
//!
//! Where the rate is short, the flows in which a failure is likely get four fifths of it. The other flows and the backlog
//! share the rest, so that neither waits for ever.

use std::sync::Arc;

use flowdesk_shared::problem::Code;
use tokio::sync::Notify;
use tokio::time::sleep;

use super::visit::Visitor;
use crate::automation::history::MINUTE_MS;
use crate::automation::history::directory::FlowListing;
use crate::automation::history::queries::VisitKind;
use crate::automation::history::rights::Rights;
use crate::automation::sources::{Access, Pace};
use crate::platform::identity::Caller;
use crate::platform::store::Store;
use crate::support::error::{Kind, Result};
use crate::support::time::{now_ms, until_ms};

pub struct Watch<'a> {
    pub(super) database: &'a Store,
    pub(super) rights: &'a Rights,
    pub(super) visitor: &'a Arc<Visitor>,
    caller: &'a Caller,
    pace: Arc<Pace>,
    pub(super) viewer: Arc<str>,
    /// Tells the lanes of new work.
    pub(super) queued: Notify,
}

impl<'a> Watch<'a> {
    pub async fn new(
        database: &'a Store,
        rights: &'a Rights,
        visitor: &'a Arc<Visitor>,
        caller: &'a Caller,
    ) -> Result<Self> {
        let viewer: Arc<str> = rights.source.account(&Access::new(caller)).await?.into();
        let pace = Arc::new(Pace::new(
            database,
            format!("read {} {viewer}", rights.source.name()),
            rights.settings.request_rate(rights.source.kind()),
        ));
        Ok(Self { database, rights, visitor, caller, pace, viewer, queued: Notify::new() })
    }

    /// Ends only with an error.
    pub async fn keep(&self) -> Result<()> {
        let Rights { store, settings, .. } = self.rights;
        if self.rights.source.feed().is_some() {
            return tokio::try_join!(self.keep_listing(), self.keep_sweeping(), self.keep_measuring()).map(drop);
        }
        store.advance_visits(&self.viewer, now_ms() + settings.longest_interval_ms()).await?;
        tokio::try_join!(
            self.keep_listing(),
            self.keep_measuring(),
            self.keep_visiting(VisitKind::Urgent),
            self.keep_visiting(VisitKind::Recent),
            self.keep_visiting(VisitKind::Backlog)
        )
        .map(drop)
    }

    pub(super) fn access(&self) -> Access {
        Access::background(self.caller, &self.pace)
    }

    /// Somebody may sign the server in as another account, whose rights must not be noted for this viewer.
    pub(super) async fn check_account(&self) -> Result<()> {
        match *self.rights.source.account(&self.access()).await? == *self.viewer {
            true => Ok(()),
            false => Err(Kind::Credential.because("The credential is another account's now, so reading begins anew.")),
        }
    }

    async fn keep_listing(&self) -> Result<()> {
        let period = self.rights.settings.listing_interval_ms();
        let turns = format!("list {} {} every {period}", self.rights.source.name(), self.viewer);
        loop {
            // The turn is short until the listing is done, in case this replica dies over it.
            if let Some(began) = self.database.take_turn(&turns, period.min(MINUTE_MS / 4), now_ms()).await? {
                self.list().await?;
                self.database.postpone_turns(&turns, began + period).await?;
            }
            sleep(until_ms(self.database.next_turn(&turns).await?)).await;
        }
    }

    async fn list(&self) -> Result<()> {
        self.check_account().await?;
        let (access, source) = (&self.access().urgent(), &self.rights.source);
        let mut environments = match source.environments(access).await {
            Err(error) if error.kind != Kind::Credential => {
                tracing::warn!(%error, "environments cannot be listed");
                return Ok(());
            }
            environments => environments?,
        };
        self.rights.directory.note_environments(&self.viewer, &environments).await;
        environments.sort_by_key(|environment| !environment.is_default);
        for environment in environments {
            let error = match FlowListing::read(&**source, access, &environment.id).await {
                Ok(listing) => {
                    self.rights.save(access, &self.viewer, &environment.id, &listing).await?;
                    listing.flows.error.clone()
                }
                Err(error) => {
                    tracing::warn!(environment = environment.id, %error, "flows cannot be listed");
                    Some(error)
                }
            };
            // An account sees many environments in which it may list nothing.
            let has_failed = error.is_some_and(|error| error.problem.code != Code::EnvironmentNotFound);
            self.rights.store.note_listing(&self.viewer, &environment, has_failed).await?;
            self.queued.notify_waiters();
        }
        Ok(())
    }
}
