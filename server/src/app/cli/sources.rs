//! From flags to a source, with its own credential.

use std::num::NonZeroU32;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, anyhow, bail, ensure};
use url::Url;

use super::flags::{AppFlags, HttpFlags, Source, variable};
use super::setup::saved_login;
use crate::automation::sources::{ConnectionsApi, Dataverse, Demo, Graph, LogicApps, PowerAutomate, Reach, RunSource};
use crate::platform::identity::{App, Audience, Cloud, Credential, OnBehalfOf, Workload};
use crate::platform::net::secure_url;
use crate::platform::store::Store;

impl AppFlags {
    /// Also says whether the server has a credential of its own for it.
    pub fn source(
        &self,
        source: Source,
        store: &Store,
        http: Option<&HttpFlags>,
    ) -> anyhow::Result<(Arc<dyn RunSource>, bool)> {
        let Some(credential) = self.credential(source, http)? else {
            return Ok((Arc::new(Demo::new(store.clone())), true));
        };
        let (cloud, is_own) = (self.tenant.cloud, !matches!(credential, Credential::OnBehalfOf(_)));
        if source == Source::Dataverse {
            let mut urls = self.dataverse_url.clone();
            urls.sort();
            urls.dedup();
            let organisations =
                urls.into_iter().map(|url| self.dataverse_credential(&url, http).map(|credential| (url, credential)));
            let lifetime = Duration::from_millis(self.history.settings(true).longest_interval_ms() as u64);
            return Ok((Arc::new(Dataverse::new(organisations.collect::<anyhow::Result<_>>()?, lifetime)), true));
        }
        if source == Source::LogicApps {
            return Ok((Arc::new(LogicApps::new(cloud, self.arm_api.clone(), credential, &self.subscription)), is_own));
        }
        let reach = Reach {
            admin: self.admin,
            environment_hosts: self.environment_hosts(&credential, http)?,
            connections: self.connections_api()?,
            graph: self.graph(&credential, http)?,
        };
        Ok((Arc::new(PowerAutomate::new(cloud, self.flow_api.clone(), credential, reach)), is_own))
    }

    /// The demo needs none.
    pub fn credential(&self, source: Source, http: Option<&HttpFlags>) -> anyhow::Result<Option<Credential>> {
        let audience = match source {
            Source::Demo => return Ok(None),
            Source::PowerAutomate => Audience::Flows(self.tenant.cloud),
            Source::Dataverse => {
                let first = self
                    .dataverse_url
                    .first()
                    .context("--source dataverse needs --dataverse-url, such as https://contoso.crm4.dynamics.com")?;
                return self.dataverse_credential(first, http).map(Some);
            }
            Source::LogicApps => Audience::Azure(self.tenant.cloud),
        };
        self.credential_for(audience, http).map(Some)
    }

    /// Logic Apps is reported to take 56 resubmissions in five minutes.
    pub fn resubmit_rate(&self, source: Source) -> u32 {
        self.resubmit_rate.map_or(if source == Source::LogicApps { 10 } else { 60 }, NonZeroU32::get)
    }

    fn dataverse_credential(&self, url: &Url, http: Option<&HttpFlags>) -> anyhow::Result<Credential> {
        ensure!(
            http.is_none_or(|http| http.oidc_issuer.is_none() || http.shared_credential),
            "Dataverse is read with the server's own credential, so every signed-in user would see all its runs. If \
             that is meant, add --shared-credential"
        );
        // It is needed for as long as the program runs.
        self.own_credential(Audience::Dataverse(url.origin().ascii_serialization().leak()))
    }

    fn credential_for(&self, audience: Audience, http: Option<&HttpFlags>) -> anyhow::Result<Credential> {
        let Some(issuer) = http.filter(|http| !http.shared_credential).and_then(|http| http.oidc_issuer.as_deref())
        else {
            return self.own_credential(audience);
        };
        let Some(secret) = variable("FLOWDESK_CLIENT_SECRET") else {
            bail!(
                "with sign-in, Flowdesk acts with each user's own rights, which needs --client-id and \
                 FLOWDESK_CLIENT_SECRET. To let all users act with the server's one credential, add --shared-credential"
            );
        };
        let app = App { scopes: audience.scopes(), ..self.tenant.app(Some(issuer))? };
        Ok(Credential::OnBehalfOf(OnBehalfOf::new(audience, app, secret)))
    }

    fn own_credential(&self, audience: Audience) -> anyhow::Result<Credential> {
        if let Some(token) = variable(audience.variable()) {
            let token = token.trim_start_matches("Bearer ");
            let is_plain = token.bytes().all(|byte| byte.is_ascii_graphic());
            ensure!(is_plain, "{} has spaces or line breaks in it", audience.variable());
            return Ok(Credential::Fixed(audience, token.into()));
        }
        if audience.takes_apps() {
            let named = self.tenant.login_url.as_ref().map(ToString::to_string).or(variable("AZURE_AUTHORITY_HOST"));
            let login_url =
                secure_url(&named.unwrap_or_else(|| format!("https://{}", self.tenant.cloud.hosts().login)))
                    .map_err(|why| anyhow!("AZURE_AUTHORITY_HOST: {why}"))?;
            if let Some(workload) = Workload::find(audience, login_url, variable)? {
                return Ok(Credential::Workload(workload));
            }
        }
        Ok(Credential::desk(saved_login()?, audience, self.tenant.tenant.clone()))
    }

    /// Not with `--flow-api`, which names the only host to ask, nor where it might be another account than `main`.
    fn environment_hosts(&self, main: &Credential, http: Option<&HttpFlags>) -> anyhow::Result<Option<Credential>> {
        if self.flow_api.is_some() {
            return Ok(None);
        }
        let credential = self.credential_for(Audience::Environments(self.tenant.cloud), http)?;
        Ok((matches!(main, Credential::Fixed(..)) == matches!(credential, Credential::Fixed(..))).then_some(credential))
    }

    /// Unless it is named, only where the flows' own credential gives a token for it, and the service is Microsoft's own.
    fn graph(&self, main: &Credential, http: Option<&HttpFlags>) -> anyhow::Result<Option<Graph>> {
        let (cloud, audience) = (self.tenant.cloud, Audience::Graph(self.tenant.cloud));
        let has_token = variable(audience.variable()).is_some();
        if !has_token && self.graph_api.is_none() && (self.flow_api.is_some() || matches!(main, Credential::Fixed(..)))
        {
            return Ok(None);
        }
        let origin = self.graph_api.clone().map_or_else(|| format!("https://{}", cloud.graph()).parse(), Ok)?;
        let credential = if has_token { self.own_credential(audience)? } else { self.credential_for(audience, http)? };
        Ok(Some(Graph::new(
            origin,
            credential,
            Duration::from_millis(self.history.settings(true).setup_interval_ms() as u64),
        )))
    }

    fn connections_api(&self) -> anyhow::Result<Option<ConnectionsApi>> {
        if !self.connection_status {
            return Ok(None);
        }
        ensure!(self.tenant.cloud == Cloud::Public, "--connection-status works only in the public cloud");
        let origin = self.connections_api.clone().map_or_else(|| "https://api.powerapps.com".parse(), Ok)?;
        Ok(Some(ConnectionsApi::new(origin, self.own_credential(Audience::Connections)?)))
    }
}
