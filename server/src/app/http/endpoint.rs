//! `/mcp`: one route for clients with sessions, clients without, and a bare `curl`.
//!
//! rmcp answers every POST statelessly, as JSON. Its own sessions would cost a task each and answer
//! as event streams, and Flowdesk sends nothing unasked.

use std::convert::Infallible;
use std::sync::Arc;
use std::time::Duration;

use axum::body::{Body, Bytes};
use axum::extract::{Request, State};
use axum::http::header::{ACCEPT, ALLOW, AUTHORIZATION, CONTENT_LENGTH};
use axum::http::{HeaderMap, HeaderValue, StatusCode};
use axum::response::sse::{Event, KeepAlive, Sse};
use axum::response::{IntoResponse, Response};
use futures_util::{FutureExt, StreamExt, stream};
use rmcp::transport::streamable_http_server::session::never::NeverSessionManager;
use rmcp::transport::{StreamableHttpServerConfig, StreamableHttpService};
use serde_json::Value;

use super::sessions::{Session, Sessions};
use super::{SESSION_ID, Site, refusal, rpc_error, widget_text};
use crate::app::mcp::{Flowdesk, ToolSet, Visitor, widget};
use crate::platform::identity::Caller;

const MAX_BODY_BYTES: usize = 1 << 20;
const PARSE_ERROR: i32 = -32700;
const BODY_TIMEOUT: Duration = Duration::from_secs(10);

pub struct Endpoint {
    site: Arc<Site>,
    service: StreamableHttpService<Flowdesk, NeverSessionManager>,
    sessions: Sessions,
}

impl Endpoint {
    pub fn new(site: Arc<Site>, tool_set: ToolSet) -> Self {
        // The guard checks Host and Origin, since rmcp's own check knows no wildcards.
        let config = StreamableHttpServerConfig::default()
            .disable_allowed_hosts()
            .with_legacy_session_mode(false)
            .with_json_response(true);
        let flowdesk = Flowdesk { tool_set, ..site.flowdesk.clone() };
        Self {
            site,
            service: StreamableHttpService::new(move || Ok(flowdesk.clone()), Arc::default(), config),
            sessions: Sessions::new(),
        }
    }

    async fn session(&self, headers: &HeaderMap, caller: &Caller) -> Result<Arc<Session>, Response> {
        let Some(id) = headers.get(SESSION_ID).filter(|_| !self.site.stateless) else {
            return Err((
                [(ALLOW, "POST")],
                refusal(StatusCode::METHOD_NOT_ALLOWED, "Without a session, /mcp takes only POST."),
            )
                .into_response());
        };
        let session = self.sessions.find(id.as_bytes(), caller).await;
        session.ok_or_else(|| refusal(StatusCode::NOT_FOUND, "The session has ended. Initialize a new one."))
    }
}

pub async fn post(State(endpoint): State<Arc<Endpoint>>, request: Request) -> Result<Response, Response> {
    let (mut parts, body) = request.into_parts();
    let caller = endpoint.site.caller(&parts.headers).await?;
    let body = read(&parts.headers, body).await?;
    let not_json =
        |error| rpc_error(StatusCode::BAD_REQUEST, PARSE_ERROR, &format!("The body is not usable JSON: {error}."));
    let (method, client) = method_and_client(&body).map_err(not_json)?;
    let mut forbids_webassembly = widget::forbids_webassembly(&client);
    let opens_session = method == "initialize" && !endpoint.site.stateless;
    if parts.headers.contains_key(SESSION_ID) && !opens_session && !endpoint.site.stateless {
        forbids_webassembly = endpoint.session(&parts.headers, &caller).await?.forbids_webassembly;
    }
    parts.headers.remove(AUTHORIZATION);
    parts.headers.insert(ACCEPT, HeaderValue::from_static("application/json, text/event-stream"));
    parts.extensions.insert(Visitor { caller: caller.clone(), span: tracing::Span::current() });

    let base_url = endpoint.site.base_url(&parts.headers);
    let mut response = endpoint.service.handle(Request::from_parts(parts, Body::from(body))).await.map(Body::new);
    if let Some(challenge) = endpoint.site.claims_challenge(&base_url, &caller).await {
        return Err(challenge);
    }
    if method == "resources/read" {
        response = widget_text::fill_in(response, forbids_webassembly).await;
    }
    if opens_session && response.status().is_success() {
        let id = endpoint.sessions.open(&caller, forbids_webassembly).await;
        response.headers_mut().extend(HeaderValue::try_from(id.to_string()).map(|id| (SESSION_ID, id)));
    }
    Ok(response)
}

pub async fn stream(State(endpoint): State<Arc<Endpoint>>, headers: HeaderMap) -> Result<Response, Response> {
    let session = endpoint.session(&headers, &endpoint.site.caller(&headers).await?).await?;
    let place = endpoint.site.capacity.streams.take().map_err(IntoResponse::into_response)?;
    let ended = endpoint.site.stop.child_token();
    session.attach(Some(&ended));
    let events = stream::iter([Ok::<_, Infallible>(Event::default().comment("open"))]).chain(stream::pending());
    let end = ended.cancelled_owned().map(|()| drop(place));
    Ok(Sse::new(events.take_until(end)).keep_alive(KeepAlive::default()).into_response())
}

pub async fn delete(State(endpoint): State<Arc<Endpoint>>, headers: HeaderMap) -> Result<StatusCode, Response> {
    let session = endpoint.session(&headers, &endpoint.site.caller(&headers).await?).await?;
    endpoint.sessions.close(&session).await;
    Ok(StatusCode::OK)
}

async fn read(headers: &HeaderMap, body: Body) -> Result<Bytes, Response> {
    let too_large = || refusal(StatusCode::PAYLOAD_TOO_LARGE, "A request body may be at most 1 MiB.");
    let announced = headers.get(CONTENT_LENGTH).and_then(|length| length.to_str().ok()?.parse::<usize>().ok());
    // A body that is only somewhat too large is read first: closing on a client that is still sending would lose our answer.
    if announced.is_some_and(|length| length > 8 * MAX_BODY_BYTES) {
        return Err(too_large());
    }
    let read = tokio::time::timeout(BODY_TIMEOUT, async {
        let (mut chunks, mut bytes, mut length) = (body.into_data_stream(), Vec::new(), 0);
        while let Some(Ok(chunk)) = chunks.next().await.filter(|_| length <= 8 * MAX_BODY_BYTES) {
            length += chunk.len();
            if length <= MAX_BODY_BYTES {
                bytes.extend_from_slice(&chunk);
            }
        }
        (length <= MAX_BODY_BYTES).then_some(bytes)
    });
    let bytes =
        read.await.map_err(|_| refusal(StatusCode::REQUEST_TIMEOUT, "The request body did not arrive within 10 s."))?;
    bytes.map(Bytes::from).ok_or_else(too_large)
}

/// A client names itself in `initialize` or, without a handshake, in each request.
fn method_and_client(body: &[u8]) -> serde_json::Result<(String, String)> {
    let request: Value = serde_json::from_slice(body)?;
    let params = &request["params"];
    let client = params.get("clientInfo").unwrap_or(&params["_meta"]["io.modelcontextprotocol/clientInfo"]);
    Ok([&request["method"], &client["name"]].map(|text| text.as_str().unwrap_or_default().into()).into())
}
