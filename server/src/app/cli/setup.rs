//! From flags to the server's parts.

use std::collections::BTreeSet;
use std::num::NonZeroU32;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context as _, anyhow, bail, ensure};
use url::Url;

use super::flags::{AppFlags, DataFlags, HistoryFlags, HttpFlags, PublicUrlFlag, Source, TenantFlags, variable};
use crate::app::mcp::Flowdesk;
use crate::automation::PlanSettings;
use crate::automation::history;
use crate::automation::recovery::plans::Plans;
use crate::automation::{Context, Router};
use crate::orders::{self, Orders};
use crate::platform::identity::login::{SavedLogin, system_key_store};
use crate::platform::identity::{App, Authority, Issuer};
use crate::platform::jobs::Jobs;
use crate::platform::net::secure_url;
use crate::platform::outbox::{Outbox, Webhook};
use crate::platform::store::{Location, Store};

const REAL_DATABASE: &str = "flowdesk.db";

fn data_folder() -> anyhow::Result<PathBuf> {
    let folder =
        variable("FLOWDESK_DATA_DIR").map(PathBuf::from).or_else(|| Some(dirs::data_local_dir()?.join("flowdesk")));
    folder.context("this account has no data folder; set FLOWDESK_DATA_DIR")
}

pub fn saved_login() -> anyhow::Result<SavedLogin> {
    let key_store = match variable("FLOWDESK_KEY_STORE").as_deref() {
        None | Some("system") => system_key_store(),
        Some("off") => None,
        Some(_) => bail!("FLOWDESK_KEY_STORE must be system or off"),
    };
    SavedLogin::in_folder(&data_folder()?, key_store.as_deref())
}

impl DataFlags {
    pub fn location(&self) -> anyhow::Result<Location> {
        let file = if self.is_only_demo() { "demo.db" } else { REAL_DATABASE };
        self.database.as_ref().map_or_else(|| Ok(Location::Sqlite(data_folder()?.join(file))), |url| url.parse())
    }

    /// For a command on the data, which must not take the demo's by a slip.
    pub fn meant_location(&self) -> anyhow::Result<Location> {
        ensure!(
            self.names_database() || !data_folder()?.join(REAL_DATABASE).exists(),
            "the data folder has a database for real flows, beside the demo's. Say which is meant, with the server's \
             --source (such as power-automate, or demo) or --database"
        );
        self.location()
    }

    pub async fn open(&self) -> anyhow::Result<Store> {
        let location = self.location()?;
        let store = Store::open(&location).await?;
        store.fill_search_texts().await.with_context(|| format!("cannot use the database {location}"))?;
        Ok(store)
    }

    /// A mistyped path makes a new, empty database, so the reader is told which one answered.
    pub async fn open_named(&self) -> anyhow::Result<Store> {
        eprintln!("Reading {}.", self.meant_location()?);
        self.open().await
    }
}

impl TenantFlags {
    /// With an issuer, that is where users sign in unless `--login-url` says otherwise.
    pub fn app(&self, issuer: Option<&str>) -> anyhow::Result<App> {
        let client_id =
            self.client_id.clone().context("--client-id is missing: give the id of your app registration")?;
        let authority = match (issuer, &self.login_url) {
            (Some(issuer), None) => Authority::Discovered(Arc::new(Issuer::new(issuer))),
            (_, login_url) => Authority::Tenant {
                login_url: login_url
                    .clone()
                    .map_or_else(|| format!("https://{}", self.cloud.hosts().login).parse(), Ok)?,
                tenant: self.tenant.clone().context("--tenant is missing: give your tenant's id or domain")?,
            },
        };
        Ok(App { authority, client_id, scopes: self.cloud.flow_scopes() })
    }
}

impl HistoryFlags {
    pub fn settings(&self, has_own_credential: bool) -> history::Settings {
        let Self { watch_interval, read_rate, keep_days, run_data } = *self;
        let watch_interval = Duration::from_secs(watch_interval.into());
        history::Settings { watch_interval, read_rate, keep_days, run_data, has_own_credential }
    }
}

impl PublicUrlFlag {
    /// With neither `/mcp` nor a slash at its end.
    pub fn read(&self) -> anyhow::Result<Option<String>> {
        let domain = || Some(format!("https://{}", variable("MCP_SERVER_DOMAIN")?));
        let Some(given) = self.public_url.clone().or_else(|| variable("MCP_SERVER_URL")).or_else(domain) else {
            return Ok(None);
        };
        let url = Url::parse(given.trim()).ok().filter(|url| matches!(url.scheme(), "http" | "https"));
        let url = url
            .with_context(|| format!("the public URL must be one such as https://flowdesk.example.com, not {given}"))?;
        let path = url.path().trim_end_matches('/').trim_end_matches("/mcp");
        Ok(Some(format!("{}{path}", url.origin().ascii_serialization())))
    }
}

