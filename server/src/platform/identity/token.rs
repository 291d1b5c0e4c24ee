//! An access token, and when it is renewed.

use std::time::{Duration, Instant};

use serde_json::Value;
use tokio::sync::Mutex;

use crate::support::error::{Error, Result};

/// A token is replaced this long before it expires.
const RENEWAL_MARGIN: Duration = Duration::from_secs(120);
/// Between tries to replace a token that is still valid.
const RENEWAL_PAUSE: Duration = Duration::from_secs(30);

pub(super) struct Token {
    pub access: String,
    pub refresh: Option<String>,
    renew_at: Instant,
    expires_at: Instant,
}

impl Token {
    pub fn new(access: String, refresh: Option<String>, lifetime: Duration) -> Self {
        let (now, lifetime) = (Instant::now(), lifetime.min(Duration::from_secs(86_400)));
        Self { access, refresh, renew_at: now + lifetime.saturating_sub(RENEWAL_MARGIN), expires_at: now + lifetime }
    }

    /// `end` is in Unix seconds.
    pub fn until(access: String, end: &Value) -> Self {
        let now = jiff::Timestamp::now().as_second().unsigned_abs();
        Self::new(access, None, Duration::from_secs(seconds(end).map_or(300, |end| end.saturating_sub(now))))
    }
}

/// Some endpoints give them as a string.
pub(super) fn seconds(value: &Value) -> Option<u64> {
    value.as_u64().or_else(|| value.as_str()?.parse().ok())
}

/// One account's token for one service. Only one caller at a time renews it.
#[derive(Default)]
pub(super) struct TokenSlot(Mutex<State>);

#[derive(Default)]
struct State {
    token: Option<Token>,
    /// When a renewal last met an outage. Those who waited for it share its error, so that their waits do not add up.
    outage: Option<(Instant, Error)>,
}

impl TokenSlot {
    /// `renew` gets the refresh token, if there is one. If it fails, a token that is still valid stays in use.
    pub async fn access<F>(&self, renew: impl FnOnce(Option<String>) -> F) -> Result<String>
    where
        F: Future<Output = Result<Token>>,
    {
        let asked = Instant::now();
        let mut state = self.0.lock().await;
        if let Some(token) = state.token.as_ref().filter(|token| Instant::now() < token.renew_at) {
            return Ok(token.access.clone());
        }
        if let Some((_, error)) = state.outage.as_ref().filter(|(at, _)| *at > asked) {
            return Err(error.clone());
        }
        let refresh = state.token.as_ref().and_then(|token| token.refresh.clone());
        let error = match renew(refresh.clone()).await {
            Ok(token) => {
                return Ok(state.token.insert(Token { refresh: token.refresh.or(refresh), ..token }).access.clone());
            }
            Err(error) => error,
        };
        let now = Instant::now();
        if let Some(token) = state.token.as_mut().filter(|token| now < token.expires_at) {
            tracing::warn!("a token was not renewed, and stays in use until it expires: {error}");
            token.renew_at = token.expires_at.min(now + RENEWAL_PAUSE);
            return Ok(token.access.clone());
        }
        state.outage = error.is_outage().then(|| (now, error.clone()));
        Err(error)
    }

    /// Gives up the access token. The refresh token stays: a plan whose owner has left has no other way to a new one.
    pub async fn expire(&self) {
        if let Some(token) = &mut self.0.lock().await.token {
            (token.renew_at, token.expires_at) = (Instant::now(), Instant::now());
        }
    }
}
