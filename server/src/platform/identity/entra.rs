//! The token endpoint of Microsoft Entra ID, and what its errors mean.

use std::sync::Arc;
use std::time::Duration;

use backon::{BackoffBuilder, ExponentialBuilder};
use reqwest::{RequestBuilder, StatusCode};
use serde_json::Value;
use url::Url;

use super::Audience;
use super::issuer::{Endpoints, Issuer};
use super::token::{Token, seconds};
use crate::platform::net;
use crate::support::error::{Error, Kind, Result};
use crate::support::retry::doubling;
use crate::support::text::tidy;

/// Microsoft asks for a second before the first. Both waits fit into a call.
const RETRIES: ExponentialBuilder = doubling(Duration::from_secs(1), Duration::from_secs(2)).with_max_times(2);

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
    let answer = ask("The sign-in service", &[], || net::CLIENT.post(endpoint.clone()).form(form)).await?;
    let text = |name: &str| answer[name].as_str().filter(|text| !text.is_empty()).map(String::from);
    let Some(access) = text("access_token") else {
        let words: Vec<_> = ["error", "error_description"].into_iter().filter_map(text).collect();
        return Err(Denial { error: explain(audience, &words.join(": ")), claims: text("claims") });
    };
    Ok(Token::new(access, text("refresh_token"), Duration::from_secs(seconds(&answer["expires_in"]).unwrap_or(600))))
}

/// Gives a token endpoint's JSON, with a token or a refusal. An error that passes is tried again, and is no refusal.
pub(super) async fn ask(who: &str, also_passing: &[StatusCode], request: impl Fn() -> RequestBuilder) -> Result<Value> {
    let unusable = |why: String| Kind::Unreachable.because(format!("{who} gave no usable answer ({why}). Try again."));
    let mut waits = RETRIES.build();
    loop {
        let response = request().send().await.map_err(|error| unusable(net::describe(error)))?;
        let (status, pause) = (response.status(), net::retry_after(response.headers()));
        let answer = response.json::<Value>().await;
        let passes = status.is_server_error()
            || status == StatusCode::TOO_MANY_REQUESTS
            || also_passing.contains(&status)
            || answer.as_ref().is_ok_and(|answer| answer["error"] == "temporarily_unavailable");
        if !passes {
            return answer.map_err(|error| unusable(net::describe(error)));
        }
        match waits.next().filter(|wait| pause.is_none_or(|pause| pause <= *wait)) {
            Some(wait) => tokio::time::sleep(wait).await,
            None => return Err(unusable(format!("HTTP {}: {}", status.as_u16(), said(&answer.unwrap_or_default())))),
        }
    }
}

/// The words of an endpoint's error. App Service has them in `message`.
pub(super) fn said(answer: &Value) -> String {
    tidy(answer["error_description"].as_str().or(answer["message"].as_str()).unwrap_or("no message"), 300)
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
