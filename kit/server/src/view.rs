//! What hosts are told about a view and its tools, in the dialects of MCP Apps and of `window.openai`.

use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::sync::Arc;

use mcp_app_tool::{Effect, Tool};
use rmcp::model::{
    self, MetaObject, ReadResourceResult, Resource, ResourceContents, ServerCapabilities, ToolAnnotations,
};
use schemars::JsonSchema;
use serde_json::{Value, json};

use crate::schema;

const MIME: &str = "text/html;profile=mcp-app";
const SKYBRIDGE_MIME: &str = "text/html+skybridge";

/// Whether a tool's answer opens the view, and who may call the tool.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Showing {
    /// Its answer opens the view.
    View,
    /// Its answer is only for the model, or for a view that is open already.
    TextOnly,
    /// Hosts hide it from the model. They need not, so check the caller's rights all the same.
    ViewOnly,
}

/// One self-contained HTML page, under one URI for each dialect. It may load nothing from the network.
#[derive(Clone, Debug)]
pub struct View {
    /// Of the resource.
    pub name: String,
    /// Of the resource.
    pub description: String,
    /// For MCP Apps. It begins with `ui://` and ends with `.html`.
    pub uri: String,
    /// The same for hosts that offer `window.openai`.
    pub skybridge_uri: String,
    /// Hexadecimal digits that differ with each build. They go into the URIs, since ChatGPT keeps a view by its URI.
    pub build: String,
    /// The ways in which the view can be shown, such as `inline` and `fullscreen`.
    pub display_modes: &'static [&'static str],
}

impl View {
    /// An inline view with URIs made of the name and a hash of the page.
    pub fn new(name: &str, html: &str) -> Self {
        Self {
            name: name.into(),
            description: format!("The view of {name}."),
            uri: format!("ui://{name}/view.html"),
            skybridge_uri: format!("ui://{name}/skybridge.html"),
            build: format!("{:016x}", BuildHasherDefault::<DefaultHasher>::default().hash_one(html)),
            display_modes: &["inline"],
        }
    }

    /// Those of a server with tools and a view.
    pub fn capabilities() -> ServerCapabilities {
        let extensions = json!({"io.modelcontextprotocol/ui": {"mimeTypes": [MIME]}});
        from_json(json!({"tools": {}, "resources": {}, "extensions": extensions}))
    }

    /// A tool's entry in `tools/list`. `Output` is its `structuredContent`, which may hold more than `T::Output`.
    pub fn listing<T: Tool<Args: JsonSchema>, Output: JsonSchema>(
        &self,
        title: &str,
        description: &str,
        showing: Showing,
    ) -> model::Tool {
        let mut meta = json!(self.result_meta(title, showing));
        meta["ui"]["visibility"] = json!(["model", "app"]);
        if showing != Showing::TextOnly {
            let uri = self.with_build(&self.uri);
            (meta["ui"]["resourceUri"], meta["ui/resourceUri"]) = (json!(uri), json!(uri));
        }
        let annotations =
            ToolAnnotations::new().read_only(T::EFFECT == Effect::Reads).destructive(T::EFFECT == Effect::Destroys);
        let listing = model::Tool::new(T::NAME, description.to_owned(), schema::input::<T::Args>())
            .with_title(title)
            .with_raw_output_schema(Arc::new(schema::output::<Output>()))
            .with_annotations(annotations)
            .with_meta(from_json(meta));
        if showing == Showing::ViewOnly { Self::hidden_from_model(listing) } else { listing }
    }

    /// The same entry, for the view alone. See [`Showing::ViewOnly`].
    pub fn hidden_from_model(listing: model::Tool) -> model::Tool {
        let mut meta = json!(listing.meta);
        (meta["ui"]["visibility"], meta["openai/visibility"]) = (json!(["app"]), "private".into());
        listing.with_meta(from_json(meta))
    }

    fn with_build(&self, uri: &str) -> String {
        format!("{}.{}.html", uri.trim_end_matches(".html"), self.build)
    }

    /// The `_meta` that hosts with `window.openai` want on each of a tool's results.
    pub fn result_meta(&self, title: &str, showing: Showing) -> MetaObject {
        let mut meta = json!({
            "openai/widgetAccessible": true,
            "openai/toolInvocation/invoking": format!("{title}…"),
            "openai/toolInvocation/invoked": title,
        });
        if showing != Showing::TextOnly {
            meta["openai/outputTemplate"] = self.with_build(&self.skybridge_uri).into();
        }
        from_json(meta)
    }

    /// Its entries in `resources/list`. `origin` is the server's public address, if it has one.
    pub fn resources(&self, origin: Option<&str>) -> Vec<Resource> {
        let entry = |(uri, mime_type, meta): (&str, _, _), name: String| {
            Resource::new(self.with_build(uri), name)
                .with_description(&self.description)
                .with_mime_type(mime_type)
                .with_meta(meta)
        };
        let [apps, skybridge] = self.dialects(origin);
        vec![entry(apps, self.name.clone()), entry(skybridge, format!("{}-skybridge", self.name))]
    }

    /// The answer to `resources/read`, if the URI is one of the view's: of any build, since old chats ask again.
    pub fn read(&self, uri: &str, html: &str, origin: Option<&str>) -> Option<ReadResourceResult> {
        let name = uri.strip_suffix(".html")?;
        let is_build = |digits: &str| digits.bytes().all(|digit| digit.is_ascii_hexdigit());
        let name = name.rsplit_once('.').filter(|(_, digits)| is_build(digits)).map_or(name, |(name, _)| name);
        let is_asked_for = |own: &str| own.strip_suffix(".html") == Some(name);
        let (_, mime_type, meta) = self.dialects(origin).into_iter().find(|dialect| is_asked_for(dialect.0))?;
        Some(ReadResourceResult::new(vec![ResourceContents::text(html, uri).with_mime_type(mime_type).with_meta(meta)]))
    }

    /// Each one's URI, type and `_meta`. Some hosts read that from the list, and others from the contents.
    fn dialects(&self, origin: Option<&str>) -> [(&str, &'static str, MetaObject); 2] {
        let apps = json!({"ui": {
            "csp": {"connectDomains": [], "resourceDomains": []},
            "prefersBorder": false,
            "availableDisplayModes": self.display_modes,
        }});
        let skybridge = json!({
            "openai/widgetDomain": origin.unwrap_or("http://localhost"),
            "openai/widgetCSP": {"connect_domains": [], "resource_domains": []},
        });
        [(&self.uri, MIME, from_json(apps)), (&self.skybridge_uri, SKYBRIDGE_MIME, from_json(skybridge))]
    }
}

/// Builds one of rmcp's types from the JSON that the specification shows.
fn from_json<T: serde::de::DeserializeOwned>(json: Value) -> T {
    serde_json::from_value(json).expect("a literal has its type's shape")
}
