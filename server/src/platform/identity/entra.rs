//! The token endpoint of Microsoft Entra ID, and what its errors mean.

use std::sync::Arc;
use std::time::{Duration, Instant};

use serde::Deserialize;
use serde_json::Value;
use url::Url;

use super::Audience;
use super::issuer::{Endpoints, Issuer};
use crate::platform::net;
use crate::support::error::{Error, Kind, Result};
use crate::support::text::tidy;

/// A token is replaced this long before it expires.
const RENEWAL_MARGIN: Duration = Duration::from_secs(120);

/// Where users sign in.
#[derive(Clone)]
pub enum Authority {
    Tenant { login_url: Url, tenant: String },
    Discovered(Arc<Issuer>),
}

/// An app registration.
#[derive(Clone)]
pub struct App {
    pub authority: Authority,
    pub client_id: String,
    pub scopes: String,
}

impl Authority {
    pub(super) async fn endpoints(&self) -> Result<Endpoints> {
        match self {
            Self::Discovered(issuer) => Ok(issuer.metadata().await?.endpoints.clone()),
            Self::Tenant { login_url, tenant } => {
                let base = login_url.as_str().trim_end_matches('/');
                let at = |name| Some(format!("{base}/{tenant}/oauth2/v2.0/{name}"));
                Ok(Endpoints {
                    authorization_endpoint: at("authorize"),
                    device_authorization_endpoint: at("devicecode"),
                    token_endpoint: at("token"),
                })
            }
        }
    }
}

/// Checks one of the [`Endpoints`] before anything is sent to it.
pub(super) fn endpoint(url: Option<String>, purpose: &str) -> Result<Url> {
    let url = url.ok_or_else(|| Kind::Credential.because(format!("The issuer has no {purpose} endpoint.")))?;
    net::secure_url(&url).map_err(|why| Kind::Credential.because(format!("The {purpose} endpoint {url} {why}.")))
}

pub(super) struct Token {
    pub access: String,
    pub refresh: Option<String>,
    renew_at: Instant,
}

impl Token {
    pub fn new(access: String, refresh: Option<String>, lifetime: Duration) -> Self {
        let usable = lifetime.min(Duration::from_secs(86_400)).saturating_sub(RENEWAL_MARGIN);
        Self { access, refresh, renew_at: Instant::now() + usable }
    }

    /// `end` is in Unix seconds.
    pub fn until(access: String, end: Option<i64>) -> Self {
        let seconds = end.map_or(300, |end| end.saturating_sub(jiff::Timestamp::now().as_second()));
        Self::new(access, None, Duration::from_secs(seconds.try_into().unwrap_or(0)))
    }

    pub fn is_fresh(&self) -> bool {
        Instant::now() < self.renew_at
    }

    /// Gives up the access token, but not the refresh token.
    pub fn expire(&mut self) {
        self.renew_at = Instant::now();
    }
}

/// Why a grant gave no token.
pub(super) struct Denial {
    pub error: Error,
    /// What Conditional Access wants a new sign-in to prove, as JSON.
    pub claims: Option<String>,
}

impl From<Error> for Denial {
    fn from(error: Error) -> Self {
        Self { error, claims: None }
    }
}

/// Posts a grant to a token endpoint.
pub(super) async fn redeem(audience: Audience, endpoint: Url, form: &[(&str, &str)]) -> Result<Token, Denial> {
    #[derive(Deserialize)]
    struct Answer {
        access_token: Option<String>,
        refresh_token: Option<String>,
        expires_in: Option<Value>,
        error: Option<String>,
        error_description: Option<String>,
        claims: Option<String>,
    }
    let post = async { net::CLIENT.post(endpoint).form(form).send().await?.json::<Answer>().await };
    let answer = post.await.map_err(|error| {
        Kind::Unreachable
            .because(format!("The sign-in service gave no usable answer ({}). Try again.", net::describe(error)))
    })?;
    let Some(access) = answer.access_token else {
        let words: Vec<_> = [answer.error, answer.error_description].into_iter().flatten().collect();
        return Err(Denial {
            error: explain(audience, &words.join(": ")),
            claims: answer.claims.filter(|claims| !claims.is_empty()),
        });
    };
    let seconds = answer.expires_in.and_then(|value| value.as_u64()).unwrap_or(600);
    Ok(Token::new(access, answer.refresh_token, Duration::from_secs(seconds)))
}

/// Adds the remedy to an error of Entra ID.
pub(super) fn explain(audience: Audience, error: &str) -> Error {
    let (name, permissions) = (audience.name(), audience.permissions());
    let digits = error.split("AADSTS").nth(1).and_then(|rest| rest.split(|c: char| !c.is_ascii_digit()).next());
    let remedy: &str = match digits.unwrap_or_default() {
        "65001" => &format!("An administrator must grant consent to the app's {permissions}."),
        "650057" | "650051" => &format!("Add the delegated {permissions} to the app registration."),
        "650052" | "65006" => &format!(
            "The tenant lacks the {name} service principal or permission. Have an administrator open its portal once, then add the permissions to the app."
        ),
        "53000" | "53003" => &format!(
            "A Conditional Access policy blocks this sign-in. Use a compliant device and the browser sign-in, or ask an administrator which policy applies to {name}."
        ),
        "50076" | "50079" => {
            "Conditional Access asks for multi-factor authentication. Sign out, and sign in again with it."
        }
        "50059" => "Name your tenant with --tenant.",
        "50020" => "The account is not in this tenant. Check --tenant.",
        "7000218" => "Turn on \"Allow public client flows\" in the app registration.",
        "7000215" | "7000222" => {
            "The client secret is wrong or has expired. An administrator must renew FLOWDESK_CLIENT_SECRET, or AZURE_CLIENT_SECRET if that is the one in use."
        }
        _ => "Sign in again.",
    };
    let first_part = error.split("Trace ID").next().unwrap_or(error);
    Kind::Credential
        .because(format!("No token for {name}. {remedy} (The sign-in service said: {})", tidy(first_part, 300)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_token_is_renewed_early_and_expires_without_its_refresh_token() {
        assert!(!Token::new("access".into(), None, RENEWAL_MARGIN).is_fresh());
        let mut token = Token::new("access".into(), Some("refresh".into()), Duration::MAX);
        assert!(token.is_fresh());
        token.expire();
        assert_eq!((token.is_fresh(), token.refresh.as_deref()), (false, Some("refresh")));
    }

    #[test]
    fn the_remedy_follows_the_whole_code() {
        let explain = |error| explain(Audience::Connections, error);
        assert!(explain("invalid_grant: AADSTS65001: No.").message.contains("grant consent"));
        assert!(explain("invalid_grant: AADSTS650010: No.").message.contains("Sign in again"));
        assert!(!explain("AADSTS50076: No.\r\nTrace ID: 1").message.contains("Trace"));
    }

    #[test]
    fn no_grant_goes_to_a_plain_http_endpoint() {
        assert!(endpoint(Some("http://login.test/token".into()), "token").is_err());
        assert!(endpoint(Some("https://login.test/token".into()), "token").is_ok());
    }
}
