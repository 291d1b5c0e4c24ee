//! What load balancers and monitoring ask.

use std::sync::Arc;
use std::time::Duration;

use aws_lc_rs::constant_time::verify_slices_are_equal;
use axum::extract::State;
use axum::http::header::{CONTENT_TYPE, WWW_AUTHENTICATE};
use axum::http::{HeaderMap, StatusCode};
use axum::response::{IntoResponse, Response};
use metrics_exporter_prometheus::{PrometheusBuilder, PrometheusHandle};

use super::Site;
use super::sign_in::bearer_token;

const SECONDS_BUCKETS: [f64; 8] = [0.005, 0.025, 0.1, 0.5, 1.0, 2.5, 5.0, 10.0];

pub struct Metrics {
    handle: PrometheusHandle,
    token: Option<String>,
}

impl Metrics {
    /// Starts recording for the whole process. With a `token`, only its bearer may read.
    pub fn install(token: Option<String>) -> anyhow::Result<Self> {
        let handle = PrometheusBuilder::new().set_buckets(&SECONDS_BUCKETS)?.install_recorder()?;
        metrics::gauge!("flowdesk_build_info", "version" => env!("CARGO_PKG_VERSION")).set(1);
        let upkeep = handle.clone();
        // Samples pile up until they are folded into their buckets, even if nobody ever reads them.
        tokio::spawn(async move {
            loop {
                tokio::time::sleep(Duration::from_secs(5)).await;
                upkeep.run_upkeep();
            }
        });
        Ok(Self { handle, token })
    }
}

pub async fn metrics(State(site): State<Arc<Site>>, headers: HeaderMap) -> Response {
    let is_allowed = match &site.metrics.token {
        Some(token) => bearer_token(&headers)
            .is_some_and(|given| verify_slices_are_equal(given.as_bytes(), token.as_bytes()).is_ok()),
        None => site.sign_in.is_none(),
    };
    match is_allowed {
        true => ([(CONTENT_TYPE, "text/plain; version=0.0.4")], site.metrics.handle.render()).into_response(),
        false => {
            (StatusCode::UNAUTHORIZED, [(WWW_AUTHENTICATE, "Bearer")], "Send FLOWDESK_METRICS_TOKEN as a bearer token.")
                .into_response()
        }
    }
}

pub async fn readiness(State(site): State<Arc<Site>>) -> (StatusCode, &'static str) {
    match tokio::time::timeout(Duration::from_secs(5), site.store.ping()).await {
        Ok(Ok(())) => (StatusCode::OK, "ok"),
        _ => (StatusCode::SERVICE_UNAVAILABLE, "the database is not available"),
    }
}
