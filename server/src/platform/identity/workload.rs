//! The identity that Azure's usual variables give a server: an app's secret, a federated token, or a managed identity.

use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Context, bail};
use serde_json::Value;
use tokio::sync::Mutex;
use url::Url;

use super::Audience;
use super::entra::{Authority, Token, endpoint, redeem};
use crate::platform::net;
use crate::support::error::{Kind, Result};
use crate::support::text::tidy;

/// A virtual machine's, which no variable names.
const METADATA_SERVICE: &str = "http://169.254.169.254/metadata/identity/oauth2/token?api-version=2018-02-01";

pub struct Workload {
    audience: Audience,
    proof: Proof,
    token: Mutex<Option<Token>>,
}

enum Proof {
    Secret {
        app: Registration,
        secret: String,
    },
    /// Kubernetes replaces the file's token from time to time.
    Federated {
        app: Registration,
        file: PathBuf,
    },
    Managed {
        url: Url,
        header: (&'static str, String),
    },
}

struct Registration {
    authority: Authority,
    client_id: String,
}

impl Workload {
    /// `None` if the variables name no identity. The metadata service is never tried on the off chance.
    pub fn find(
        audience: Audience,
        login_url: Url,
        variable: impl Fn(&str) -> Option<String>,
    ) -> anyhow::Result<Option<Self>> {
        let app = |given: &str| {
            let needed = |name: &str| variable(name).with_context(|| format!("{given} needs {name} too"));
            let authority = Authority::Tenant { login_url: login_url.clone(), tenant: needed("AZURE_TENANT_ID")? };
            anyhow::Ok(Registration { authority, client_id: needed("AZURE_CLIENT_ID")? })
        };
        let managed = |url: &str, header: (&'static str, String)| {
            let mut url = Url::parse(url).context("IDENTITY_ENDPOINT is not a URL")?;
            url.query_pairs_mut()
                .append_pair("resource", &audience.resource())
                .extend_pairs(variable("AZURE_CLIENT_ID").map(|id| ("client_id", id)));
            anyhow::Ok(Proof::Managed { url, header })
        };
        let wants_managed = variable("AZURE_TOKEN_CREDENTIALS")
            .is_some_and(|name| name.eq_ignore_ascii_case("ManagedIdentityCredential"));
        let of_app = |name: &str| variable(name).filter(|_| !wants_managed);

        let proof = if let Some(secret) = of_app("AZURE_CLIENT_SECRET") {
            Proof::Secret { app: app("AZURE_CLIENT_SECRET")?, secret }
        } else if let Some(file) = of_app("AZURE_FEDERATED_TOKEN_FILE") {
            Proof::Federated { app: app("AZURE_FEDERATED_TOKEN_FILE")?, file: file.into() }
        } else if of_app("AZURE_CLIENT_CERTIFICATE_PATH").is_some() {
            bail!("AZURE_CLIENT_CERTIFICATE_PATH is not supported. Unset it, and give the certificate to `az login`");
        } else if let Some((url, secret)) = variable("IDENTITY_ENDPOINT").zip(variable("IDENTITY_HEADER")) {
            managed(&format!("{url}?api-version=2019-08-01"), ("x-identity-header", secret))?
        } else if wants_managed {
            managed(METADATA_SERVICE, ("metadata", "true".into()))?
        } else {
            return Ok(None);
        };
        Ok(Some(Self { audience, proof, token: Mutex::default() }))
    }

    pub(super) fn describe(&self) -> &'static str {
        match self.proof {
            Proof::Secret { .. } => "AZURE_CLIENT_SECRET",
            Proof::Federated { .. } => "the workload identity",
            Proof::Managed { .. } => "the managed identity",
        }
    }

