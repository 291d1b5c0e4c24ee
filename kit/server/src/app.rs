//! A whole server: typed tools and one view.

use std::collections::BTreeMap;
use std::error::Error;
use std::pin::Pin;
use std::sync::Arc;

use mcp_app_tool::Tool;
use rmcp::model::{
    self, CallToolRequestParams, CallToolResponse, CallToolResult, ContentBlock, Implementation, ListResourcesResult,
    ListToolsResult, PaginatedRequestParams, ReadResourceRequestParams, ReadResourceResponse, ServerConfig,
};
use rmcp::service::RequestContext;
use rmcp::{ErrorData, RoleServer, ServerHandler, ServiceExt};
use schemars::JsonSchema;
use serde_json::Value;

use crate::{Showing, View};

type Answer = Pin<Box<dyn Future<Output = CallToolResult> + Send>>;
type Handler = Arc<dyn Fn(Value) -> Answer + Send + Sync>;
type Request = RequestContext<RoleServer>;

/// An rmcp [`ServerHandler`], so it runs on any of rmcp's transports.
#[derive(Clone)]
pub struct App {
    info: Implementation,
    view: View,
    html: Arc<str>,
    tools: BTreeMap<&'static str, (model::Tool, Handler)>,
}

impl App {
    /// `html` is the view, as one self-contained page.
    pub fn new(name: &str, version: &str, html: impl Into<Arc<str>>) -> Self {
        let html = html.into();
        Self { info: Implementation::new(name, version), view: View::new(name, &html), html, tools: BTreeMap::new() }
    }

    /// Adds a tool whose answer opens the view. The model and the view get an `Err` as the tool's own error.
    pub fn tool<T, F>(mut self, _: T, description: &str, answer: impl Fn(T::Args) -> F + Send + Sync + 'static) -> Self
    where
        T: Tool<Args: JsonSchema, Output: JsonSchema>,
        F: Future<Output = Result<T::Output, String>> + Send + 'static,
    {
        let meta = self.view.result_meta(T::NAME, Showing::View);
        let handler = move |arguments: Value| -> Answer {
            let (output, meta) = (serde_json::from_value(arguments).map(&answer), meta.clone());
            Box::pin(async move {
                let structured = async {
                    let output = output.map_err(|error| format!("The arguments are not valid: {error}."))?.await?;
                    serde_json::to_value(output).map_err(|error| error.to_string())
                };
                match structured.await {
                    // This puts the JSON in the text too, since some hosts drop `structuredContent`.
                    Ok(structured) => CallToolResult::structured(structured).with_meta(Some(meta)),
                    Err(message) => CallToolResult::error(vec![ContentBlock::text(message)]),
                }
            })
        };
        let listing = self.view.listing::<T, T::Output>(T::NAME, description, Showing::View);
        self.tools.insert(T::NAME, (listing, Arc::new(handler)));
        self
    }

    /// Serves standard input and output until the host leaves.
    ///
    /// # Errors
    ///
    /// If the host does not speak MCP.
    pub async fn serve_stdio(self) -> Result<(), Box<dyn Error>> {
        self.serve(rmcp::transport::stdio()).await?.waiting().await?;
        Ok(())
    }
}

impl ServerHandler for App {
    fn get_info(&self) -> ServerConfig {
        ServerConfig::new(View::capabilities()).with_server_info(self.info.clone())
    }

    async fn list_tools(&self, _: Option<PaginatedRequestParams>, _: Request) -> Result<ListToolsResult, ErrorData> {
        Ok(ListToolsResult::with_all_items(self.tools.values().map(|(listing, _)| listing.clone()).collect()))
    }

    async fn call_tool(&self, call: CallToolRequestParams, _: Request) -> Result<CallToolResponse, ErrorData> {
        let unknown = || ErrorData::invalid_params(format!("There is no tool {:?}.", call.name), None);
        let (_, handler) = self.tools.get(&*call.name).ok_or_else(unknown)?;
        Ok(handler(call.arguments.unwrap_or_default().into()).await.into())
    }

    async fn list_resources(
        &self,
        _: Option<PaginatedRequestParams>,
        _: Request,
    ) -> Result<ListResourcesResult, ErrorData> {
        Ok(ListResourcesResult::with_all_items(self.view.resources(None)))
    }

    async fn read_resource(
        &self,
        read: ReadResourceRequestParams,
        _: Request,
    ) -> Result<ReadResourceResponse, ErrorData> {
        let page = self.view.read(&read.uri, &self.html, None);
        page.map(Into::into).ok_or_else(|| ErrorData::resource_not_found(read.uri, None))
    }
}
