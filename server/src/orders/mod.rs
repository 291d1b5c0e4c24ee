//! Office supplies: the catalogue, placing and approving orders, and telling purchasing.

mod answer;
mod approval;
mod approvers;
pub mod budget;
pub mod currency;
mod events;
pub mod export;
mod form;
pub mod import;
mod list;
mod place;
pub mod queries;
mod request;
mod rule;
mod samples;
mod search;
mod text;
mod tools;
mod totals;
mod view;
mod warnings;

use std::sync::Arc;
use std::time::Duration;

use moka::future::Cache;
use tokio::sync::OnceCell;

use crate::platform::outbox::Outbox;
use crate::platform::store::Store;

pub use events::DESTINATION;
pub use tools::add_tools;
pub use warnings::warnings;

pub struct Orders {
    store: Store,
    /// What `--currency` says.
    currency: Option<String>,
    /// Sign-in names or object ids, in lower case.
    purchasers: Vec<String>,
    /// For purchasing.
    outbox: Option<Arc<Outbox>>,
    approval_channels: Vec<Arc<Outbox>>,
    samples: OnceCell<()>,
    /// Spares most requests a look at the approvers.
    recent_sign_ins: Cache<Arc<str>, ()>,
}

impl Orders {
    pub fn new(
        store: Store,
        currency: Option<String>,
        purchasers: &[String],
        outbox: Option<Arc<Outbox>>,
        approval_channels: Vec<Arc<Outbox>>,
    ) -> Arc<Self> {
        let recent_sign_ins = Cache::builder().time_to_live(Duration::from_secs(60)).build();
        let purchasers =
            purchasers.iter().map(|name| name.trim().to_lowercase()).filter(|name| !name.is_empty()).collect();
        Arc::new(Self {
            store,
            currency,
            purchasers,
            outbox,
            approval_channels,
            samples: OnceCell::new(),
            recent_sign_ins,
        })
    }

    pub fn outboxes(&self) -> impl Iterator<Item = &Arc<Outbox>> {
        self.outbox.iter().chain(&self.approval_channels)
    }
}
