//! What load balancers and monitoring ask.

use std::sync::Arc;
use std::time::{Duration, Instant};

use async_trait::async_trait;
use aws_lc_rs::constant_time::verify_slices_are_equal;
use axum::extract::State;
use axum::http::header::{CONTENT_TYPE, WWW_AUTHENTICATE};
use axum::http::{HeaderMap, StatusCode};
use axum::response::{IntoResponse, Response};
use metrics_exporter_prometheus::{PrometheusBuilder, PrometheusHandle};
use tokio::sync::Mutex;

use super::Site;
use super::sign_in::bearer_token;
use crate::platform::jobs::{Job, Jobs};
use crate::platform::store::Store;

const SECONDS_BUCKETS: [f64; 8] = [0.005, 0.025, 0.1, 0.5, 1.0, 2.5, 5.0, 10.0];

pub struct Metrics {
    handle: PrometheusHandle,
    token: Option<String>,
}

impl Metrics {
    /// Starts recording for the whole process. With a `token`, only its bearer may read.
    pub fn install(token: Option<String>, jobs: &Jobs) -> anyhow::Result<Self> {
        let handle = PrometheusBuilder::new().set_buckets(&SECONDS_BUCKETS)?.install_recorder()?;
        metrics::gauge!("flowdesk_build_info", "version" => env!("CARGO_PKG_VERSION")).set(1);
        jobs.repeat(Arc::new(handle.clone()));
        Ok(Self { handle, token })
    }
}

/// Samples pile up until they are folded into their buckets, even if nobody ever reads them.
#[async_trait]
impl Job for PrometheusHandle {
    const NAME: &'static str = "metrics";

    async fn round(&self) -> crate::support::error::Result<Duration> {
        self.run_upkeep();
        Ok(Duration::from_secs(5))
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

/// The latest probe of the database: when it began, and whether it passed.
#[derive(Default)]
pub struct Readiness(Mutex<Option<(Instant, bool)>>);

impl Readiness {
    /// Anybody may ask, so those who ask at the same time share one write.
    async fn check(&self, store: &Store) -> bool {
        let asked = Instant::now();
        let mut latest = self.0.lock().await;
        match *latest {
            Some((began, passed)) if began > asked => passed,
            _ => latest.insert((Instant::now(), store.probe().await.is_ok())).1,
        }
    }
}

pub async fn readiness(State((store, readiness)): State<(Store, Arc<Readiness>)>) -> (StatusCode, &'static str) {
    match tokio::time::timeout(Duration::from_secs(5), readiness.check(&store)).await {
        Ok(true) => (StatusCode::OK, "ok"),
        _ => (StatusCode::SERVICE_UNAVAILABLE, "the database is not available"),
    }
}
