//! Exchanges a caller's token for one that a service accepts.

use std::sync::Arc;
use std::time::Duration;

use moka::future::Cache;
use tokio::sync::Mutex;

use super::entra::{App, Denial, Token, endpoint, redeem};
use super::{Audience, Caller};
use crate::support::error::{Kind, Result};

pub struct OnBehalfOf {
    audience: Audience,
    app: App,
    secret: String,
    /// In memory only: the database never holds a token.
    tokens: Cache<Arc<str>, Arc<Mutex<Option<Token>>>>,
}

impl OnBehalfOf {
    pub fn new(audience: Audience, app: App, secret: String) -> Self {
        let tokens = Cache::builder().max_capacity(50_000).time_to_idle(Duration::from_secs(2 * 3600)).build();
        Self { audience, app, secret, tokens }
    }

    pub(super) async fn token(&self, caller: &Caller) -> Result<String> {
        let slot = self.tokens.get_with(caller.id.clone(), async { Arc::default() }).await;
        let mut slot = slot.lock().await;
        if let Some(token) = slot.as_ref().filter(|token| token.is_fresh()) {
            return Ok(token.access.clone());
        }
        let refresh = slot.as_ref().and_then(|token| token.refresh.clone());
        let mut exchanged = self.exchange(caller).await;
        // A long plan outlives the token that started it.
        if let (Err(_), Some(refresh)) = (&exchanged, &refresh) {
            exchanged = self.grant(&[("grant_type", "refresh_token"), ("refresh_token", refresh)]).await.or(exchanged);
        }
        match exchanged {
            Ok(mut token) => {
                token.refresh = token.refresh.or(refresh);
                Ok(slot.insert(token).access.clone())
            }
            Err(Denial { error, claims }) => {
                // Only the client can sign the user in again.
                if let Some(claims) = claims {
                    caller.claims_challenge.get_or_init(|| claims);
                }
                Err(error)
            }
        }
    }

    /// The refresh token stays: a plan whose owner has left has no other way to a new token.
    pub(super) async fn expire(&self, caller: &Caller) {
        if let Some(slot) = self.tokens.get(&caller.id).await {
            slot.lock().await.iter_mut().for_each(Token::expire);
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
