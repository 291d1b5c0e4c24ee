//! The requests that start a run. `flow` is the flow's URL.

use flowdesk_shared::problem::Code;
use reqwest::header::HeaderMap;
use serde_json::{Value, json};
use url::Url;

use super::{Api, below};
use crate::automation::sources::{Access, Link, Start};
use crate::support::error::{Kind, Result, refuse};

impl Api {
    pub async fn callback(&self, access: &Access, flow: Url, trigger: &str) -> Result<Link> {
        let answer: Value = self.client.ask(access, below(flow, &["triggers", trigger, "listCallbackUrl"])?).await?;
        // Power Automate wraps the engine's answer.
        let Some(uri) = answer.get("response").unwrap_or(&answer)["value"].as_str() else {
            refuse!(CannotFeed, "The service gives no address for the flow's trigger. Nothing was sent.");
        };
        self.origins.trigger_link(uri).map(|_| Link { uri: uri.into(), size: None })
    }

    pub async fn start(&self, access: &Access, flow: Url, how: &Start) -> Result<Option<String>> {
        let (headers, old) = match how {
            Start::Resubmission(run) => {
                let no_trigger =
                    || Kind::Refused.because("The run names no trigger to repeat.").coded(Code::NotAvailable);
                let trigger = run.trigger.as_deref().ok_or_else(no_trigger)?;
                let url = below(flow, &["triggers", trigger, "histories", &run.id, "resubmit"])?;
                (self.post(access, url).await?, &*run.id)
            }
            Start::FromStep(run, step) => {
                let (url, body) =
                    (below(flow, &["runs", &run.id, "resubmit"])?, json!({"actionsToResubmit": [{"name": step}]}));
                (self.client.post(access, url, Some(&body)).await?, &*run.id)
            }
            Start::Schedule(trigger) => (self.post(access, below(flow, &["triggers", trigger, "run"])?).await?, ""),
            Start::Request(link, request) => {
                (self.client.call_trigger(self.origins.trigger_link(&link.uri)?, request).await?, "")
            }
        };
        Ok(named_run(&headers).filter(|id| !id.eq_ignore_ascii_case(old)).map(Into::into))
    }
}

pub fn named_run(headers: &HeaderMap) -> Option<&str> {
    headers.get("x-ms-workflow-run-id")?.to_str().ok().filter(|id| !id.is_empty())
}
