//! Requests to the service: reads are repeated, writes never.

use serde_json::Value;
use std::pin::pin;
use std::sync::Arc;
use std::sync::atomic::{AtomicI64, Ordering};
use std::time::Duration;

use backon::BackoffBuilder;
use flowdesk_shared::problem::Code;
use jiff::fmt::rfc2822::DateTimeParser;
use moka::future::Cache;
use reqwest::header::DATE;
use reqwest::header::{CONTENT_LENGTH, CONTENT_TYPE, HeaderMap};
use reqwest::{RequestBuilder, StatusCode};
use serde::de::DeserializeOwned;
use tokio::sync::Semaphore;
use tokio::time::{Instant, sleep, timeout};
use url::Url;

use super::Service;
use super::body::Body;
use super::starts::named_run;
use crate::automation::sources::{Access, IN_FLIGHT, Output, TriggerRequest};
use crate::platform::identity::Credential;
use crate::platform::net;
use crate::support::error::{Error, Kind, Result};
use crate::support::retry::doubling;
use crate::support::time::now_ms;

const MAX_ANSWER_BYTES: usize = 16 << 20;
const MAX_WRITE_ANSWER_BYTES: usize = 2 << 20;
/// Shorter than a claim in the ledger.
const WRITE_TIMEOUT: Duration = Duration::from_secs(6);
/// A flow with a Response step has two minutes for its answer, which alone names the new run.
const RESPONSE_TIMEOUT: Duration = Duration::from_secs(130);
/// A read that takes longer gives up its place, so that flows that hang do not hold up the others.
const OVERDUE: Duration = Duration::from_secs(2);
/// A longer pause is reported, not sat out.
const MAX_WAIT: Duration = Duration::from_secs(20);
pub const DEFAULT_PAUSE: Duration = Duration::from_secs(10);
const MAX_PAUSE: Duration = Duration::from_secs(3600);
/// Less is the time that an answer takes.
const LEAST_CLOCK_LAG_MS: i64 = 20_000;
/// A pause holds for one path's reads, or for all writes.
const WRITES: &str = "";

pub struct Client {
    service: Service,
    credential: Credential,
    /// Each user's places for reads.
    places: Cache<Arc<str>, Arc<Semaphore>>,
    /// Until when the service has asked a user to wait.
    pauses: Cache<(Arc<str>, String), Instant>,
    clock_lag_ms: AtomicI64,
}

struct Answer {
    headers: HeaderMap,
    body: Body,
}

impl Client {
    pub fn new(service: Service, credential: Credential) -> Self {
        Self {
            service,
            credential,
            clock_lag_ms: AtomicI64::default(),
            places: Cache::builder().time_to_idle(MAX_PAUSE).build(),
            pauses: Cache::builder().max_capacity(10_000).time_to_live(MAX_PAUSE).build(),
        }
    }

    pub async fn get<T: DeserializeOwned>(&self, access: &Access, url: Url) -> Result<T> {
        self.json(access, net::CLIENT.get(url.clone()), &url).await
    }

    /// With the header `Prefer`.
    pub async fn get_preferring<T: DeserializeOwned>(&self, access: &Access, url: Url, preference: &str) -> Result<T> {
        self.json(access, net::CLIENT.get(url.clone()).header("prefer", preference), &url).await
    }

    /// A POST that only reads.
    pub async fn ask<T: DeserializeOwned>(&self, access: &Access, url: Url) -> Result<T> {
        self.json(access, net::CLIENT.post(url.clone()).header(CONTENT_LENGTH, 0), &url).await
    }

    async fn json<T: DeserializeOwned>(&self, access: &Access, request: RequestBuilder, url: &Url) -> Result<T> {
        let request = request.bearer_auth(self.credential.token(&access.caller).await?);
        let answer = match self.read(access, url.path(), request, MAX_ANSWER_BYTES).await {
            Ok(answer) => answer,
            Err(error) => return Err(self.with_remedy(access, error).await),
        };
        self.note_clock(&answer.headers);
        serde_json::from_str(&answer.body.text()).map_err(|_| {
            let name = self.service.name;
            Kind::Unclear.because(match answer.body.is_cut {
                false => format!("The answer of {name} was not the JSON that was expected. A proxy or a sign-in page may be in the way."),
                true => format!("The answer of {name} is larger than 16 MiB."),
            })
        })
    }

