//! The zip that makes Flowdesk an agent in Microsoft 365 Copilot.

use std::io::{Seek, Write};

use serde_json::{Value, json};
use uuid::Uuid;
use zip::ZipWriter;
use zip::write::SimpleFileOptions;

use crate::app::mcp::{INSTRUCTIONS, route};

const SUMMARY: &str = "See and mend Power Automate runs, and order office supplies, in chat.";
const DESCRIPTION: &str = "Flowdesk shows your Power Automate and Logic Apps runs, explains why they failed and runs them again, one at \
a time or hundreds after an outage. It also lets you order office supplies and approve orders.";
const AGENT_INSTRUCTIONS: &str = "Answer in the user's language. For the latest runs, or one flow's, call list_flow_runs. \
To run many failures again, call plan_resubmission, tell the user the count, and let them confirm in the app. For orders \
and approvals call list_orders; only the user's own click approves or rejects. If a result lists something under \
incomplete, say so, and never call such a flow healthy. If a tool fails, pass on its message, which names the remedy.";
const STARTERS: [(&str, &str); 5] = [
    ("Latest runs", "Show my latest flow runs."),
    ("Flow health", "Which of my flows failed in the last 24 hours, and why?"),
    ("Recover from an outage", "Plan a resubmission of last night's failed runs."),
    ("Order supplies", "I want to order office supplies."),
    ("Approvals", "Which orders are waiting for my approval?"),
];

pub struct Package<'a> {
    /// With no slash at its end.
    pub public_url: &'a str,
    pub oauth_reference: Option<&'a str>,
    pub privacy_url: Option<&'a str>,
    pub terms_url: Option<&'a str>,
    pub version: &'a str,
    pub read_only: bool,
}

impl Package<'_> {
    pub fn write(&self, out: impl Write + Seek) -> anyhow::Result<()> {
        let json = |value: Value| format!("{value:#}\n").into_bytes();
        let mut zip = ZipWriter::new(out);
        for (name, contents) in [
            ("manifest.json", json(self.app())),
            ("declarativeAgent.json", json(agent())),
            ("ai-plugin.json", json(self.plugin())),
            ("color.png", include_bytes!("../../assets/color.png").to_vec()),
            ("outline.png", include_bytes!("../../assets/outline.png").to_vec()),
        ] {
            zip.start_file(name, SimpleFileOptions::default())?;
            zip.write_all(&contents)?;
        }
        Ok(zip.finish().map(drop)?)
    }

    fn app(&self) -> Value {
        json!({
            "$schema": "https://developer.microsoft.com/json-schemas/teams/v1.30/MicrosoftTeams.schema.json",
            "manifestVersion": "1.30",
            "version": self.version,
            // The same server keeps its id, so that a new package updates the installed one.
            "id": Uuid::new_v5(&Uuid::NAMESPACE_URL, self.public_url.as_bytes()).to_string(),
            "developer": {
                "name": "Flowdesk",
                "websiteUrl": self.public_url,
                "privacyUrl": self.privacy_url.unwrap_or(self.public_url),
                "termsOfUseUrl": self.terms_url.unwrap_or(self.public_url),
            },
            "name": {"short": "Flowdesk"},
            "description": {"short": SUMMARY, "full": DESCRIPTION},
            "icons": {"color": "color.png", "outline": "outline.png"},
            "accentColor": "#0F6CBD",
            "copilotAgents": {"declarativeAgents": [{"id": "flowdesk", "file": "declarativeAgent.json"}]},
        })
    }

    /// The tools stand inline: the schema rejects both a separate file and discovery.
    fn plugin(&self) -> Value {
        let tools = route::tools(self.read_only).list_all();
        let functions: Vec<_> =
            tools.iter().map(|tool| json!({"name": tool.name, "description": tool.description})).collect();
        let auth = self
            .oauth_reference
            .map_or(json!({"type": "None"}), |id| json!({"type": "OAuthPluginVault", "reference_id": id}));
        json!({
            "$schema": "https://developer.microsoft.com/json-schemas/copilot/plugin/v2.4/schema.json",
            "schema_version": "v2.4",
            "name_for_human": "Flowdesk",
            "description_for_human": SUMMARY,
            "description_for_model": DESCRIPTION,
            "namespace": "flowdesk",
            "functions": functions,
            "runtimes": [{
                "type": "RemoteMCPServer",
                "auth": auth,
                "spec": {"url": format!("{}/mcp", self.public_url), "mcp_tool_description": {"tools": tools}},
                "run_for_functions": tools.iter().map(|tool| &tool.name).collect::<Vec<_>>(),
            }],
        })
    }
}

fn agent() -> Value {
    json!({
        "$schema": "https://developer.microsoft.com/json-schemas/copilot/declarative-agent/v1.8/schema.json",
        "version": "v1.8",
        "name": "Flowdesk",
        "description": DESCRIPTION,
        "instructions": format!("{INSTRUCTIONS}\n\n{AGENT_INSTRUCTIONS}"),
        "conversation_starters": STARTERS.map(|(title, text)| json!({"title": title, "text": text})),
        "actions": [{"id": "flowdesk", "file": "ai-plugin.json"}],
    })
}
