//! `/mcp` as an OAuth 2.1 protected resource.

use std::num::NonZeroU32;
use std::sync::Arc;
use std::time::Duration;

use axum::Json;
use axum::extract::State;
use axum::http::header::{AUTHORIZATION, HOST, RETRY_AFTER, WWW_AUTHENTICATE};
use axum::http::{HeaderMap, StatusCode};
use axum::response::{IntoResponse, Response};
use base64::{Engine, prelude::BASE64_STANDARD};
use governor::clock::Clock;
use governor::{DefaultDirectRateLimiter, Quota, RateLimiter};
use moka::future::Cache;
use serde_json::json;

use super::{Site, refusal};
use crate::platform::identity::{Caller, Rejection, Verifier};

pub const METADATA_PATH: &str = "/.well-known/oauth-protected-resource";

pub struct SignIn {
    verifier: Verifier,
    requests_a_minute: NonZeroU32,
    limiters: Cache<Arc<str>, Arc<DefaultDirectRateLimiter>>,
}

pub fn bearer_token(headers: &HeaderMap) -> Option<&str> {
    let (scheme, token) = headers.get(AUTHORIZATION)?.to_str().ok()?.split_once(' ')?;
    scheme.eq_ignore_ascii_case("bearer").then_some(token.trim())
}

impl SignIn {
    pub fn new(verifier: Verifier, requests_a_minute: NonZeroU32) -> Self {
        Self { verifier, requests_a_minute, limiters: Cache::builder().time_to_idle(Duration::from_secs(120)).build() }
    }

    async fn within_limit(&self, caller: Caller) -> Result<Caller, Response> {
        let new = async { Arc::new(RateLimiter::direct(Quota::per_minute(self.requests_a_minute))) };
        let limiter = self.limiters.get_with_by_ref(&caller.id, new).await;
        let Err(denied) = limiter.check() else { return Ok(caller) };
        let seconds = denied.wait_time_from(limiter.clock().now()).as_secs() + 1;
        let message = format!(
            "The rate limit is {} requests a minute for each user. Try again in {seconds} s.",
            self.requests_a_minute
        );
        Err(([(RETRY_AFTER, seconds)], refusal(StatusCode::TOO_MANY_REQUESTS, &message)).into_response())
    }

    /// What every `WWW-Authenticate` header begins with.
    fn challenge(&self, base_url: &str, error: Option<&str>, message: &str) -> String {
        let mut challenge = format!("Bearer resource_metadata=\"{base_url}{METADATA_PATH}/mcp\"");
        challenge.extend(self.verifier.scope.iter().map(|scope| format!(", scope=\"{scope}\"")));
        challenge.extend(error.map(|error| format!(", error=\"{error}\", error_description=\"{message}\"")));
        challenge
    }
}

impl Site {
    /// The guard has checked the Host.
    pub(super) fn base_url(&self, headers: &HeaderMap) -> String {
        let by_host =
            || format!("http://{}", headers.get(HOST).and_then(|host| host.to_str().ok()).unwrap_or_default());
        self.flowdesk.public_url.as_deref().map_or_else(by_host, Into::into)
    }

    pub(super) async fn caller(&self, headers: &HeaderMap) -> Result<Caller, Response> {
        let Some(sign_in) = &self.sign_in else { return Ok(Caller::local()) };
        let challenge = |status, error, message: &str| {
            let challenge = sign_in.challenge(&self.base_url(headers), error, message);
            ([(WWW_AUTHENTICATE, challenge)], refusal(status, message)).into_response()
        };
        let token = bearer_token(headers)
            .ok_or_else(|| challenge(StatusCode::UNAUTHORIZED, None, "Sign in to use Flowdesk"))?;
        match sign_in.verifier.verify(token).await {
            Ok(caller) => {
                let caller = sign_in.within_limit(caller).await?;
                self.flowdesk.orders.note_sign_in(&caller).await;
                Ok(caller)
            }
            Err(Rejection::Invalid(why)) => Err(challenge(StatusCode::UNAUTHORIZED, Some("invalid_token"), why)),
            // After a 401, Microsoft 365 would send the same token again for ever.
            Err(Rejection::MissingScope) => Err(challenge(
                StatusCode::FORBIDDEN,
                Some("insufficient_scope"),
                "The token lacks the scope that this server requires",
            )),
            Err(Rejection::IssuerUnavailable(error)) => {
                Err(refusal(StatusCode::SERVICE_UNAVAILABLE, &format!("The token cannot be checked now. {error}")))
            }
        }
    }

    /// The answer to a call for which Conditional Access wanted more than the caller's token proves. The client may
    /// repeat the call with a better token: no tool does anything twice for that.
    pub(super) async fn claims_challenge(&self, base_url: &str, caller: &Caller) -> Option<Response> {
        let (sign_in, claims) = self.sign_in.as_ref().zip(caller.claims_challenge())?;
        let message =
            "Conditional Access asks for more, such as multi-factor authentication. Sign out, and sign in again";
        let mut challenge = sign_in.challenge(base_url, Some("insufficient_claims"), message);
        let endpoints = &sign_in.verifier.issuer.metadata().await.ok()?.endpoints;
        challenge.extend(endpoints.authorization_endpoint.iter().map(|url| format!(", authorization_uri=\"{url}\"")));
        challenge.push_str(&format!(", claims=\"{}\"", BASE64_STANDARD.encode(claims)));
        Some(([(WWW_AUTHENTICATE, challenge)], refusal(StatusCode::UNAUTHORIZED, message)).into_response())
    }
}

/// RFC 9728.
pub async fn metadata(State(site): State<Arc<Site>>, headers: HeaderMap) -> Response {
    let Some(SignIn { verifier, .. }) = &site.sign_in else { return StatusCode::NOT_FOUND.into_response() };
    // Clients compare it letter by letter with what the issuer calls itself, which may differ by a final slash.
    let issuer = verifier.issuer.metadata().await.map_or(&verifier.issuer.url, |discovered| &discovered.issuer);
    let mut metadata = json!({
        "resource": format!("{}/mcp", site.base_url(&headers)),
        "resource_name": "Flowdesk",
        "authorization_servers": [issuer],
        "bearer_methods_supported": ["header"],
    });
    if let Some(scope) = &verifier.scope {
        metadata["scopes_supported"] = json!([scope]);
    }
    Json(metadata).into_response()
}