    /// Reads a signed link, which must get no token.
    pub async fn content(&self, access: &Access, url: Url, max_bytes: usize) -> Result<Output> {
        // Even the keys of a run's data are not for a report.
        let access = &Access { shapes: None, ..access.clone() };
        let answer = self.read(access, url.path(), net::CLIENT.get(url.clone()), max_bytes).await;
        let answer = answer.map_err(|error| match error.kind {
            Kind::Credential | Kind::Refused | Kind::NotFound => {
                Kind::NotFound.because("The link to the run's data has expired or was refused.")
            }
            _ => error,
        })?;
        Ok(Output { text: answer.body.text().into_owned(), is_whole: !answer.body.is_cut })
    }

    pub fn clock_lag_ms(&self) -> i64 {
        self.clock_lag_ms.load(Ordering::Relaxed)
    }

    fn note_clock(&self, headers: &HeaderMap) {
        let date = headers.get(DATE).and_then(|date| DateTimeParser::new().parse_timestamp(date.as_bytes()).ok());
        if let Some(lag) = date.map(|date| now_ms() - date.as_millisecond()) {
            self.clock_lag_ms.store(if lag > LEAST_CLOCK_LAG_MS { lag } else { 0 }, Ordering::Relaxed);
        }
    }

    pub async fn account(&self, access: &Access) -> Result<String> {
        self.credential.account(&access.caller).await
    }

    pub async fn ready_to_write(&self, access: &Access) -> Result<()> {
        self.credential.token(&access.caller).await?;
        self.check_pause(access, WRITES).await
    }

    pub async fn post(&self, access: &Access, url: Url, body: Option<&Value>) -> Result<HeaderMap> {
        let token = self.credential.token(&access.caller).await?;
        let request = net::CLIENT.post(url).bearer_auth(token).timeout(WRITE_TIMEOUT);
        let request = if let Some(body) = body { request.json(body) } else { request.header(CONTENT_LENGTH, 0) };
        match self.send(access, WRITES, request, MAX_WRITE_ANSWER_BYTES).await {
            Ok(answer) if answer.body.text().trim_start().starts_with('<') => Err(Kind::Unclear
                .because(format!("A web page came back in place of the answer of {}.", self.service.name))
                .coded(Code::OutcomeUnclear)),
            Ok(answer) => Ok(answer.headers),
            Err(error) if error.kind == Kind::Unclear => Err(error.coded(Code::OutcomeUnclear)),
            Err(error) => Err(self.with_remedy(access, error).await),
        }
    }

    /// The signed address gets no token. The flow itself answers, so its words are not passed on, and a run's id says
    /// more than the status does.
    pub async fn call_trigger(&self, url: Url, call: &TriggerRequest) -> Result<HeaderMap> {
        let request = net::CLIENT.request(call.method.clone(), url).query(&call.query).timeout(RESPONSE_TIMEOUT);
        let request = call.headers.iter().fold(request, |request, (name, value)| request.header(name, value));
        let request = match call.body.clone() {
            Some(body) => request.header(CONTENT_TYPE, "application/json").body(body),
            None => request.header(CONTENT_LENGTH, 0),
        };
        let response = request.send().await.map_err(|error| self.lost(error))?;
        let (status, headers) = (response.status(), response.headers().clone());
        let said = format!("The flow's trigger answered with HTTP {}.", status.as_u16());
        match status {
            _ if named_run(&headers).is_some() || status == StatusCode::ACCEPTED => Ok(headers),
            StatusCode::TOO_MANY_REQUESTS => {
                Err(self.service.throttled(net::retry_after(&headers).unwrap_or(DEFAULT_PAUSE).min(MAX_PAUSE)))
            }
            _ if status.is_client_error() && status != StatusCode::REQUEST_TIMEOUT => {
                let refusal = Kind::Refused.because(said).and("It has started no run.");
                Err(refusal.coded(Code::ServiceRefused).about(format!("HTTP {}", status.as_u16())))
            }
            _ => Err(Kind::Unclear.because(said).and("It has named no run.").coded(Code::OutcomeUnclear)),
        }
    }

