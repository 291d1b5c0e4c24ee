//! Makes the request for an HTTP trigger: of a new body, or of a failed run's own with corrections.

use std::collections::BTreeMap;

use flowdesk_shared::run_data::{HIDDEN, Trigger, Withheld};
use serde::Deserialize;
use serde_json::value::RawValue;
use serde_json::{Map, Value};

use super::contents::Fetched;
use super::scrub::{ADDRESS_PARAMETERS, Purpose, Scrubber};
use super::{RunData, patch, schema};
use crate::automation::sources::{Access, FlowRef, SourceRun, TriggerRequest};
use crate::model::definition::{Definition, HttpTrigger};
use crate::support::error::{Result, refuse};
use crate::support::secrets::KnownSecrets;
use crate::support::size::MAX_ITEMS;
use crate::support::text::is_among;

/// The new request has its own.
const OWN_HEADERS: &str =
    "authorization|connection|content-encoding|content-length|content-type|expect|host|transfer-encoding";
/// Where SharePoint's and Microsoft Graph's triggers name their item's page.
const ITEM_LINKS: [&str; 4] = ["{Link}", "webUrl", "webLink", "linkToMessage"];

/// An HTTP trigger's outputs.
#[derive(Deserialize)]
struct Received<'a> {
    #[serde(borrow)]
    body: &'a RawValue,
    #[serde(default)]
    headers: BTreeMap<String, Value>,
    #[serde(default)]
    queries: BTreeMap<String, Value>,
}

pub fn new_request(trigger: &HttpTrigger, body: Option<String>) -> Result<TriggerRequest> {
    if let Some(obstacle) = trigger.obstacle {
        refuse!(CannotFeed, "The flow's trigger {obstacle}. Send the request from the system that calls the flow.");
    }
    let method = trigger.method.as_deref().unwrap_or("POST").parse().unwrap_or(reqwest::Method::POST);
    if body.is_some() && method == reqwest::Method::GET {
        refuse!(CannotFeed, "The flow's trigger takes only GET, and so no body.");
    }
    let sent = body.as_deref().map_or(Ok(Map::new().into()), serde_json::from_str);
    // It has a number beyond all range, which only the service can judge.
    sent.map_or(Ok(()), |sent| schema::check(&trigger.schema, &sent))?;
    Ok(TriggerRequest { method, body, ..TriggerRequest::default() })
}

impl RunData {
    /// Also gives the names of the changed fields. `definition` is the flow's whole one.
    pub async fn corrected_request(
        &self,
        access: &Access,
        flow: &FlowRef,
        run: &SourceRun,
        (trigger, definition): (&HttpTrigger, &Value),
        patch: &Map<String, Value>,
    ) -> Result<(TriggerRequest, Vec<String>)> {
        let outputs = self.contents.trigger_outputs(access, flow, run).await?;
        let text = match &outputs.content {
            Fetched::Text(text) => text.trim_start_matches('\u{FEFF}'),
            Fetched::Withheld(Withheld::Secured) => {
                refuse!(CannotFeed, "The flow's maker has secured the run's data. {SEND_ANEW}")
            }
            Fetched::Withheld(Withheld::Off) => refuse!(CannotFeed, "This server reads no run data. {SEND_ANEW}"),
            _ => refuse!(CannotFeed, "The run's data is too large, or no longer handed out. {SEND_ANEW}"),
        };
        let is_object = |received: &Received| {
            // Any other content comes in an object with these two members.
            let members = serde_json::from_str::<BTreeMap<String, &RawValue>>(received.body.get());
            members.is_ok_and(|members| !members.contains_key("$content-type"))
        };
        let Some(received) = serde_json::from_str(text).ok().filter(is_object) else {
            refuse!(CannotFeed, "The run's body is no JSON object, so it cannot be patched. {SEND_ANEW}");
        };
        let scrubber = Scrubber::new(Purpose::Showing, text.len(), KnownSecrets::NONE);
        let shown = scrubber.trigger_data(text, &outputs.secret_inputs).into();
        let patched = patch::apply(received.body, &shown, patch)?;
        if patched.fields.is_empty() {
            refuse!("The patch changes nothing. To send the same data again, use resubmit_flow_run.");
        }
        // The service adds headers of its own, so only those go along that the flow reads.
        let definition = definition.to_string().to_lowercase();
        let is_read = |name: &str| {
            !is_among(name, OWN_HEADERS)
                && [format!("'{name}'"), format!("headers.{name}")].iter().any(|use_| definition.contains(use_))
        };
        let request = TriggerRequest {
            headers: texts(received.headers, is_read),
            query: texts(received.queries, |name| !is_among(name, ADDRESS_PARAMETERS)),
            ..new_request(trigger, Some(patched.body.to_string()))?
        };
        Ok((request, patched.fields))
    }
}

const SEND_ANEW: &str = "Nothing was sent. Have the calling system send it anew, then mark this run as handled.";

/// `is_wanted` gets a name in lower case.
fn texts(pairs: BTreeMap<String, Value>, is_wanted: impl Fn(&str) -> bool) -> Vec<(String, String)> {
    let wanted = pairs.into_iter().filter(|(name, _)| is_wanted(&name.to_lowercase()));
    wanted.filter_map(|(name, value)| Some((name, value.as_str()?.into()))).collect()
}

/// Says of a failure's trigger how its data can be corrected.
pub fn with_way_to_correct(shown: Trigger, definition: &Definition) -> Trigger {
    let (Some(data), Some(trigger)) = (&shown.data, &definition.trigger) else { return shown };
    let is_object = data.get("$content-type").is_none() && data.as_object().is_some_and(|it| !it.keys().eq(["body"]));
    match trigger.http.as_ref().filter(|http| http.obstacle.is_none() && is_object) {
        Some(http) => {
            let unset = http.unset_in(data).into_iter().take(MAX_ITEMS).collect();
            Trigger { correctable: Some(true), unset, ..shown }
        }
        None => {
            // Anybody may have written the body of a request.
            let links =
                ITEM_LINKS.iter().filter(|_| trigger.connector.is_some()).filter_map(|name| data[name].as_str());
            let item_url = links.map(String::from).find(|url| url.starts_with("https://") && !url.contains(HIDDEN));
            Trigger { correctable: Some(false), item_url, ..shown }
        }
    }
}
