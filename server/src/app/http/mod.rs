//! The HTTP server: who may ask, and which routes there are.

mod capacity;
mod endpoint;
mod guard;
mod listener;
mod operations;
mod origins;
mod pages;
mod sessions;
mod sign_in;
mod widget_text;

use std::sync::Arc;

use axum::http::header::{ACCEPT, AUTHORIZATION, CONTENT_TYPE, RETRY_AFTER, WWW_AUTHENTICATE};
use axum::http::{HeaderName, Method, StatusCode};
use axum::response::{IntoResponse, Response};
use axum::routing::get;
use axum::{Json, Router, middleware};
use tokio_util::sync::CancellationToken;
use tower_http::cors::{AllowOrigin, CorsLayer};

use self::endpoint::Endpoint;
use crate::app::mcp::{Flowdesk, ToolSet};
use crate::platform::store::Store;

pub use capacity::Capacity;
pub use guard::Guard;
pub use listener::serve;
pub use operations::Metrics;
pub use origins::{OriginPattern, Origins};
pub use sign_in::SignIn;

const SESSION_ID: HeaderName = HeaderName::from_static("mcp-session-id");
const PROTOCOL_VERSION: HeaderName = HeaderName::from_static("mcp-protocol-version");
const REQUEST_ID: HeaderName = HeaderName::from_static("x-request-id");

pub struct Site {
    pub flowdesk: Flowdesk,
    pub store: Store,
    pub guard: Guard,
    pub sign_in: Option<SignIn>,
    pub metrics: Metrics,
    pub capacity: Arc<Capacity>,
    pub stateless: bool,
    /// Ends the streams that would otherwise keep a shutdown waiting.
    pub stop: CancellationToken,
}

pub fn router(site: Site) -> Router {
    let site = Arc::new(site);
    let mut router = Router::new();
    for (path, tool_set) in [ToolSet::All, ToolSet::Runs, ToolSet::Orders].map(|set| (set.path(), set)) {
        let tool_set = if tool_set == ToolSet::All { site.flowdesk.tool_set } else { tool_set };
        // `--tools` is not got round by another address.
        if [ToolSet::All, tool_set].contains(&site.flowdesk.tool_set) {
            let endpoint = Arc::new(Endpoint::new(site.clone(), tool_set));
            let mcp = get(endpoint::stream).post(endpoint::post).delete(endpoint::delete).with_state(endpoint);
            // Some clients add the slash, and follow no redirect.
            router = router.route(path, mcp.clone()).route(&format!("{path}/"), mcp);
        }
    }
    router
        .route("/", get(pages::preview))
        .route("/preview.js", get(pages::preview_script))
        .route("/widgets/{file}", get(pages::widget))
        .route(sign_in::METADATA_PATH, get(sign_in::metadata))
        .route(&format!("{}/mcp", sign_in::METADATA_PATH), get(sign_in::metadata))
        .route_layer(middleware::from_fn(capacity::refuse_surplus))
        // A full server is not a dead one, and monitoring must see the difference.
        .route("/healthz", get(operations::readiness).with_state((site.store.clone(), Arc::default())))
        .route("/metrics", get(operations::metrics))
        .with_state(site.clone())
        .layer(cors())
        .layer(middleware::from_fn_with_state(site, guard::admit))
}

/// Reflects every origin that gets this far: the guard has refused the others.
fn cors() -> CorsLayer {
    let mcp_headers = ["last-event-id", "mcp-method", "mcp-name"].map(HeaderName::from_static);
    CorsLayer::new()
        .allow_origin(AllowOrigin::mirror_request())
        .allow_methods([Method::GET, Method::POST, Method::DELETE, Method::OPTIONS])
        .allow_headers(
            [&[CONTENT_TYPE, ACCEPT, AUTHORIZATION, SESSION_ID, PROTOCOL_VERSION][..], &mcp_headers].concat(),
        )
        .expose_headers([SESSION_ID, PROTOCOL_VERSION, WWW_AUTHENTICATE, RETRY_AFTER, REQUEST_ID])
        .max_age(std::time::Duration::from_secs(600))
}

/// Its code is the status, since MCP wants a server's own codes outside the range that JSON-RPC reserves.
fn refusal(status: StatusCode, message: &str) -> Response {
    rpc_error(status, status.as_u16().into(), message)
}

/// In JSON-RPC's shape, so that an MCP client shows the message. MCP allows it to have no id, but not a null one.
fn rpc_error(status: StatusCode, code: i32, message: &str) -> Response {
    let error = serde_json::json!({"jsonrpc": "2.0", "error": {"code": code, "message": message}});
    (status, Json(error)).into_response()
}
