//! Makes a route for rmcp's router of a tool type.
//!
//! rmcp's own `AsyncTool` knows no caller, answers with JSON as the text, and makes each refusal a protocol error.

use std::sync::Arc;

use futures_util::future::BoxFuture;
use mcp_app_server::Showing;
use rmcp::handler::server::tool::{Extension, ToolRoute};
use rmcp::model::{CallToolResult, JsonObject};
use schemars::JsonSchema;

use super::answer::{Answer, Structured};
use super::widget::VIEW;
use super::{Flowdesk, arguments};
use crate::platform::identity::Caller;
use crate::support::error::{Error, Result};

/// The server's half of a tool.
pub trait Serve: flowdesk_shared::Tool<Args: JsonSchema, Output: JsonSchema> {
    const TITLE: &str;
    /// For the model. Hosts cut it at 1,024 characters.
    const DESCRIPTION: &str;
    const SHOWING: Showing = Showing::View;

    fn answer(server: &Flowdesk, caller: Caller, args: Self::Args) -> impl Future<Output = Answered<Self>> + Send;
}

pub type Answered<T> = Result<Answer<<T as flowdesk_shared::Tool>::Output>>;

pub fn route<T: Serve>() -> ToolRoute<Flowdesk> {
    let mut listing = VIEW.listing::<T, Structured<T::Output>>(T::TITLE, T::DESCRIPTION, T::SHOWING);
    arguments::offer_zone(Arc::make_mut(&mut listing.input_schema));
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
        let meta = VIEW.result_meta(T::TITLE, T::SHOWING);
        Ok(answer.into_result(server.read_only, assumed).with_meta(Some(meta)))
    })
}
