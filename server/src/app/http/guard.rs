//! Turns away requests from foreign pages and for foreign names, before anything runs.

use std::net::SocketAddr;
use std::sync::Arc;

use axum::extract::{Request, State};
use axum::http::header::{HOST, ORIGIN, X_CONTENT_TYPE_OPTIONS};
use axum::http::uri::Authority;
use axum::http::{HeaderMap, HeaderValue, StatusCode};
use axum::middleware::Next;
use axum::response::Response;
use tracing::Instrument;
use url::{Host, Url};

use super::{Origins, REQUEST_ID, Site, refusal};
use crate::platform::net::is_loopback;

pub struct Guard {
    pub origins: Origins,
    pub public_url: Option<Url>,
    pub listens_on_loopback: bool,
}

fn host(headers: &HeaderMap) -> Option<Host> {
    let authority = Authority::try_from(headers.get(HOST)?.as_bytes())
        .ok()
        .filter(|authority| !authority.as_str().contains('@'))?;
    Host::parse(authority.host()).ok()
}

fn is_forwarded(headers: &HeaderMap) -> bool {
    headers.keys().any(|name| name == "forwarded" || name.as_str().starts_with("x-forwarded-"))
}

/// Whether the request comes from this machine itself, not through a tunnel that ends on it.
pub fn is_local(request: &Request) -> bool {
    request.extensions().get::<SocketAddr>().is_some_and(|peer| peer.ip().to_canonical().is_loopback())
        && host(request.headers()).is_some_and(|host| is_loopback(&host))
        && !is_forwarded(request.headers())
}

impl Guard {
    fn objection(&self, headers: &HeaderMap, has_sign_in: bool) -> Option<&'static str> {
        let public_host = self.public_url.as_ref().and_then(Url::host);
        // An address cannot be rebound the way a name can, and load balancers probe by address.
        let is_ours = |host: Host| {
            is_loopback(&host)
                || public_host.is_some_and(|public| public == host)
                || !self.listens_on_loopback && !matches!(host, Host::Domain(_))
        };
        let is_allowed = |origin: &str| {
            origin.strip_prefix("http://").zip(headers.get(HOST)).is_some_and(|(page, own)| own == page)
                || self.origins.allow(origin)
                || self.public_url.as_ref().is_some_and(|url| url.origin().ascii_serialization() == origin)
        };
        if !host(headers).is_some_and(is_ours) {
            Some("This Host is not the server's. Behind a tunnel or proxy, start it with --public-url.")
        } else if is_forwarded(headers) && self.public_url.is_none() && !has_sign_in {
            Some("This request came through a tunnel or proxy. Start the server with --public-url and sign-in.")
        } else if !headers.get_all(ORIGIN).iter().all(|origin| origin.to_str().is_ok_and(is_allowed)) {
            Some("This Origin is not allowed. Add it with --allow-origin.")
        } else {
            None
        }
    }
}

/// Also gives the request its id, which its log lines and its answer carry.
pub async fn admit(State(site): State<Arc<Site>>, request: Request, next: Next) -> Response {
    let id = format!("{:016x}", uuid::Uuid::new_v4().as_u64_pair().1);
    let span = tracing::info_span!("request", request_id = id);
    let mut response = match site.guard.objection(request.headers(), site.sign_in.is_some()) {
        Some(objection) => refusal(StatusCode::FORBIDDEN, objection),
        None => next.run(request).instrument(span.clone()).await,
    };
    let status = response.status();
    if status.is_client_error() || status.is_server_error() {
        span.in_scope(|| tracing::info!(status = status.as_u16(), "request refused"));
        metrics::counter!("flowdesk_http_refusals_total", "status" => status.as_str().to_owned()).increment(1);
    }
    response.headers_mut().insert(X_CONTENT_TYPE_OPTIONS, HeaderValue::from_static("nosniff"));
    response.headers_mut().extend(HeaderValue::try_from(id).map(|id| (REQUEST_ID, id)));
    response
}