    pub(super) async fn token(&self) -> Result<String> {
        let mut slot = self.token.lock().await;
        if let Some(token) = slot.as_ref().filter(|token| token.is_fresh()) {
            return Ok(token.access.clone());
        }
        let token = match &self.proof {
            Proof::Secret { app, secret } => self.grant(app, &[("client_secret", secret)]).await?,
            Proof::Federated { app, file } => {
                let assertion = tokio::fs::read_to_string(file).await.map_err(|error| {
                    Kind::Credential.because(format!("AZURE_FEDERATED_TOKEN_FILE cannot be read: {error}."))
                })?;
                let kind = ("client_assertion_type", "urn:ietf:params:oauth:client-assertion-type:jwt-bearer");
                self.grant(app, &[kind, ("client_assertion", assertion.trim())]).await?
            }
            Proof::Managed { url, header } => self.managed_token(url, header).await?,
        };
        Ok(slot.insert(token).access.clone())
    }

    pub(super) async fn forget(&self) {
        *self.token.lock().await = None;
    }

    async fn grant(&self, app: &Registration, proof: &[(&str, &str)]) -> Result<Token> {
        let url = endpoint(app.authority.endpoints().await?.token_endpoint, "token")?;
        let scope = format!("{}/.default", self.audience.resource());
        let grant = [("grant_type", "client_credentials"), ("client_id", &*app.client_id), ("scope", &*scope)];
        redeem(self.audience, url, &[&grant[..], proof].concat()).await.map_err(|denial| denial.error)
    }

    async fn managed_token(&self, url: &Url, (header, value): &(&'static str, String)) -> Result<Token> {
        let ask = async {
            // The endpoint is on this host or its link, where no proxy leads.
            let client = reqwest::Client::builder().no_proxy().redirect(reqwest::redirect::Policy::none()).build()?;
            let request = client.get(url.clone()).header(*header, value).timeout(Duration::from_secs(10));
            request.send().await?.json::<Value>().await
        };
        let answer = ask.await.map_err(|error| {
            Kind::Unreachable
                .because(format!("The managed identity's endpoint gave no usable answer ({}).", net::describe(error)))
        })?;
        let Some(access) = answer["access_token"].as_str() else {
            let said =
                tidy(answer["error_description"].as_str().or(answer["message"].as_str()).unwrap_or("nothing"), 300);
            return Err(Kind::Credential.because(format!(
                "No token for {} from the managed identity. Assign one to this resource, and name a user-assigned \
                 one in AZURE_CLIENT_ID. (Azure said: {said})",
                self.audience.name()
            )));
        };
        let end = answer["expires_on"].as_i64().or_else(|| answer["expires_on"].as_str()?.parse().ok());
        Ok(Token::until(access.into(), end))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::platform::identity::Cloud;

    /// Sends nothing.
    fn chosen(variables: &[(&str, &str)]) -> Option<String> {
        let variable = |name: &str| variables.iter().find(|(own, _)| *own == name).map(|(_, value)| value.to_string());
        let found = Workload::find(Audience::Azure(Cloud::Public), "https://login.test".parse().unwrap(), variable);
        found.unwrap().map(|workload| match &workload.proof {
            Proof::Managed { url, .. } => url.path().into(),
            _ => workload.describe().into(),
        })
    }

    #[test]
    fn the_metadata_service_is_chosen_only_when_asked_for_and_no_endpoint_is_named() {
        let (app, asked) = (("AZURE_CLIENT_ID", "app"), ("AZURE_TOKEN_CREDENTIALS", "ManagedIdentityCredential"));
        let (endpoint, header) = (("IDENTITY_ENDPOINT", "http://127.0.0.1:1/msi"), ("IDENTITY_HEADER", "h"));
        assert_eq!(chosen(&[app]), None);
        assert_eq!(chosen(&[asked]).unwrap(), "/metadata/identity/oauth2/token");
        assert_eq!(chosen(&[asked, endpoint, header]).unwrap(), "/msi");
        let secret = [app, ("AZURE_TENANT_ID", "t"), ("AZURE_CLIENT_SECRET", "s"), endpoint, header];
        assert_eq!(chosen(&secret).unwrap(), "AZURE_CLIENT_SECRET");
    }
}
