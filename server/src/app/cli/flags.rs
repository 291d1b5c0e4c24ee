//! The flags, in groups that subcommands share. Secrets have a variable and no flag.

use std::net::{SocketAddr, ToSocketAddrs};
use std::num::NonZeroU32;

use clap::builder::BoolishValueParser;
use clap::{Args, ValueEnum};
use url::Url;

use crate::app::http::OriginPattern;
use crate::app::mcp::ToolSet;
use crate::automation::inspect::run_data::RunDataMode;
use crate::platform::identity::Cloud;
use crate::platform::net::secure_url;
use crate::platform::outbox::Format;

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum Source {
    /// Made-up flows; needs no account
    Demo,
    /// Your real flows, through an API that Microsoft does not support
    PowerAutomate,
    /// Your solutions' flows and desktop flows, through an API that Microsoft supports; needs --dataverse-url
    Dataverse,
    /// Your Azure Logic Apps, Consumption and Standard
    LogicApps,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum LogFormat {
    Text,
    Json,
}

#[derive(Args)]
#[command(next_help_heading = "Data")]
pub struct DataFlags {
    /// sqlite://PATH or postgres://USER@HOST/NAME [default: a SQLite file in your data folder; the demo has its own]
    #[arg(long, env = "FLOWDESK_DATABASE", value_name = "URL", hide_env_values = true)]
    pub database: Option<String>,
    /// Where runs come from; repeatable [default: demo]
    #[arg(long, env = "FLOWDESK_SOURCE", value_name = "NAME", value_delimiter = ',')]
    source: Vec<Source>,
    /// The currency of a list's amounts, which an import stores with it [default: the catalogue's, else EUR]
    #[arg(long, env = "FLOWDESK_CURRENCY", value_name = "CODE", value_parser = currency)]
    pub currency: Option<String>,
}

impl DataFlags {
    /// Each once, in an order that the flags' does not change.
    pub fn sources(&self) -> Vec<Source> {
        [Source::PowerAutomate, Source::Dataverse, Source::LogicApps, Source::Demo]
            .into_iter()
            .filter(|it| self.source.contains(it) || self.source.is_empty() && *it == Source::Demo)
            .collect()
    }

    pub fn names_database(&self) -> bool {
        self.database.is_some() || !self.source.is_empty()
    }

    pub fn is_only_demo(&self) -> bool {
        self.sources() == [Source::Demo]
    }
}

#[derive(Args)]
#[command(next_help_heading = "Microsoft Entra ID")]
pub struct TenantFlags {
    /// Pins the Entra tenant
    #[arg(long, env = "FLOWDESK_TENANT", value_name = "ID", value_parser = tenant)]
    pub tenant: Option<String>,
    /// Your app registration, for `login` and, with FLOWDESK_CLIENT_SECRET, for acting on each user's behalf
    #[arg(long, env = "FLOWDESK_CLIENT_ID", value_name = "ID")]
    pub client_id: Option<String>,
    /// The Microsoft cloud
    #[arg(long, env = "FLOWDESK_CLOUD", value_name = "NAME", default_value = "public", ignore_case = true)]
    pub cloud: Cloud,
    /// Scheme and host of the sign-in service [default: the cloud's]
    #[arg(long, env = "FLOWDESK_LOGIN_URL", value_name = "URL", value_parser = secure_url)]
    pub login_url: Option<Url>,
}

#[derive(Args)]
#[command(next_help_heading = "History")]
pub struct HistoryFlags {
    /// How often a busy flow is read; a quiet one up to 15 times as seldom. 0: only when somebody asks
    #[arg(long, env = "FLOWDESK_WATCH_INTERVAL", value_name = "SECONDS", default_value = "60")]
    pub watch_interval: u32,
    /// Background requests a minute for each credential, over all replicas
    #[arg(long, env = "FLOWDESK_READ_RATE", value_name = "N", default_value = "120")]
    pub read_rate: NonZeroU32,
    /// How many days runs stay in the history
    #[arg(long, env = "FLOWDESK_KEEP_DAYS", value_name = "N", default_value = "400")]
    pub keep_days: NonZeroU32,
    /// Whose trigger fields are stored; the others' are deleted
    #[arg(long, env = "FLOWDESK_RUN_DATA", value_name = "MODE", default_value = "all")]
    pub run_data: RunDataMode,
}

#[derive(Args)]
#[command(next_help_heading = "Alerts, to the addresses in FLOWDESK_ALERT_URL")]
pub struct AlertFlags {
    /// What the addresses for alerts and approvals take [default: by each one's host, else webhook]
    #[arg(long, env = "FLOWDESK_ALERT_FORMAT", value_name = "NAME", ignore_case = true)]
    pub alert_format: Option<Format>,
    /// Alerts may name business items, and quote errors whole
    #[arg(long, env = "FLOWDESK_ALERT_SUBJECTS", value_parser = BoolishValueParser::new())]
    pub alert_subjects: bool,
}

/// What the server needs on any transport.
#[derive(Args)]
pub struct AppFlags {
    #[command(flatten)]
    pub data: DataFlags,
    #[command(flatten)]
    pub tenant: TenantFlags,
    #[command(flatten)]
    pub history: HistoryFlags,
    #[command(flatten)]
    pub alerts: AlertFlags,
    /// The environment or subscription for calls that name none [default: all]
    #[arg(long, env = "FLOWDESK_ENVIRONMENT", value_name = "ID", help_heading = "Runs and orders")]
    pub environment: Option<String>,
    /// Scheme and host of the Power Automate API [default: the cloud's]
    #[arg(long, env = "FLOWDESK_FLOW_API", value_name = "URL", value_parser = secure_url, help_heading = "Runs and orders")]
    pub flow_api: Option<Url>,
    /// Also list the flows that you see as a Power Automate environment's administrator
    #[arg(long, env = "FLOWDESK_ADMIN", value_parser = BoolishValueParser::new(), help_heading = "Runs and orders")]
    pub admin: bool,
    /// A Dataverse organisation, such as https://contoso.crm4.dynamics.com; repeatable
    #[arg(long, env = "FLOWDESK_DATAVERSE_URL", value_name = "URL", value_delimiter = ',', value_parser = organisation, help_heading = "Runs and orders")]
    pub dataverse_url: Vec<Url>,
    /// An Azure subscription to serve; repeatable [default: all that the credential sees]
    #[arg(long, env = "FLOWDESK_SUBSCRIPTION", value_name = "ID", value_delimiter = ',', value_parser = subscription, help_heading = "Runs and orders")]
    pub subscription: Vec<String>,
    /// Scheme and host of Azure Resource Manager [default: the cloud's]
    #[arg(long, env = "FLOWDESK_ARM_API", value_name = "URL", value_parser = secure_url, help_heading = "Runs and orders")]
    pub arm_api: Option<Url>,
    /// Ask Power Apps which connections are broken. That needs an environment's administrator, and a second token
    #[arg(long, env = "FLOWDESK_CONNECTION_STATUS", value_parser = BoolishValueParser::new(), help_heading = "Runs and orders")]
    pub connection_status: bool,
    /// Scheme and host of the Power Apps API [default: https://api.powerapps.com]
    #[arg(long, env = "FLOWDESK_CONNECTIONS_API", value_name = "URL", value_parser = secure_url, help_heading = "Runs and orders")]
    pub connections_api: Option<Url>,
    /// Scheme and host of Microsoft Graph, for owners' names [default: the cloud's]
    #[arg(long, env = "FLOWDESK_GRAPH_API", value_name = "URL", value_parser = secure_url, help_heading = "Runs and orders")]
    pub graph_api: Option<Url>,
    /// Serve only these tools, of which the model sees at most ten
    #[arg(long, env = "FLOWDESK_TOOLS", value_name = "SET", default_value = "all", help_heading = "Runs and orders")]
    pub tools: ToolSet,
    /// Neither list nor run the tools that write
    #[arg(long, env = "FLOWDESK_READ_ONLY", value_parser = BoolishValueParser::new(), help_heading = "Runs and orders")]
    pub read_only: bool,
    /// Resubmissions a minute, of all plans and replicas together [default: 60; for Logic Apps, 10]
    #[arg(long, env = "FLOWDESK_RESUBMIT_RATE", value_name = "N", help_heading = "Runs and orders")]
    pub resubmit_rate: Option<NonZeroU32>,
    /// How long a plan waits for a trial run before it holds that run's group
    #[arg(
        long,
        env = "FLOWDESK_TRIAL_TIMEOUT",
        value_name = "SECONDS",
        default_value = "300",
        help_heading = "Runs and orders"
    )]
    pub trial_timeout: u64,
    /// A sign-in name or object id that sees all orders, and marks them as ordered or delivered; repeatable
    /// [default: approvers, for their cost centres]
    #[arg(
        long,
        env = "FLOWDESK_PURCHASER",
        value_name = "NAME",
        value_delimiter = ',',
        help_heading = "Runs and orders"
    )]
    pub purchaser: Vec<String>,
    /// Receives each order event, signed with FLOWDESK_WEBHOOK_SECRET
    #[arg(
        long,
        env = "FLOWDESK_WEBHOOK_URL",
        value_name = "URL",
        hide_env_values = true,
        help_heading = "Runs and orders"
    )]
    pub webhook_url: Option<String>,
    /// How logs are written to standard error; RUST_LOG sets the level
    #[arg(long, env = "FLOWDESK_LOG_FORMAT", value_name = "FORMAT", default_value = "text", help_heading = "Logs")]
    pub log_format: LogFormat,
}

