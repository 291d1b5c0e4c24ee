//! Checks the bearer tokens that callers bring.

use std::sync::{Arc, RwLock};
use std::time::Duration;

use jsonwebtoken::errors::ErrorKind;
use jsonwebtoken::jwk::Jwk;
use jsonwebtoken::{Algorithm, DecodingKey, Validation};
use serde::Deserialize;
use serde_json::Value;
use tokio::sync::Mutex;
use tokio::time::Instant;

use super::Caller;
use super::claims::Claims;
use super::issuer::{Issuer, fetch};
use crate::support::error::{Error, Result};

/// After this long, a key that the issuer has withdrawn stops working.
const KEY_LIFETIME: Duration = Duration::from_secs(600);
/// Tokens with made-up key ids cannot make us ask the issuer more often than this.
const FETCH_INTERVAL: Duration = Duration::from_secs(1);
const CLOCK_SKEW_SECONDS: u64 = 5;

pub enum Rejection {
    /// Another token may do.
    Invalid(&'static str),
    MissingScope,
    IssuerUnavailable(Error),
}

pub struct Verifier {
    pub issuer: Arc<Issuer>,
    pub scope: Option<String>,
    audiences: Vec<String>,
    keys: RwLock<Option<Arc<Keys>>>,
    /// When the last fetch began, and its error if it failed.
    last_fetch: Mutex<Option<(Instant, Option<Error>)>>,
}

struct Keys {
    fetched: Instant,
    by_id: Vec<(Option<String>, DecodingKey)>,
}

impl Keys {
    fn find(&self, id: Option<&str>) -> Option<&DecodingKey> {
        match (id, &self.by_id[..]) {
            (None, [(_, only)]) => Some(only),
            _ => self.by_id.iter().find(|(known, _)| known.as_deref() == id).map(|(_, key)| key),
        }
    }
}

impl Verifier {
    pub fn new(issuer: Arc<Issuer>, audiences: Vec<String>, scope: Option<String>) -> Self {
        Self { issuer, scope, audiences, keys: RwLock::default(), last_fetch: Mutex::default() }
    }

    pub async fn verify(&self, token: &str) -> Result<Caller, Rejection> {
        let header =
            jsonwebtoken::decode_header(token).map_err(|_| Rejection::Invalid("The token is not a signed JWT"))?;
        if matches!(header.alg, Algorithm::HS256 | Algorithm::HS384 | Algorithm::HS512) {
            return Err(Rejection::Invalid("The token must be signed with one of the issuer's public keys"));
        }
        let keys = self.keys_with(header.kid.as_deref()).await.map_err(Rejection::IssuerUnavailable)?;
        let key =
            keys.find(header.kid.as_deref()).ok_or(Rejection::Invalid("The issuer does not know the token's key"))?;

        let mut validation = Validation::new(header.alg);
        validation.set_issuer(&[&self.issuer.metadata().await.map_err(Rejection::IssuerUnavailable)?.issuer]);
        validation.set_audience(&self.audiences);
        validation.set_required_spec_claims(&["exp", "iss", "aud"]);
        validation.validate_nbf = true;
        validation.leeway = CLOCK_SKEW_SECONDS;
        let claims: Claims =
            jsonwebtoken::decode(token, key, &validation).map_err(|error| invalid(error.kind()))?.claims;

        if self.scope.as_deref().is_some_and(|scope| !claims.grants(scope)) {
            return Err(Rejection::MissingScope);
        } else if !claims.is_users_access_token() {
            return Err(Rejection::Invalid(
                "The token is an ID token or an application's own; send an access token for a user",
            ));
        }
        claims.into_caller(token).ok_or(Rejection::Invalid("The token names no user"))
    }

    /// How many signing keys the issuer publishes.
    pub async fn count_keys(&self) -> Result<usize> {
        Ok(self.keys_with(None).await?.by_id.len())
    }

    fn cached_keys(&self) -> Option<Arc<Keys>> {
        self.keys.read().expect("no panic while locked").clone()
    }

    /// The issuer's keys, fetched anew if they are old or lack this one.
    async fn keys_with(&self, id: Option<&str>) -> Result<Arc<Keys>> {
        let known = self.cached_keys().filter(|keys| keys.find(id).is_some());
        match known {
            Some(keys) if keys.fetched.elapsed() < KEY_LIFETIME => Ok(keys),
            // An outage of the issuer must not lock out holders of good tokens.
            Some(keys) => Ok(self.refresh_keys().await.unwrap_or_else(|_| self.keep(keys.by_id.clone()))),
            None => self.refresh_keys().await,
        }
    }