impl HttpFlags {
    /// An MCP client asks for the scope together with the server's URL, and Entra ID takes only a pair that matches.
    fn scope_warning(&self) -> Option<String> {
        let (url, name) =
            (self.public.read().ok()??, self.oidc_scope.as_ref()?.strip_prefix("api://")?.rsplit('/').next()?);
        Some(format!(
            "Entra ID refuses an api:// scope to clients that name the server's URL, such as VS Code (AADSTS9010010). \
             Add {url}/mcp to the app's Application ID URIs, and give --oidc-scope {url}/mcp/{name}."
        ))
    }
}

impl AppFlags {
    pub fn router(&self, store: &Store, jobs: &Jobs, http: Option<&HttpFlags>) -> anyhow::Result<Router> {
        let of_source = |source| self.context_of(source, store, jobs, http, self.environment.clone());
        let all = self.data.sources().into_iter().map(of_source).collect::<anyhow::Result<_>>()?;
        Ok(Router::new(all, self.environment.clone()))
    }

    /// No background reader runs beside a command, so nothing may be left to one.
    pub async fn router_for_command(&mut self) -> anyhow::Result<Router> {
        self.history.watch_interval = 0;
        let store = self.data.open_named().await?;
        // A command that lacks the server's flag must not store what the server does not.
        self.history.run_data = self.history.run_data.max(store.served_run_data().await?);
        self.router(&store, &Jobs::default(), None)
    }

    pub fn context_of(
        &self,
        chosen: Source,
        store: &Store,
        jobs: &Jobs,
        http: Option<&HttpFlags>,
        environment: Option<String>,
    ) -> anyhow::Result<Context> {
        let (source, has_own_credential) = self.source(chosen, store, http)?;
        let settings = PlanSettings {
            resubmit_interval: Duration::from_secs(60) / self.resubmit_rate(chosen),
            cancel_interval: Duration::from_secs(60) / self.resubmit_rate.map_or(60, NonZeroU32::get),
            trial_timeout: Duration::from_secs(self.trial_timeout),
        };
        Ok(Context::new(source, store, jobs, environment, settings, self.history.settings(has_own_credential)))
    }

    pub fn flowdesk(&self, store: &Store, jobs: &Jobs, http: Option<&HttpFlags>) -> anyhow::Result<Flowdesk> {
        let (outbox, channels) = (self.order_outbox(store)?, self.alerts.approval_channels(store)?);
        let orders = Orders::new(store.clone(), self.data.currency.clone(), &self.purchaser, outbox, channels);
        let sources = self.router(store, jobs, http)?;
        Ok(Flowdesk {
            plans: Plans::new(&sources),
            sources,
            orders,
            tool_set: self.tools,
            read_only: self.read_only,
            public_url: None,
        })
    }

    /// What is allowed, but may be a slip. Each has its remedy.
    pub async fn warnings(&self, store: &Store, http: Option<&HttpFlags>) -> anyhow::Result<Vec<String>> {
        let has_sign_in = http.is_some_and(|http| http.oidc_issuer.is_some());
        let mut warnings = orders::warnings(store, self.data.currency.as_deref(), has_sign_in).await?;
        let alerts = self.alerts.outboxes(store).unwrap_or_default();
        let (purchasing, approvals) =
            (self.order_outbox(store).ok().flatten(), self.alerts.approval_channels(store).unwrap_or_default());
        let outboxes = purchasing.iter().chain(&alerts).chain(&approvals);
        warnings.extend(BTreeSet::from_iter(outboxes.filter_map(|outbox| outbox.warning())));
        warnings.extend(http.and_then(HttpFlags::scope_warning));
        warnings.extend(self.why_no_alerts(http).filter(|_| !alerts.is_empty()).map(String::from));
        Ok(warnings)
    }

    pub fn why_no_alerts(&self, http: Option<&HttpFlags>) -> Option<&'static str> {
        let is_on_behalf = http.is_some_and(|http| http.oidc_issuer.is_some() && !http.shared_credential);
        if self.history.watch_interval == 0 {
            Some("No alerts are raised, since --watch-interval 0 turns the background reader off.")
        } else if is_on_behalf && !self.data.is_only_demo() {
            Some(
                "No alerts are raised, since the server reads with its users' own rights, and a channel has other \
                 readers. Run one more Flowdesk on this database, with a credential of its own.",
            )
        } else {
            None
        }
    }

    pub fn order_outbox(&self, store: &Store) -> anyhow::Result<Option<Arc<Outbox>>> {
        let Some(url) = &self.webhook_url else { return Ok(None) };
        let url = secure_url(url).map_err(|why| anyhow!("--webhook-url: {why}"))?;
        let secret = variable("FLOWDESK_WEBHOOK_SECRET")
            .context("--webhook-url needs FLOWDESK_WEBHOOK_SECRET, with which events are signed")?;
        Ok(Some(Outbox::new(store.clone(), orders::DESTINATION, Webhook::new(url, &secret)?)))
    }
}