#[derive(Args)]
#[command(next_help_heading = "Network and sign-in")]
pub struct HttpFlags {
    /// The address to listen on [default: 127.0.0.1:3001, or the port in DEVTUNNEL_PORT]
    #[arg(long, env = "FLOWDESK_LISTEN", value_name = "ADDR", value_parser = address)]
    pub listen: Option<SocketAddr>,
    #[command(flatten)]
    pub public: PublicUrlFlag,
    /// Another origin that may call the server, such as https://*.example.com; repeatable
    #[arg(long, env = "FLOWDESK_ALLOW_ORIGIN", value_name = "ORIGIN", value_delimiter = ',')]
    pub allow_origin: Vec<OriginPattern>,
    /// Issue no session ids, as replicas behind a load balancer need
    #[arg(long, env = "FLOWDESK_STATELESS", value_parser = BoolishValueParser::new())]
    pub stateless: bool,
    /// Require sign-in, with tokens from this OpenID Connect issuer
    #[arg(long, env = "FLOWDESK_OIDC_ISSUER", value_name = "URL", value_parser = issuer, requires = "oidc_audience")]
    pub oidc_issuer: Option<String>,
    /// An audience that tokens may have; repeatable
    #[arg(long, env = "FLOWDESK_OIDC_AUDIENCE", value_name = "AUD", value_delimiter = ',', requires = "oidc_issuer")]
    pub oidc_audience: Vec<String>,
    /// A scope that tokens must have
    #[arg(long, env = "FLOWDESK_OIDC_SCOPE", value_name = "SCOPE", requires = "oidc_issuer")]
    pub oidc_scope: Option<String>,
    /// Let all signed-in users act on flows with the server's one credential
    #[arg(long, env = "FLOWDESK_SHARED_CREDENTIAL", value_parser = BoolishValueParser::new())]
    pub shared_credential: bool,
    /// Requests a minute for each signed-in user
    #[arg(long, env = "FLOWDESK_RATE_LIMIT", value_name = "N", default_value = "1200")]
    pub rate_limit: NonZeroU32,
    /// Serve beyond this machine without sign-in; with real flows this implies --read-only
    #[arg(long, env = "FLOWDESK_INSECURE_NO_AUTH", value_parser = BoolishValueParser::new())]
    pub insecure_no_auth: bool,
    /// With --insecure-no-auth, let anyone who reaches the server resubmit real runs
    #[arg(long, env = "FLOWDESK_INSECURE_ALLOW_WRITES", value_parser = BoolishValueParser::new())]
    pub insecure_allow_writes: bool,
}

