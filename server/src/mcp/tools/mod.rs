//! The tools: what hosts are told about each, and the function behind it.

mod orders;
mod plans;
mod runs;

use std::sync::{Arc, LazyLock, OnceLock};

use futures_util::future::BoxFuture;
use rmcp::model::{JsonObject, MetaObject, Tool};
use schemars::JsonSchema;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use super::answer::Answer;
use super::resources::{MCP_APP_URI, SKYBRIDGE_URI};
use super::{arguments, from_json, schema};
use crate::error::Result;
use crate::identity::Caller;
use crate::orders::Orders;
use crate::runs::{Desk, Runs};

static ALL: LazyLock<Vec<Definition>> =
    LazyLock::new(|| [runs::all(), plans::all(), orders::all()].into_iter().flatten().collect());

pub struct Call {
    pub runs: Arc<Runs>,
    pub orders: Arc<Orders>,
    pub caller: Caller,
}

impl Call {
    async fn desk(self) -> Desk {
        self.runs.desk(self.caller).await
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Effect {
    Reads,
    /// Hosts ask the user before the model may call it.
    Writes,
    /// Also cannot be undone.
    Destroys,
}

#[derive(Clone, Copy, PartialEq)]
enum Showing {
    Widget,
    TextOnly,
    /// Hidden from the model. That is a courtesy of the host: rights are checked on every call.
    WidgetOnly,
}

type Handler = Box<dyn Fn(Call, JsonObject) -> BoxFuture<'static, Result<Answer>> + Send + Sync>;

pub struct Definition {
    pub name: &'static str,
    title: &'static str,
    description: &'static str,
    effect: Effect,
    showing: Showing,
    schema: fn() -> JsonObject,
    handler: Handler,
    listing: OnceLock<Tool>,
}

/// The handler's argument type is both the schema and the parser.
fn tool<A, F>(
    name: &'static str,
    title: &'static str,
    effect: Effect,
    handler: fn(Call, A) -> F,
    description: &'static str,
) -> Definition
where
    A: DeserializeOwned + JsonSchema + Send + 'static,
    F: Future<Output = Result<Answer>> + Send + 'static,
{
    let handler: Handler =
        Box::new(move |call, given| Box::pin(async move { handler(call, arguments::read(given)?).await }));
    Definition {
        name,
        title,
        description,
        effect,
        showing: Showing::Widget,
        schema: schema::of::<A>,
        handler,
        listing: OnceLock::new(),
    }
}

pub fn find(name: &str) -> Option<&'static Definition> {
    ALL.iter().find(|tool| tool.name == name)
}

pub fn list(read_only: bool) -> Vec<Tool> {
    ALL.iter().filter(|tool| !(read_only && tool.writes())).map(|tool| tool.listing().clone()).collect()
}

impl Definition {
    fn showing(self, showing: Showing) -> Self {
        Self { showing, ..self }
    }

    pub fn writes(&self) -> bool {
        self.effect != Effect::Reads
    }

    pub(super) async fn run(&self, call: Call, arguments: JsonObject) -> Result<Answer> {
        (self.handler)(call, arguments::given(arguments, &self.listing().input_schema)?).await
    }

    pub fn listing(&self) -> &Tool {
        self.listing.get_or_init(|| {
            let annotations =
                json!({"readOnlyHint": !self.writes(), "destructiveHint": self.effect == Effect::Destroys});
            Tool::new(self.name, self.description, (self.schema)())
                .with_title(self.title)
                .with_annotations(from_json(annotations))
                .with_meta(self.meta())
        })
    }

    fn meta(&self) -> MetaObject {
        let mut meta = json!(self.skybridge_meta());
        meta["ui"]["visibility"] =
            if self.showing == Showing::WidgetOnly { json!(["app"]) } else { json!(["model", "app"]) };
        if self.showing == Showing::WidgetOnly {
            meta["openai/visibility"] = "private".into();
        }
        if self.showing != Showing::TextOnly {
            (meta["ui"]["resourceUri"], meta["ui/resourceUri"]) = (MCP_APP_URI.into(), MCP_APP_URI.into());
        }
        from_json(meta)
    }

    /// The skybridge dialect wants these keys on each result too.
    pub fn result_meta(&self) -> Option<MetaObject> {
        Some(MetaObject(self.skybridge_meta()))
    }

    fn skybridge_meta(&self) -> JsonObject {
        let template =
            (self.showing != Showing::TextOnly).then(|| ("openai/outputTemplate", Value::from(SKYBRIDGE_URI)));
        let always = [
            ("openai/widgetAccessible", true.into()),
            ("openai/toolInvocation/invoking", format!("{}…", self.title).into()),
            ("openai/toolInvocation/invoked", self.title.into()),
        ];
        template.into_iter().chain(always).map(|(key, value)| (key.into(), value)).collect()
    }
}
