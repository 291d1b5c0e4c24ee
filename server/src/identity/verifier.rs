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
use super::issuer::{Issuer, fetch};
use crate::error::{Error, Result};
use crate::text::tidy;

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

#[derive(Deserialize)]
struct Claims {
    iss: String,
    oid: Option<String>,
    sub: Option<String>,
    name: Option<String>,
    preferred_username: Option<String>,
    upn: Option<String>,
    #[serde(default)]
    scp: Value,
    #[serde(default)]
    scope: Value,
    #[serde(default)]
    roles: Value,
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

impl Claims {
    /// Entra ID is asked for `https://host/mcp/access`, but writes only `access` into the token.
    fn grants(&self, scope: &str) -> bool {
        let short = scope.rsplit('/').next().unwrap_or(scope);
        [&self.scp, &self.scope, &self.roles]
            .into_iter()
            .flat_map(|claim| claim.as_array().map_or(std::slice::from_ref(claim), Vec::as_slice))
            .filter_map(Value::as_str)
            .flat_map(str::split_whitespace)
            .any(|granted| granted == scope || granted == short)
    }

    fn into_caller(self, token: &str) -> Option<Caller> {
        let user = [&self.oid, &self.sub].into_iter().flatten().find(|id| !id.is_empty())?;
        let shown = [&self.preferred_username, &self.upn, &self.name].into_iter().flatten().next();
        let names = [&self.preferred_username, &self.upn, &self.oid].into_iter().flatten();
        Some(Caller {
            id: format!("{}#{user}", self.iss).into(),
            name: tidy(shown.unwrap_or(user), 100),
            approver_names: names.map(|name| name.to_lowercase()).collect(),
            token: Some(token.into()),
        })
    }
}
