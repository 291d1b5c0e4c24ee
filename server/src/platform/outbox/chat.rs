//! An event's `title`, `message` and `url` as a message in Teams or Slack.
//!
//! They quote other people's text, so they go only into elements that take no markup, and are defused besides.

use clap::ValueEnum;
use serde_json::{Value, json};
use url::Url;

use crate::platform::identity::Cloud;
use crate::support::text::clip;

/// Slack's limit for a section. At four bytes each, twice that is well under what Teams takes.
const MESSAGE_CHARS: usize = 2_000;
const TITLE_CHARS: usize = 140;
const LINK_LABEL: &str = "Open";
/// Of triggers' addresses from before they moved to the environments' own hosts.
const WORKFLOW_DOMAINS: [&str; 3] = ["logic.azure.com", "logic.azure.us", "logic.azure.cn"];
/// Of the Office 365 connectors, which Workflows replaces.
pub(super) const CONNECTOR_DOMAINS: [&str; 2] = ["webhook.office.com", "webhook.office365.us"];

#[derive(Clone, Copy, Debug, PartialEq, ValueEnum)]
pub enum Format {
    /// A card for a Workflows webhook
    Teams,
    /// A message for an incoming webhook
    Slack,
    /// The event itself, signed with FLOWDESK_WEBHOOK_SECRET
    Webhook,
}

impl Format {
    pub fn of_host(url: &Url) -> Self {
        let environments = Cloud::value_variants().iter().map(|cloud| cloud.hosts().platform);
        if is_within(url, ["hooks.slack.com", "hooks.slack-gov.com"]) {
            Self::Slack
        } else if is_within(url, environments.chain(WORKFLOW_DOMAINS).chain(CONNECTOR_DOMAINS)) {
            Self::Teams
        } else {
            Self::Webhook
        }
    }

    /// What a delivery needs that Flowdesk cannot see.
    pub fn conditions(self) -> Option<&'static str> {
        (self == Self::Teams).then_some(
            "For Teams, set the trigger's \"Who can trigger the flow\" to Anyone, since Flowdesk sends no token. Teams \
             answers before it posts, so look for the card. The Flow bot cannot post in a private channel or in a \
             government cloud; there, let the flow post as a user.",
        )
    }

    pub(super) fn body(self, event: &str) -> String {
        let data = || serde_json::from_str::<Value>(event).unwrap_or_default()["data"].take();
        match self {
            Self::Teams => teams(&data()).to_string(),
            Self::Slack => slack(&data()).to_string(),
            Self::Webhook => event.into(),
        }
    }
}

pub(super) fn is_within<'a>(url: &Url, domains: impl IntoIterator<Item = &'a str>) -> bool {
    let host = format!(".{}", url.domain().unwrap_or_default());
    domains.into_iter().any(|domain| host.ends_with(&format!(".{domain}")))
}

/// Without anything that a chat would make a link of.
fn unlinked(text: &Value) -> String {
    text.as_str().unwrap_or_default().replace("://", "[:]//").replace("www.", "www[.]").replace("](", "] (")
}

/// A `TextRun` takes no Markdown. It does take `{{DATE()}}`, and Teams looks for `<at>`.
fn teams(data: &Value) -> Value {
    let plain = |text, chars| clip(&unlinked(text).replace('<', "‹").replace('>', "›").replace('{', "{ "), chars);
    let block = |text: &str, weight| json!({"type": "RichTextBlock", "inlines": [{"type": "TextRun", "text": text, "weight": weight}]});
    let (title, message) = (plain(&data["title"], TITLE_CHARS), plain(&data["message"], MESSAGE_CHARS));
    let body: Vec<_> =
        [block(&title, "Bolder")].into_iter().chain(message.lines().map(|line| block(line, "Default"))).collect();
    let link = data["url"].as_str().map(|url| json!({"type": "Action.OpenUrl", "title": LINK_LABEL, "url": url}));
    let card = json!({
        "$schema": "http://adaptivecards.io/schemas/adaptive-card.json",
        "type": "AdaptiveCard",
        "version": "1.4",
        "body": body,
        "actions": Vec::from_iter(link),
    });
    let attachment =
        json!({"contentType": "application/vnd.microsoft.card.adaptive", "contentUrl": null, "content": card});
    json!({"type": "message", "attachments": [attachment]})
}

fn slack(data: &Value) -> Value {
    let escaped = |text: &str| text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;");
    let plain = |text, chars| clip(&escaped(&unlinked(text)), chars);
    let block = |kind, text: &str| json!({"type": kind, "text": {"type": "plain_text", "text": text, "emoji": false}});
    let (title, message) = (plain(&data["title"], TITLE_CHARS), plain(&data["message"], MESSAGE_CHARS));
    let link = data["url"].as_str().map(|url| format!("<{}|{LINK_LABEL}>", escaped(&url.replace('|', "%7C"))));
    let link = link.map(|link| json!({"type": "section", "text": {"type": "mrkdwn", "text": link, "verbatim": true}}));
    let blocks: Vec<_> = [block("header", &title), block("section", &message)].into_iter().chain(link).collect();
    // `text` is what a notification shows.
    json!({"text": format!("{title}\n{message}"), "mrkdwn": false, "unfurl_links": false, "blocks": blocks})
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_host_is_known_only_by_its_whole_domain() {
        for (host, format) in [
            ("hooks.slack.com", Format::Slack),
            ("prod-1.westeurope.logic.azure.com:443", Format::Teams),
            ("default1.2a.environment.api.powerplatform.com", Format::Teams),
            ("default1.2.environment.api.high.powerplatform.microsoft.us", Format::Teams),
            ("default1.2.environment.api.appsplatform.us", Format::Teams),
            ("default1.2.environment.api.powerplatform.partner.microsoftonline.cn", Format::Teams),
            ("contoso.webhook.office.com", Format::Teams),
            ("hooks.slack.com.example", Format::Webhook),
            ("nothooks.slack.com", Format::Webhook),
        ] {
            assert_eq!(Format::of_host(&format!("https://{host}/x").parse().unwrap()), format, "{host}");
        }
    }

    #[test]
    fn the_longest_message_stays_under_20_kb() {
        for filler in ["\u{1F9FE}", "<", "\""] {
            let event = json!({"data": {"title": filler.repeat(999), "message": filler.repeat(99_999), "url": "https://x.test"}});
            for format in [Format::Teams, Format::Slack] {
                let body = format.body(&event.to_string());
                assert!(body.len() < 20_000, "{format:?} {filler}");
            }
        }
    }
}
