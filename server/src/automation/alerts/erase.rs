//! Takes items and errors' words out of the alerts that are still stored.

use serde_json::Value;

use super::Summary;
use super::message::{self, DESTINATION};
use crate::automation::history::queries::HistoryStore;
use crate::platform::store::{Store, from_json};
use crate::support::error::Result;

const ERASED: &str = "Its details were erased. Flow health shows what is open.";

/// Of those that are about one of these flows, or have the words. An undelivered alert still goes out, with its title.
/// Gives the number of those.
pub async fn erase(
    store: &Store,
    sources: &[HistoryStore],
    flows: &[&str],
    has_words: impl Fn(&str) -> bool,
    is_dry_run: bool,
) -> Result<usize> {
    let mut count = 0;
    for event in store.undelivered_events().await?.iter().filter(|event| event.destination.starts_with(DESTINATION)) {
        let mut body: Value = from_json(&event.body)?;
        let text = body["data"]["message"].as_str().unwrap_or_default();
        if text != ERASED && (has_words(text) || flows.iter().any(|flow| message::may_be_about(&body, flow))) {
            body["data"]["message"] = ERASED.into();
            count += 1;
            if !is_dry_run {
                store.replace_event(&event.id, &body.to_string()).await?;
            }
        }
    }
    for history in sources.iter().filter(|_| !is_dry_run) {
        for incident in history.incidents(0).await? {
            let Some(summary) = incident.summary::<Summary>()? else { continue };
            if has_words(&summary.what) || summary.flows.iter().any(|flow| flows.contains(&&*flow.name)) {
                history.set_summary(&incident, &Summary { what: String::new(), ..summary }).await?;
            }
        }
    }
    Ok(count)
}
