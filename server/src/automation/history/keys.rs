//! Gives stored runs their words, and the keys by which later runs about the same item are found.

use std::sync::Arc;

use uuid::Uuid;

use super::scope::flow_ref;
use crate::automation::history::queries::{HistoryStore, ItemKeys, KnownFlow};
use crate::automation::history::queries::{StoredRun, stored_words};
use crate::automation::inspect::run_data::subject;
use crate::automation::inspect::run_data::{Definitions, Fields, identity, likeness, message_id};
use crate::automation::sources::Access;
use crate::support::error::Result;

/// How one flow's runs get their keys.
pub(super) struct KeyRule {
    key_field: Option<String>,
    /// The children of one run all get its tracking id, whatever their items.
    has_own_tracking_id: bool,
}

pub struct Keys {
    pub(super) store: HistoryStore,
    pub(super) definitions: Arc<Definitions>,
}

impl Keys {
    pub(super) async fn rule(&self, access: &Access, flow: &KnownFlow) -> Result<KeyRule> {
        let definition = self.definitions.of(access, &flow_ref(flow)).await?;
        let sets_it = definition.trigger.as_ref().is_some_and(|trigger| trigger.sets_tracking_id);
        Ok(KeyRule { key_field: flow.key_field.clone(), has_own_tracking_id: sets_it || !definition.can_be_called() })
    }

    /// Renews the newest keys that are out of date, and says whether that was all.
    pub(super) async fn renew_some(&self, access: &Access, flow: &KnownFlow) -> Result<bool> {
        let flow = self.store.flows_numbered(&flow.viewer, &[flow.number]).await?.pop();
        let Some(flow) = flow.filter(KnownFlow::has_outdated_keys) else { return Ok(true) };
        let (rule, runs) = (self.rule(access, &flow).await?, self.store.runs_to_key(&flow).await?);
        let renewed = |run: StoredRun| {
            let fields = run.fields.into();
            ((run.number, rule.keys(&fields)), words_of(&fields))
        };
        let (keys, words): (Vec<_>, Vec<_>) = runs.into_iter().map(renewed).unzip();
        self.store.renew_keys(&flow, &keys, &words).await
    }
}

impl KeyRule {
    pub(super) fn keys(&self, fields: &Fields) -> ItemKeys {
        let item = identity(fields, self.key_field.as_deref(), self.has_own_tracking_id);
        let subject = likeness(fields).filter(|_| item.is_none());
        let [item, message, subject] = [item, message_id(fields), subject].map(|key| key.as_deref().map(hash));
        ItemKeys { item, message, subject }
    }
}

/// With those of the subject, so that `invoice` finds a run with an `invoiceNumber`.
pub(super) fn words_of(fields: &Fields) -> String {
    stored_words(fields.iter().map(|field| &*field.value).chain(subject(fields, None).as_deref()))
}

pub(super) fn hash(text: &str) -> i64 {
    (Uuid::new_v5(&Uuid::NAMESPACE_OID, text.as_bytes()).as_u64_pair().1 >> 1) as i64
}