#[derive(Args)]
pub struct PublicUrlFlag {
    /// The server's address behind a tunnel or proxy; MCP_SERVER_URL and MCP_SERVER_DOMAIN work too
    #[arg(long, env = "FLOWDESK_PUBLIC_URL", value_name = "URL")]
    pub public_url: Option<String>,
}

pub fn variable(name: &str) -> Option<String> {
    std::env::var(name).ok().map(|value| value.trim().to_owned()).filter(|value| !value.is_empty())
}

fn currency(text: &str) -> Result<String, &'static str> {
    let is_code = text.len() == 3 && text.bytes().all(|byte| byte.is_ascii_alphabetic());
    is_code.then(|| text.to_uppercase()).ok_or("must be a three-letter code such as EUR")
}

fn subscription(text: &str) -> Result<String, &'static str> {
    let id =
        uuid::Uuid::try_parse(text.trim()).map_err(|_| "must be a subscription's id; `az account list` shows them")?;
    Ok(id.to_string())
}

/// People copy the Web API's address, or that of a page.
fn organisation(text: &str) -> Result<Url, String> {
    secure_url(text.trim())?.join("/").map_err(|error| error.to_string())
}

/// It becomes part of a URL and of a command line.
fn tenant(text: &str) -> Result<String, &'static str> {
    let is_plain = text.starts_with(|c: char| c.is_ascii_alphanumeric())
        && text.chars().all(|c| c.is_ascii_alphanumeric() || "-.".contains(c));
    is_plain.then(|| text.into()).ok_or("must be a tenant's id or domain")
}

/// Kept as it was written, since tokens must name it exactly.
pub fn issuer(text: &str) -> Result<String, String> {
    secure_url(text).map(|_| text.into())
}

fn address(text: &str) -> Result<SocketAddr, &'static str> {
    let addresses = text.to_socket_addrs().into_iter().flatten();
    addresses.min_by_key(SocketAddr::is_ipv6).ok_or("must be a host and a port, such as 127.0.0.1:3001")
}
