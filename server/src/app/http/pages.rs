//! The preview host and the widget's page.

use std::sync::Arc;

use axum::extract::{Path, Request, State};
use axum::http::StatusCode;
use axum::http::header::{CONTENT_SECURITY_POLICY, CONTENT_TYPE, X_FRAME_OPTIONS};
use axum::response::{Html, IntoResponse, Response};

use super::{Site, guard};
use crate::app::mcp::widget::WIDGET_HTML;

/// The widget's frame inherits it, so the preview shows what a host that forbids WebAssembly would.
const PREVIEW_POLICY: &str = "default-src 'none'; script-src 'self' 'unsafe-inline'; style-src 'self' 'unsafe-inline'; \
img-src 'self' data:; connect-src 'self'; frame-ancestors 'none'";

pub async fn preview(State(site): State<Arc<Site>>, request: Request) -> Response {
    let headers = [(CONTENT_SECURITY_POLICY, PREVIEW_POLICY), (X_FRAME_OPTIONS, "DENY")];
    for_this_machine(&site, &request, (headers, Html(include_str!("../../../assets/preview.html"))))
}

pub async fn preview_script(State(site): State<Arc<Site>>, request: Request) -> Response {
    for_this_machine(
        &site,
        &request,
        ([(CONTENT_TYPE, "text/javascript; charset=utf-8")], include_str!("../../../assets/preview.js")),
    )
}

fn for_this_machine(site: &Site, request: &Request, page: impl IntoResponse) -> Response {
    match guard::is_local(request) && site.sign_in.is_none() {
        true => page.into_response(),
        false => {
            (StatusCode::NOT_FOUND, "The preview is served only on loopback, and without sign-in.").into_response()
        }
    }
}

pub async fn widget(Path(file): Path<String>) -> Result<Html<&'static str>, StatusCode> {
    matches!(&*file, "flowdesk.html" | "mcp-app.html").then_some(Html(WIDGET_HTML)).ok_or(StatusCode::NOT_FOUND)
}
