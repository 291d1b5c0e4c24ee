//! Office supplies: the catalogue, placing and approving orders, and telling purchasing.

mod approval;
pub mod export;
mod form;
pub mod import;
mod list;
mod place;
mod samples;
mod view;
mod webhook;

use std::sync::Arc;

use tokio::sync::OnceCell;

use crate::store::Store;

pub use webhook::Webhook;

pub struct Orders {
    store: Store,
    currency: String,
    webhook: Option<Webhook>,
    samples: OnceCell<()>,
}

impl Orders {
    pub fn new(store: Store, currency: String, webhook: Option<Webhook>) -> Arc<Self> {
        Arc::new(Self { store, currency, webhook, samples: OnceCell::new() })
    }
}