    async fn refresh_keys(&self) -> Result<Arc<Keys>> {
        let asked = Instant::now();
        let mut last_fetch = self.last_fetch.lock().await;
        match (&*last_fetch, self.cached_keys()) {
            (Some((began, Some(error))), _) if *began >= asked => return Err(error.clone()),
            (Some((began, None)), Some(keys)) if *began >= asked => return Ok(keys),
            (Some((began, _)), _) => tokio::time::sleep_until(*began + FETCH_INTERVAL).await,
            (None, _) => {}
        }
        let began = Instant::now();
        let fetched = self.fetch_keys().await;
        *last_fetch = Some((began, fetched.as_ref().err().cloned()));
        fetched
    }

    async fn fetch_keys(&self) -> Result<Arc<Keys>> {
        #[derive(Deserialize)]
        struct KeySet {
            keys: Vec<Value>,
        }
        let set: KeySet = fetch(&self.issuer.metadata().await?.jwks_uri).await?;
        // One key of an unknown kind must not spoil the set.
        let usable = set.keys.into_iter().filter(|key| key["use"] != "enc").filter_map(|key| {
            let key: Jwk = serde_json::from_value(key).ok()?;
            Some((key.common.key_id.clone(), DecodingKey::from_jwk(&key).ok()?))
        });
        Ok(self.keep(usable.collect()))
    }

    fn keep(&self, by_id: Vec<(Option<String>, DecodingKey)>) -> Arc<Keys> {
        let keys = Arc::new(Keys { fetched: Instant::now(), by_id });
        *self.keys.write().expect("no panic while locked") = Some(keys.clone());
        keys
    }
}

fn invalid(kind: &ErrorKind) -> Rejection {
    Rejection::Invalid(match kind {
        ErrorKind::ExpiredSignature => "The token has expired",
        ErrorKind::ImmatureSignature => "The token is not valid yet",
        ErrorKind::InvalidAudience => "The token's audience is not among this server's --oidc-audience",
        ErrorKind::InvalidIssuer => "The token is from another issuer; Entra ID apps must ask for version 2 tokens",
        ErrorKind::MissingRequiredClaim(_) => "The token lacks exp, iss or aud",
        _ => "The token's signature or contents are wrong",
    })
}

#[cfg(test)]
mod tests {
    use axum::http::StatusCode;
    use axum::routing::get;
    use axum::{Json, Router};
    use serde_json::json;
    use tokio::net::TcpListener;
    use tokio::sync::watch;

    use super::*;

    /// An issuer on loopback that publishes the key with the id last sent, and is down after `None`.
    async fn start_issuer() -> (Verifier, watch::Sender<Option<&'static str>>) {
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let url = format!("http://{}", listener.local_addr().unwrap());
        let metadata = Json(json!({"issuer": url, "jwks_uri": format!("{url}/keys")}));
        let (publish, published) = watch::channel(Some("first"));
        let keys = move || {
            let key =
                published.borrow().map(|id| json!({"kid": id, "kty": "OKP", "crv": "Ed25519", "x": "A".repeat(43)}));
            std::future::ready(key.map(|key| Json(json!({"keys": [key]}))).ok_or(StatusCode::SERVICE_UNAVAILABLE))
        };
        let routes = Router::new().route("/.well-known/openid-configuration", get(metadata)).route("/keys", get(keys));
        tokio::spawn(axum::serve(listener, routes).into_future());
        (Verifier::new(Arc::new(Issuer::new(&url)), Vec::new(), None), publish)
    }

    async fn let_keys_age() {
        tokio::time::pause();
        tokio::time::advance(KEY_LIFETIME).await;
        tokio::time::resume();
    }

    #[tokio::test]
    async fn an_old_key_outlasts_an_outage_but_not_its_withdrawal() {
        let (verifier, publish) = start_issuer().await;
        let knows_first = async || verifier.keys_with(Some("first")).await.unwrap().find(Some("first")).is_some();
        assert!(knows_first().await);

        publish.send_replace(None);
        let_keys_age().await;
        assert!(knows_first().await);

        publish.send_replace(Some("second"));
        assert!(knows_first().await);
        let_keys_age().await;
        assert!(!knows_first().await);
    }
}
