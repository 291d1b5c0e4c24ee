use rmcp::model::{
    CallToolRequestParams, CallToolResponse, CallToolResult, ContentBlock, ListToolsResult, PaginatedRequestParams,
    ReadResourceRequestParams, ReadResourceResponse, ReadResourceResult, ResourceContents, ServerCapabilities,
    ServerConfig,
};
use rmcp::service::RequestContext;
use rmcp::{ErrorData, RoleServer, ServerHandler, ServiceExt};
use serde_json::json;

const VIEW: &str = "ui://dice/view.html";

type Context = RequestContext<RoleServer>;

struct Dice {
    page: String,
}

impl ServerHandler for Dice {
    fn get_info(&self) -> ServerConfig {
        ServerConfig::new(ServerCapabilities::builder().enable_tools().enable_resources().build())
    }

    async fn list_tools(&self, _: Option<PaginatedRequestParams>, _: Context) -> Result<ListToolsResult, ErrorData> {
        let roll = json!({
            "name": "roll",
            "description": "Rolls a die.",
            "inputSchema": {"type": "object"},
            "_meta": {"ui": {"resourceUri": VIEW}},
        });
        Ok(ListToolsResult::with_all_items(vec![serde_json::from_value(roll).expect("it is a tool")]))
    }

    async fn call_tool(&self, _: CallToolRequestParams, _: Context) -> Result<CallToolResponse, ErrorData> {
        Ok(CallToolResult::success(vec![ContentBlock::text(fastrand::u8(1..=6).to_string())]).into())
    }

    async fn read_resource(
        &self,
        request: ReadResourceRequestParams,
        _: Context,
    ) -> Result<ReadResourceResponse, ErrorData> {
        let contents = match &*request.uri {
            VIEW => ResourceContents::text(&self.page, VIEW).with_mime_type("text/html;profile=mcp-app"),
            "dice://rules" => ResourceContents::text("The highest roll wins.", request.uri),
            _ => return Err(ErrorData::resource_not_found(request.uri, None)),
        };
        Ok(ReadResourceResult::new(vec![contents]).into())
    }
}

#[tokio::main(flavor = "current_thread")]
async fn main() -> anyhow::Result<()> {
    let page = std::fs::read_to_string(concat!(env!("CARGO_MANIFEST_DIR"), "/dist/index.html"));
    let page = anyhow::Context::context(page, "run `trunk build` first")?;
    Dice { page }.serve(rmcp::transport::stdio()).await?.waiting().await?;
    Ok(())
}
