//! The zip that makes Flowdesk an agent in Microsoft 365 Copilot.

use std::io::{Seek, Write};

use serde_json::{Value, json};
use uuid::Uuid;
use zip::ZipWriter;
use zip::write::SimpleFileOptions;

use crate::app::mcp::{ToolSet, route};

/// What an agent says of its runs or its orders.
struct Part {
    description: &'static str,
    instructions: &'static str,
    starters: &'static [(&'static str, &'static str)],
}

const RUNS: Part = Part {
    description: "Flowdesk shows your Power Automate and Logic Apps runs, explains why they failed and runs them again, \
        one at a time or hundreds after an outage.",
    instructions: "For the latest runs, or one flow's, call list_flow_runs. To run many failures again, call \
        plan_resubmission, tell the user the count, and let them confirm in the app. If a result lists something under \
        incomplete, say so, and never call such a flow healthy.",
    starters: &[
        ("Latest runs", "Show my latest flow runs."),
        ("Flow health", "Which of my flows have open failures, and why?"),
        ("Recover from an outage", "Plan a resubmission of last night's failed runs."),
    ],
};
const ORDERS: Part = Part {
    description: "Flowdesk lets you order office supplies and approve orders.",
    instructions: "For orders and approvals call list_orders; only the user's own click approves or rejects.",
    starters: &[
        ("Order supplies", "I want to order office supplies."),
        ("Approvals", "Which orders are waiting for my approval?"),
    ],
};
const MANNERS: &str = "Answer in the user's language. If a tool fails, pass on its message, which names the remedy.";

pub struct Package<'a> {
    /// With no slash at its end.
    pub public_url: &'a str,
    pub oauth_reference: Option<&'a str>,
    pub privacy_url: Option<&'a str>,
    pub terms_url: Option<&'a str>,
    pub version: &'a str,
    pub tool_set: ToolSet,
    pub read_only: bool,
}

impl Package<'_> {
    pub fn write(&self, out: impl Write + Seek) -> anyhow::Result<()> {
        let json = |value: Value| format!("{value:#}\n").into_bytes();
        let mut zip = ZipWriter::new(out);
        for (name, contents) in [
            ("manifest.json", json(self.app())),
            ("declarativeAgent.json", json(self.agent())),
            ("ai-plugin.json", json(self.plugin())),
            ("color.png", include_bytes!("../../assets/color.png").to_vec()),
            ("outline.png", include_bytes!("../../assets/outline.png").to_vec()),
        ] {
            zip.start_file(name, SimpleFileOptions::default())?;
            zip.write_all(&contents)?;
        }
        Ok(zip.finish().map(drop)?)
    }

    fn parts(&self) -> impl Iterator<Item = Part> {
        self.tool_set.has_runs().then_some(RUNS).into_iter().chain(self.tool_set.has_orders().then_some(ORDERS))
    }

    /// The name, the summary and the description.
    fn about(&self) -> (&'static str, &'static str, String) {
        let (name, summary) = match self.tool_set {
            ToolSet::All => ("Flowdesk", "See and mend Power Automate runs, and order office supplies, in chat."),
            ToolSet::Runs => ("Flowdesk Runs", "See and mend Power Automate runs in chat."),
            ToolSet::Orders => ("Flowdesk Orders", "Order office supplies in chat."),
        };
        (name, summary, Vec::from_iter(self.parts().map(|part| part.description)).join(" "))
    }

    fn app(&self) -> Value {
        let (name, summary, description) = self.about();
        let address = [self.public_url, self.tool_set.path().trim_start_matches("/mcp")].concat();
        json!({
            "$schema": "https://developer.microsoft.com/json-schemas/teams/v1.30/MicrosoftTeams.schema.json",
            "manifestVersion": "1.30",
            "version": self.version,
            // The same server and set keep their id, so that a new package updates the installed one.
            "id": Uuid::new_v5(&Uuid::NAMESPACE_URL, address.as_bytes()).to_string(),
            "developer": {
                "name": "Flowdesk",
                "websiteUrl": self.public_url,
                "privacyUrl": self.privacy_url.unwrap_or(self.public_url),
                "termsOfUseUrl": self.terms_url.unwrap_or(self.public_url),
            },
            "name": {"short": name},
            "description": {"short": summary, "full": description},
            "icons": {"color": "color.png", "outline": "outline.png"},
            "accentColor": "#0F6CBD",
            "copilotAgents": {"declarativeAgents": [{"id": "flowdesk", "file": "declarativeAgent.json"}]},
        })
    }

    /// The tools stand inline: the schema rejects both a separate file and discovery. Those of the app alone are
    /// functions too, as in Microsoft's samples.
    fn plugin(&self) -> Value {
        let (name, summary, description) = self.about();
        let tools = route::tools(self.tool_set, self.read_only).list_all();
        let functions: Vec<_> =
            tools.iter().map(|tool| json!({"name": tool.name, "description": tool.description})).collect();
        let auth = self
            .oauth_reference
            .map_or(json!({"type": "None"}), |id| json!({"type": "OAuthPluginVault", "reference_id": id}));
        json!({
            "$schema": "https://developer.microsoft.com/json-schemas/copilot/plugin/v2.4/schema.json",
            "schema_version": "v2.4",
            "name_for_human": name,
            "description_for_human": summary,
            "description_for_model": description,
            "namespace": "flowdesk",
            "functions": functions,
            "runtimes": [{
                "type": "RemoteMCPServer",
                "auth": auth,
                "spec": {"url": format!("{}{}", self.public_url, self.tool_set.path()), "mcp_tool_description": {"tools": tools}},
                "run_for_functions": tools.iter().map(|tool| &tool.name).collect::<Vec<_>>(),
            }],
        })
    }

    fn agent(&self) -> Value {
        let (name, _, description) = self.about();
        let instructions = Vec::from_iter(self.parts().map(|part| part.instructions)).join(" ");
        let starters =
            self.parts().flat_map(|part| part.starters).map(|(title, text)| json!({"title": title, "text": text}));
        json!({
            "$schema": "https://developer.microsoft.com/json-schemas/copilot/declarative-agent/v1.8/schema.json",
            "version": "v1.8",
            "name": name,
            "description": description,
            "instructions": format!("{}\n\n{MANNERS} {instructions}", self.tool_set.instructions()),
            "conversation_starters": Vec::from_iter(starters),
            "actions": [{"id": "flowdesk", "file": "ai-plugin.json"}],
        })
    }
}
