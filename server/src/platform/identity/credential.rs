//! Where the token for a service comes from.

use base64::Engine;
use base64::prelude::BASE64_URL_SAFE_NO_PAD;

use super::login::SavedLogin;
use super::token::{Token, TokenSlot};
use super::{Audience, Caller, OnBehalfOf, Workload, azure_cli};
use crate::support::error::Result;

pub enum Credential {
    Fixed(Audience, String),
    PersonalSignIn(PersonalSignIn),
    Workload(Workload),
    OnBehalfOf(OnBehalfOf),
}

/// One person's sign-in: that of `flowdesk login` if there is one, else the Azure CLI's.
pub struct PersonalSignIn {
    login: SavedLogin,
    audience: Audience,
    tenant: Option<String>,
    token: TokenSlot,
}

impl Credential {
    pub fn desk(login: SavedLogin, audience: Audience, tenant: Option<String>) -> Self {
        Self::PersonalSignIn(PersonalSignIn { login, audience, tenant, token: TokenSlot::default() })
    }

    pub async fn token(&self, caller: &Caller) -> Result<String> {
        match self {
            Self::Fixed(_, token) => Ok(token.clone()),
            Self::PersonalSignIn(desk) => desk.token.access(|_| desk.new_token()).await,
            Self::Workload(workload) => workload.token().await,
            Self::OnBehalfOf(exchange) => exchange.token(caller).await,
        }
    }

    /// Stands for the account that the service sees in this caller's requests. No token can be had from it.
    pub async fn account(&self, caller: &Caller) -> Result<String> {
        match self {
            Self::OnBehalfOf(_) => Ok(caller.id.to_string()),
            _ => Ok(account_of(&self.token(caller).await?)),
        }
    }

    /// Drops an access token that the service refused, and says how to get a better one.
    pub async fn refused(&self, caller: &Caller) -> String {
        match self {
            Self::Fixed(audience, _) => format!("Set {} to a new token, and restart Flowdesk.", audience.variable()),
            Self::PersonalSignIn(desk) => {
                desk.token.expire().await;
                "Sign in again with `flowdesk login` or `az login --allow-no-subscriptions`.".into()
            }
            Self::Workload(workload) => {
                workload.expire().await;
                format!("The token came from {}. Check its tenant, and --cloud.", workload.describe())
            }
            Self::OnBehalfOf(exchange) => {
                exchange.expire(caller).await;
                "Sign in again.".into()
            }
        }
    }

    pub fn describe(&self) -> &'static str {
        match self {
            Self::Fixed(audience, _) => audience.variable(),
            Self::PersonalSignIn(desk) if desk.login.exists() => "flowdesk login",
            Self::PersonalSignIn(_) => "the Azure CLI",
            Self::Workload(workload) => workload.describe(),
            Self::OnBehalfOf(_) => "each caller's own sign-in",
        }
    }
}

/// The token is the server's own, so it is believed. One that does not say whose it is counts as an account of its own.
fn account_of(token: &str) -> String {
    let claims = token.split('.').nth(1).and_then(|claims| BASE64_URL_SAFE_NO_PAD.decode(claims).ok());
    let claims: serde_json::Value = claims.and_then(|json| serde_json::from_slice(&json).ok()).unwrap_or_default();
    let identity = match (claims["tid"].as_str(), claims["oid"].as_str()) {
        (Some(tenant), Some(user)) => format!("{tenant} {user}"),
        _ => token.into(),
    };
    let hash = aws_lc_rs::digest::digest(&aws_lc_rs::digest::SHA256, identity.as_bytes());
    BASE64_URL_SAFE_NO_PAD.encode(&hash.as_ref()[..18])
}

impl PersonalSignIn {
    async fn new_token(&self) -> Result<Token> {
        let from_cli = || azure_cli::token(self.audience, self.tenant.as_deref());
        if !self.login.exists() {
            return from_cli().await;
        }
        match self.login.refresh(self.audience).await {
            // The sign-in is for Power Automate, and its app may have no permission in Azure.
            Err(error) if !error.is_outage() && self.audience.takes_apps() => from_cli().await.map_err(|_| error),
            token => token,
        }
    }
}
