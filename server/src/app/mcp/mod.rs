//! Flowdesk as an MCP server: tools and resources, on any transport.

mod arguments;
pub mod route;
mod tool_set;
pub mod widget;

use std::sync::Arc;
use std::time::Instant;

use axum::extract::FromRef;
use axum::http::request::Parts;
use flowdesk_shared::answer::ID_META_KEY;
use flowdesk_shared::problem::Code;
use mcp_app_server::View;
use rmcp::handler::server::tool::{IntoCallToolResult, ToolCallContext, ToolRoute, ToolRouter};
use rmcp::model::{
    CallToolRequestParams, CallToolResponse, Implementation, ListResourcesResult, ListToolsResult,
    PaginatedRequestParams, ReadResourceRequestParams, ReadResourceResponse, ServerConfig, Tool,
};
use rmcp::service::RequestContext;
use rmcp::{ErrorData, RoleServer, ServerHandler};
use tracing::Instrument;
use uuid::Uuid;

use crate::automation::Router;
use crate::automation::recovery::plans::Plans;
use crate::orders::Orders;
use crate::platform::identity::Caller;
use crate::support::error::Kind;
use crate::support::text::quoted;

pub use self::tool_set::ToolSet;

#[derive(Clone)]
pub struct Flowdesk {
    pub sources: Router,
    pub plans: Arc<Plans>,
    pub orders: Arc<Orders>,
    pub tool_set: ToolSet,
    pub read_only: bool,
    pub public_url: Option<Arc<str>>,
}

impl FromRef<Flowdesk> for Router {
    fn from_ref(server: &Flowdesk) -> Self {
        server.sources.clone()
    }
}

impl FromRef<Flowdesk> for Arc<Plans> {
    fn from_ref(server: &Flowdesk) -> Self {
        server.plans.clone()
    }
}

impl FromRef<Flowdesk> for Arc<Orders> {
    fn from_ref(server: &Flowdesk) -> Self {
        server.orders.clone()
    }
}

/// What the HTTP layer has established about a request.
#[derive(Clone)]
pub struct Visitor {
    pub caller: Caller,
    pub span: tracing::Span,
}

impl Flowdesk {
    fn tools(&self) -> &'static ToolRouter<Self> {
        route::tools(self.tool_set, self.read_only)
    }

    /// The router alone would call a tool that is switched off unknown.
    async fn call(&self, call: ToolCallContext<'_, Self>) -> Result<CallToolResponse, ErrorData> {
        if self.tools().is_disabled(call.name()) {
            let message = format!("{} is not available: this server is read-only.", call.name());
            return Kind::Refused.because(message).coded(Code::ReadOnly).into_call_tool_result();
        }
        self.tools().call(call).await
    }
}

impl ServerHandler for Flowdesk {
    fn get_info(&self) -> ServerConfig {
        ServerConfig::new(View::capabilities())
            .with_server_info(Implementation::new("flowdesk", env!("CARGO_PKG_VERSION")).with_title("Flowdesk"))
            .with_instructions(self.tool_set.instructions())
    }

    fn get_tool(&self, name: &str) -> Option<Tool> {
        self.tools().get(name).cloned()
    }

    async fn list_tools(
        &self,
        _: Option<PaginatedRequestParams>,
        _: RequestContext<RoleServer>,
    ) -> Result<ListToolsResult, ErrorData> {
        Ok(ListToolsResult::with_all_items(self.tools().list_all()))
    }

    async fn call_tool(
        &self,
        request: CallToolRequestParams,
        mut context: RequestContext<RoleServer>,
    ) -> Result<CallToolResponse, ErrorData> {
        let Some(tool) = self.tools().map.get(&request.name).map(ToolRoute::name) else {
            return Err(ErrorData::invalid_params(format!("There is no tool {}.", quoted(&request.name)), None));
        };
        let Visitor { caller, span } = match context.extensions.get_mut::<Parts>() {
            Some(http) => {
                http.extensions.remove().ok_or_else(|| ErrorData::internal_error("The caller is unknown.", None))?
            }
            None => Visitor { caller: Caller::local(), span: tracing::Span::none() },
        };
        context.extensions.insert(caller);
        let began = Instant::now();
        let mut response = self.call(ToolCallContext::new(self, request, context)).instrument(span.clone()).await;
        if let Ok(CallToolResponse::Complete(result)) = &mut response {
            result.meta.get_or_insert_default().0.insert(ID_META_KEY.into(), Uuid::new_v4().to_string().into());
        }
        let is_ok = matches!(&response, Ok(CallToolResponse::Complete(result)) if result.is_error != Some(true));
        let (outcome, took) = (if is_ok { "ok" } else { "error" }, began.elapsed());
        span.in_scope(|| tracing::info!(tool, outcome, ms = took.as_millis() as u64, "tool call"));
        metrics::histogram!("flowdesk_tool_call_seconds", "tool" => tool, "outcome" => outcome).record(took);
        response
    }

    async fn list_resources(
        &self,
        _: Option<PaginatedRequestParams>,
        _: RequestContext<RoleServer>,
    ) -> Result<ListResourcesResult, ErrorData> {
        Ok(ListResourcesResult::with_all_items(widget::VIEW.resources(self.public_url.as_deref())))
    }

    async fn read_resource(
        &self,
        request: ReadResourceRequestParams,
        context: RequestContext<RoleServer>,
    ) -> Result<ReadResourceResponse, ErrorData> {
        let is_http = context.extensions.get::<Parts>().is_some();
        let html = match context.client_info() {
            _ if is_http => widget::WIDGET_STAND_IN.clone(),
            Some(client) if widget::forbids_webassembly(&client.name) => {
                widget::around_module(widget::WIDGET_HTML).concat()
            }
            _ => widget::WIDGET_HTML.into(),
        };
        let read = widget::VIEW.read(&request.uri, &html, self.public_url.as_deref());
        read.map(Into::into).ok_or_else(|| {
            ErrorData::resource_not_found(format!("There is no resource {}.", quoted(&request.uri)), None)
        })
    }
}
