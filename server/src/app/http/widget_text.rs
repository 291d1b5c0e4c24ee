//! Puts the widget into the answer to `resources/read`. rmcp would copy and escape its megabytes for each reader.

use std::convert::Infallible;
use std::sync::LazyLock;

use axum::body::{Body, Bytes, to_bytes};
use axum::http::header::CONTENT_LENGTH;
use axum::response::Response;
use futures_util::stream;

use crate::app::mcp::widget::{WIDGET_HTML, WIDGET_STAND_IN, around_module};

static AS_JSON: LazyLock<String> = LazyLock::new(|| serde_json::to_string(WIDGET_HTML).expect("any text is JSON"));
static WITHOUT_MODULE: LazyLock<[&str; 2]> = LazyLock::new(|| around_module(&AS_JSON));

/// An answer without the stand-in, such as an error, stays as it is.
pub async fn fill_in(response: Response, forbids_webassembly: bool) -> Response {
    let (mut head, body) = response.into_parts();
    let answer = to_bytes(body, usize::MAX).await.expect("rmcp's bodies cannot fail");
    let stand_in = format!("\"{}\"", *WIDGET_STAND_IN);
    let Some(at) = str::from_utf8(&answer).ok().and_then(|answer| answer.find(&stand_in)) else {
        return Response::from_parts(head, answer.into());
    };
    let [start, end] = if forbids_webassembly { *WITHOUT_MODULE } else { [AS_JSON.as_str(), ""] };
    let parts = [answer.slice(..at), start.into(), end.into(), answer.slice(at + stand_in.len()..)];
    head.headers.insert(CONTENT_LENGTH, parts.iter().map(Bytes::len).sum::<usize>().into());
    Response::from_parts(head, Body::from_stream(stream::iter(parts.map(Ok::<_, Infallible>))))
}
