//! Makes a route for rmcp's router of a tool type.
//!
//! rmcp's own `AsyncTool` knows no caller, answers with JSON as the text, and makes each refusal a protocol error.

use std::sync::Arc;

use flowdesk_shared::tool::Effect;
use futures_util::future::BoxFuture;
use rmcp::handler::server::tool::{Extension, ToolRoute};
use rmcp::model::{CallToolResult, JsonObject, MetaObject, Tool, ToolAnnotations};
use schemars::JsonSchema;
use serde_json::{Value, json};

use super::answer::{Answer, Structured};
use super::resources::{MCP_APP_URI, SKYBRIDGE_URI};
use super::{Flowdesk, arguments, from_json, schema};
use crate::error::{Error, Result};
use crate::identity::Caller;

/// The server's half of a tool.
pub trait Serve: flowdesk_shared::Tool<Args: JsonSchema, Output: JsonSchema> {
    const TITLE: &str;
    /// For the model. Hosts cut it at 1,024 characters.
    const DESCRIPTION: &str;
    const SHOWING: Showing = Showing::Widget;

    fn answer(server: &Flowdesk, caller: Caller, args: Self::Args) -> impl Future<Output = Answered<Self>> + Send;
}

pub type Answered<T> = Result<Answer<<T as flowdesk_shared::Tool>::Output>>;

#[derive(Clone, Copy, PartialEq)]
pub enum Showing {
    Widget,
    TextOnly,
    /// Hidden from the model. That is a courtesy of the host: rights are checked on every call.
    WidgetOnly,
}

pub fn route<T: Serve>() -> ToolRoute<Flowdesk> {
    let annotations =
        ToolAnnotations::new().read_only(T::EFFECT == Effect::Reads).destructive(T::EFFECT == Effect::Destroys);
    let mut input = schema::input::<T::Args>();
    arguments::offer_zone(&mut input);
    let listing = Tool::new(T::NAME, T::DESCRIPTION, input)
        .with_title(T::TITLE)
        .with_raw_output_schema(Arc::new(schema::output::<Structured<T::Output>>()))
        .with_annotations(annotations)
        .with_meta(listing_meta(T::TITLE, T::SHOWING));
    ToolRoute::new(listing, handle::<T>)
}

fn handle<T: Serve>(
    server: &Flowdesk,
    Extension(caller): Extension<Caller>,
    given: JsonObject,
) -> BoxFuture<'_, Result<CallToolResult>> {
    Box::pin(async move {
        let listing = server.tools().get(T::NAME).expect("the router has just found it");
        let (given, assumed) =
            arguments::prepare(given, &listing.input_schema, T::EFFECT, server.sources.only_environment())?;
        let answer = async { T::answer(server, caller, arguments::read(given)?).await };
        let answer = answer.await.map_err(|error| Error { message: assumed.noted_above(error.message), ..error })?;
        let meta = MetaObject(skybridge_meta(T::TITLE, T::SHOWING));
        Ok(answer.into_result(server.read_only, assumed).with_meta(Some(meta)))
    })
}

fn listing_meta(title: &str, showing: Showing) -> MetaObject {
    let mut meta = json!(skybridge_meta(title, showing));
    meta["ui"]["visibility"] = if showing == Showing::WidgetOnly { json!(["app"]) } else { json!(["model", "app"]) };
    if showing == Showing::WidgetOnly {
        meta["openai/visibility"] = "private".into();
    }
    if showing != Showing::TextOnly {
        (meta["ui"]["resourceUri"], meta["ui/resourceUri"]) = (MCP_APP_URI.into(), MCP_APP_URI.into());
    }
    from_json(meta)
}

/// The skybridge dialect wants these keys on the tool and on each result.
fn skybridge_meta(title: &str, showing: Showing) -> JsonObject {
    let template = (showing != Showing::TextOnly).then(|| ("openai/outputTemplate", Value::from(SKYBRIDGE_URI)));
    let always = [
        ("openai/widgetAccessible", true.into()),
        ("openai/toolInvocation/invoking", format!("{title}…").into()),
        ("openai/toolInvocation/invoked", title.into()),
    ];
    template.into_iter().chain(always).map(|(key, value)| (key.into(), value)).collect()
}