    async fn read(&self, access: &Access, path: &str, request: RequestBuilder, max_bytes: usize) -> Result<Answer> {
        let users_places =
            self.places.get_with(access.caller.id.clone(), async { Arc::new(Semaphore::new(IN_FLIGHT)) }).await;
        let (mut retries, mut pauses) = (doubling(Duration::from_millis(150), MAX_WAIT).with_max_times(2).build(), 0);
        loop {
            let request = request
                .try_clone()
                .ok_or_else(|| Kind::Credential.because("The token has characters that no token has."))?;
            let own_place = access.places.acquire().await;
            if let Some(pace) = &access.pace {
                pace.wait(&users_places, access.is_urgent).await?;
            }
            let place = (own_place, users_places.acquire().await);
            let began = Instant::now();
            let mut sending = pin!(self.send(access, path, request, max_bytes));
            let prompt = timeout(OVERDUE, &mut sending).await;
            drop(place);
            let answer = match prompt {
                Ok(answer) => answer,
                Err(_) => sending.await,
            };
            let answer = answer.map_err(may_be_repeated);
            // The reader comes back later in place of trying again.
            if let Some(pace) = &access.pace {
                if let Err(Error { kind: Kind::Throttled(wait), .. }) = answer {
                    pace.pause(wait).await?;
                }
                return answer;
            }
            let wait = match answer.as_ref().map_err(|error| error.kind) {
                Err(Kind::Throttled(wait)) if wait <= MAX_WAIT && pauses < 5 => {
                    pauses += 1;
                    wait
                }
                // Repeating a request that hung would only hang again.
                Err(Kind::Unclear | Kind::Unreachable) if began.elapsed() < Duration::from_secs(3) => {
                    let Some(wait) = retries.next() else { return answer };
                    wait
                }
                _ => return answer,
            };
            sleep(wait).await;
        }
    }

    async fn send(
        &self,
        access: &Access,
        pause_key: &str,
        request: RequestBuilder,
        max_bytes: usize,
    ) -> Result<Answer> {
        self.check_pause(access, pause_key).await?;
        let response = request.send().await.map_err(|error| self.lost(error))?;
        let path = response.url().path().to_owned();
        let (status, headers) = (response.status(), response.headers().clone());
        metrics::counter!("flowdesk_upstream_requests_total", "status" => status.as_str().to_owned()).increment(1);
        let is_throttled = status == StatusCode::TOO_MANY_REQUESTS;
        if let Some(pause) = net::retry_after(&headers)
            .map(|pause| pause.min(MAX_PAUSE))
            .filter(|_| !status.is_success())
            .or(is_throttled.then_some(DEFAULT_PAUSE))
        {
            self.pauses.insert((access.caller.id.clone(), pause_key.into()), Instant::now() + pause).await;
            if is_throttled {
                return Err(self.service.throttled(pause));
            }
        }
        let body = Body::read(response, max_bytes).await.map_err(|error| self.lost(error))?;
        if let Some(shapes) = &access.shapes {
            shapes.note(&path, status.as_u16(), &body.text());
        }
        if !status.is_success() {
            return Err(self.service.explain(status, &path, &body.text()));
        }
        Ok(Answer { headers, body })
    }

    async fn check_pause(&self, access: &Access, key: &str) -> Result<()> {
        match self.pauses.get(&(access.caller.id.clone(), key.into())).await {
            Some(until) if until > Instant::now() => Err(self.service.throttled(until - Instant::now())),
            _ => Ok(()),
        }
    }

    fn lost(&self, error: reqwest::Error) -> Error {
        let name = self.service.name;
        if error.is_connect() || error.is_builder() {
            Kind::Unreachable.because(format!("{name} cannot be reached: {}. Check the network.", net::describe(error)))
        } else {
            Kind::Unclear.because(format!("{name} gave no answer: {}.", net::describe(error)))
        }
    }

    async fn with_remedy(&self, access: &Access, error: Error) -> Error {
        match error.kind {
            Kind::Credential => error.and(self.credential.refused(&access.caller).await),
            _ => error,
        }
    }
}

/// Only for a read: a write with an unclear answer may have had its effect.
fn may_be_repeated(error: Error) -> Error {
    if error.kind == Kind::Unclear { error.and("Try again later.") } else { error }
}
