//! Exchanges a caller's token for one that a service accepts.

use std::sync::{Arc, OnceLock};
use std::time::Duration;

use futures_util::TryFutureExt;
use moka::future::Cache;

use super::entra::{App, Denial, endpoint, redeem};
use super::token::{Token, TokenSlot};
use super::{Audience, Caller};
use crate::support::error::{Kind, Result};

pub struct OnBehalfOf {
    audience: Audience,
    app: App,
    secret: String,
    /// In memory only: the database never holds a token.
    tokens: Cache<Arc<str>, Arc<TokenSlot>>,
}

impl OnBehalfOf {
    pub fn new(audience: Audience, app: App, secret: String) -> Self {
        let tokens = Cache::builder().max_capacity(50_000).time_to_idle(Duration::from_secs(2 * 3600)).build();
        Self { audience, app, secret, tokens }
    }

    pub(super) async fn token(&self, caller: &Caller) -> Result<String> {
        let slot = self.tokens.get_with(caller.id.clone(), async { Arc::default() }).await;
        let wanted = OnceLock::new();
        let token = slot.access(|refresh| {
            self.new_token(caller, refresh).map_err(|Denial { error, claims }| {
                wanted.get_or_init(|| claims);
                error
            })
        });
        let token = token.await;
        // Only the client can sign the user in again.
        if let (Err(_), Some(Some(claims)), Some(challenge)) = (&token, wanted.get(), &caller.claims_challenge) {
            challenge.get_or_init(|| claims.clone());
        }
        token
    }

    pub(super) async fn expire(&self, caller: &Caller) {
        if let Some(slot) = self.tokens.get(&caller.id).await {
            slot.expire().await;
        }
    }

    async fn new_token(&self, caller: &Caller, refresh: Option<String>) -> Result<Token, Denial> {
        match (self.exchange(caller).await, refresh) {
            // A long plan outlives the token that started it.
            (Err(denial), Some(refresh)) if !denial.error.is_outage() => {
                let refreshed = self.grant(&[("grant_type", "refresh_token"), ("refresh_token", &refresh)]).await;
                refreshed.map_err(|second| if second.error.is_outage() { second } else { denial })
            }
            (exchanged, _) => exchanged,
        }
    }

    async fn exchange(&self, caller: &Caller) -> Result<Token, Denial> {
        let Some(assertion) = &caller.token else {
            return Err(Kind::Credential.because("The server holds no sign-in of this user.").into());
        };
        self.grant(&[
            ("grant_type", "urn:ietf:params:oauth:grant-type:jwt-bearer"),
            ("assertion", assertion),
            ("requested_token_use", "on_behalf_of"),
        ])
        .await
    }

    async fn grant(&self, grant: &[(&str, &str)]) -> Result<Token, Denial> {
        let url = endpoint(self.app.authority.endpoints().await?.token_endpoint, "token")?;
        let client =
            [("client_id", &*self.app.client_id), ("client_secret", &self.secret), ("scope", &self.app.scopes)];
        redeem(self.audience, url, &[grant, &client].concat()).await
    }
}
