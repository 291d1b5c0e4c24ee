//! OpenID Connect discovery.

use std::time::Duration;

use flowdesk_shared::problem::Code;
use serde::{Deserialize, de::DeserializeOwned};
use tokio::sync::OnceCell;

use crate::platform::net;
use crate::support::error::{Kind, Result};

pub struct Issuer {
    pub url: String,
    metadata: OnceCell<Metadata>,
}

#[derive(Clone, Deserialize)]
pub struct Metadata {
    pub issuer: String,
    pub jwks_uri: String,
    #[serde(flatten)]
    pub endpoints: Endpoints,
}

#[derive(Clone, Deserialize)]
pub struct Endpoints {
    pub authorization_endpoint: Option<String>,
    pub device_authorization_endpoint: Option<String>,
    pub token_endpoint: Option<String>,
}

impl Issuer {
    pub fn new(url: &str) -> Self {
        Self { url: url.trim().to_owned(), metadata: OnceCell::new() }
    }

    /// Read on first use, so that the server starts while the issuer is down.
    pub async fn metadata(&self) -> Result<&Metadata> {
        let base = self.url.trim_end_matches('/');
        let discover = async || {
            let metadata: Metadata = fetch(&format!("{base}/.well-known/openid-configuration")).await?;
            if metadata.issuer.trim_end_matches('/') != base {
                return Err(Kind::Refused.because(format!(
                    "The issuer calls itself {}. Give exactly that as --oidc-issuer; for Entra ID it names one tenant.",
                    metadata.issuer
                )).coded(Code::SignInRequired));
            }
            Ok(metadata)
        };
        self.metadata.get_or_try_init(discover).await
    }
}

pub(super) async fn fetch<T: DeserializeOwned>(url: &str) -> Result<T> {
    let failed = |cause: String| Kind::Unreachable.because(format!("Cannot read {url}: {cause}."));
    let request = net::CLIENT.get(net::secure_url(url).map_err(failed)?).timeout(Duration::from_secs(5));
    let read = async { request.send().await?.error_for_status()?.json().await };
    read.await.map_err(|error| failed(net::describe(error)))
}
