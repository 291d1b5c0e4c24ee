//! The identity that Azure's usual variables give a server: an app's secret, a federated token, or a managed identity.

use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Context, bail};
use reqwest::StatusCode;
use reqwest::header::{HeaderMap, HeaderValue};
use url::Url;

use super::Audience;
use super::entra::{Authority, ask, endpoint, redeem, said};
use super::token::{Token, TokenSlot};
use crate::platform::net;
use crate::support::error::{Kind, Result};

/// A virtual machine's, which no variable names.
const METADATA_SERVICE: &str = "http://169.254.169.254/metadata/identity/oauth2/token?api-version=2018-02-01";
/// What a managed identity's endpoint answers while Azure updates it.
const WHILE_UPDATING: [StatusCode; 2] = [StatusCode::NOT_FOUND, StatusCode::GONE];

pub struct Workload {
    audience: Audience,
    proof: Proof,
    token: TokenSlot,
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
        headers: HeaderMap,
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
        let managed = |url: &str, secret: Option<String>| {
            let mut url = Url::parse(url).context("IDENTITY_ENDPOINT is not a URL")?;
            url.query_pairs_mut()
                .append_pair("resource", &audience.resource())
                .extend_pairs(variable("AZURE_CLIENT_ID").map(|id| ("client_id", id)));
            let mut headers = HeaderMap::new();
            headers.insert("metadata", HeaderValue::from_static("true"));
            if let Some(secret) = secret {
                headers.insert("x-identity-header", secret.parse().context("IDENTITY_HEADER fits in no header")?);
            }
            anyhow::Ok(Proof::Managed { url, headers })
        };
        let wants_managed = variable("AZURE_TOKEN_CREDENTIALS")
            .is_some_and(|name| name.eq_ignore_ascii_case("ManagedIdentityCredential"));
        let of_app = |name: &str| variable(name).filter(|_| !wants_managed);
        // Service Fabric sets these two as well, for another protocol.
        let app_service = variable("IDENTITY_ENDPOINT")
            .zip(variable("IDENTITY_HEADER"))
            .filter(|_| variable("IDENTITY_SERVER_THUMBPRINT").is_none());

        let proof = if let Some(secret) = of_app("AZURE_CLIENT_SECRET") {
            Proof::Secret { app: app("AZURE_CLIENT_SECRET")?, secret }
        } else if let Some(file) = of_app("AZURE_FEDERATED_TOKEN_FILE") {
            Proof::Federated { app: app("AZURE_FEDERATED_TOKEN_FILE")?, file: file.into() }
        } else if of_app("AZURE_CLIENT_CERTIFICATE_PATH").is_some() {
            bail!("AZURE_CLIENT_CERTIFICATE_PATH is not supported. Unset it, and give the certificate to `az login`");
        } else if let Some((url, secret)) = app_service {
            managed(&format!("{url}?api-version=2019-08-01"), Some(secret))?
        } else if wants_managed && variable("IDENTITY_ENDPOINT").is_some() {
            bail!(
                "the managed identities of Service Fabric and Azure Arc are not supported. Unset \
                 AZURE_TOKEN_CREDENTIALS, and sign in with `az login`"
            );
        } else if wants_managed {
            managed(METADATA_SERVICE, None)?
        } else {
            return Ok(None);
        };
        Ok(Some(Self { audience, proof, token: TokenSlot::default() }))
    }

    pub(super) fn describe(&self) -> &'static str {
        match self.proof {
            Proof::Secret { .. } => "AZURE_CLIENT_SECRET",
            Proof::Federated { .. } => "the workload identity",
            Proof::Managed { .. } => "the managed identity",
        }
    }

    pub(super) async fn token(&self) -> Result<String> {
        self.token.access(|_| self.new_token()).await
    }

    pub(super) async fn expire(&self) {
        self.token.expire().await;
    }

    async fn new_token(&self) -> Result<Token> {
        match &self.proof {
            Proof::Secret { app, secret } => self.grant(app, &[("client_secret", secret)]).await,
            Proof::Federated { app, file } => {
                let assertion = tokio::fs::read_to_string(file).await.map_err(|error| {
                    Kind::Credential.because(format!("AZURE_FEDERATED_TOKEN_FILE cannot be read: {error}."))
                })?;
                let kind = ("client_assertion_type", "urn:ietf:params:oauth:client-assertion-type:jwt-bearer");
                self.grant(app, &[kind, ("client_assertion", assertion.trim())]).await
            }
            Proof::Managed { url, headers } => self.managed_token(url, headers).await,
        }
    }

    async fn grant(&self, app: &Registration, proof: &[(&str, &str)]) -> Result<Token> {
        let url = endpoint(app.authority.endpoints().await?.token_endpoint, "token")?;
        let scope = format!("{}/.default", self.audience.resource());
        let grant = [("grant_type", "client_credentials"), ("client_id", &*app.client_id), ("scope", &*scope)];
        redeem(self.audience, url, &[&grant[..], proof].concat()).await.map_err(|denial| denial.error)
    }

    async fn managed_token(&self, url: &Url, headers: &HeaderMap) -> Result<Token> {
        // The endpoint is on this host or its link, where no proxy leads.
        let client = reqwest::Client::builder().no_proxy().redirect(reqwest::redirect::Policy::none()).build();
        let client = client.map_err(|error| Kind::Unreachable.because(net::describe(error)))?;
        let request = || client.get(url.clone()).headers(headers.clone()).timeout(Duration::from_secs(10));
        let answer = ask("The managed identity's endpoint", &WHILE_UPDATING, request).await?;
        let Some(access) = answer["access_token"].as_str() else {
            return Err(Kind::Credential.because(format!(
                "No token for {} from the managed identity. Assign one to this resource, and name a user-assigned \
                 one in AZURE_CLIENT_ID. (Azure said: {})",
                self.audience.name(),
                said(&answer)
            )));
        };
        Ok(Token::until(access.into(), &answer["expires_on"]))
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

    #[test]
    fn another_kind_of_endpoint_is_refused_and_not_passed_over_for_the_metadata_service() {
        let on_arc = |name: &str| match name {
            "AZURE_TOKEN_CREDENTIALS" => Some("ManagedIdentityCredential".to_owned()),
            "IDENTITY_ENDPOINT" => Some("http://127.0.0.1:1/arc".to_owned()),
            _ => None,
        };
        let found = Workload::find(Audience::Azure(Cloud::Public), "https://login.test".parse().unwrap(), on_arc);
        assert!(found.is_err_and(|error| error.to_string().contains("Azure Arc")));
    }
}
