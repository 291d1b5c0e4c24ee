//! Makes routes for rmcp's router of the features' tools.
//!
//! rmcp's own `AsyncTool` knows no caller, answers with JSON as the text, and makes each refusal a protocol error.

use std::sync::{Arc, OnceLock};

use axum::extract::FromRef;
use flowdesk_shared::answer::{Envelope, REFRESH_PREFIX};
use flowdesk_shared::problem::META_KEY;
use futures_util::future::BoxFuture;
use mcp_app_server::View;
use rmcp::ErrorData;
use rmcp::handler::server::tool::{Extension, IntoCallToolResult, ToolRoute, ToolRouter};
use rmcp::model::{CallToolResponse, CallToolResult, ContentBlock, JsonObject, MetaObject, Tool};
use schemars::JsonSchema;
use serde::Serialize;
use serde_json::json;

use super::widget::VIEW;
use super::{Flowdesk, ToolSet, arguments};
use crate::automation::recovery::plans;
use crate::automation::{activity, decisions, flows, health, runs};
use crate::orders;
use crate::platform::identity::Caller;
use crate::platform::tool::{Answer, Refresh, Serve, Tools};
use crate::support::error::{Error, Result};

pub fn tools(set: ToolSet, read_only: bool) -> &'static ToolRouter<Flowdesk> {
    static ROUTERS: [[OnceLock<ToolRouter<Flowdesk>>; 2]; 3] = [const { [const { OnceLock::new() }; 2] }; 3];
    ROUTERS[set as usize][usize::from(read_only)].get_or_init(|| router(set, read_only))
}

fn router(set: ToolSet, read_only: bool) -> ToolRouter<Flowdesk> {
    let mut router = ToolRouter::new();
    if set.has_runs() {
        runs::add_tools(&mut router);
        runs::add_planning_tools(&mut router);
        flows::add_tools(&mut router);
        health::add_tools(&mut router);
        decisions::add_tools(&mut router);
        activity::add_tools(&mut router);
        plans::add_tools(&mut router);
    }
    if set.has_orders() {
        orders::add_tools(&mut router);
    }
    for route in router.map.values_mut().filter(|route| set.hides_from_model(route.name())) {
        route.attr = View::hidden_from_model(route.attr.clone());
    }
    let writes = |tool: &Tool| tool.annotations.as_ref().is_none_or(|it| it.read_only_hint != Some(true));
    let disabled = router.list_all().into_iter().filter(|tool| read_only && writes(tool));
    disabled.fold(router, |router, tool| router.with_disabled(tool.name))
}

/// An answer's `structuredContent`, and so the tool's output schema.
#[derive(Serialize, JsonSchema)]
struct Structured<T> {
    #[serde(flatten)]
    output: T,
    #[serde(flatten)]
    envelope: Envelope,
}

impl<S: FromRef<Flowdesk> + Send + 'static> Tools<S> for ToolRouter<Flowdesk> {
    fn add<T: Serve<S>>(&mut self) -> &mut Self {
        let mut listing = VIEW.listing::<T, Structured<T::Output>>(T::TITLE, T::DESCRIPTION, T::SHOWING);
        arguments::offer_zone(Arc::make_mut(&mut listing.input_schema));
        self.add_route(ToolRoute::new(listing, handle::<S, T>));
        self
    }
}

fn handle<S: FromRef<Flowdesk> + Send, T: Serve<S>>(
    server: &Flowdesk,
    Extension(caller): Extension<Caller>,
    given: JsonObject,
) -> BoxFuture<'_, Result<CallToolResult>> {
    Box::pin(async move {
        let listing = server.tools().get(T::NAME).expect("the router has just found it");
        let (given, assumed) =
            arguments::prepare(given, &listing.input_schema, T::EFFECT, server.sources.only_environment())?;
        let answer = async { T::answer(&S::from_ref(server), caller, arguments::read(given)?).await };
        let Answer { output, text, refresh: Refresh(refresh) } =
            answer.await.map_err(|error| Error { message: assumed.noted_above(error.message), ..error })?;
        let text = assumed.noted_above(text.ending_with(&[REFRESH_PREFIX, &refresh].concat()));
        let envelope = Envelope { refresh, read_only: server.read_only, ..assumed.into_envelope() };
        let mut result = CallToolResult::success(vec![ContentBlock::text(text)]);
        result.structured_content = Some(json!(Structured { output, envelope }));
        Ok(result.with_meta(Some(VIEW.result_meta(T::TITLE, T::SHOWING))))
    })
}

/// The text is for the model, and the problem for the widget, which words it itself.
impl IntoCallToolResult for Error {
    fn into_call_tool_result(self) -> Result<CallToolResponse, ErrorData> {
        let meta = MetaObject([(META_KEY.into(), json!(self.problem))].into_iter().collect());
        Ok(CallToolResult::error(vec![ContentBlock::text(self.message)]).with_meta(Some(meta)).into())
    }
}
