//! Serving over HTTP or over standard input and output.

use std::io::IsTerminal;
use std::net::{Ipv4Addr, SocketAddr};
use std::sync::Arc;

use anstyle_query::windows::enable_ansi_colors;
use anyhow::{Context, ensure};
use rmcp::ServiceExt;
use tokio::net::TcpListener;
use tokio_util::sync::CancellationToken;
use tracing_subscriber::EnvFilter;

use super::flags::{AppFlags, HttpFlags, LogFormat, variable};
use crate::app::http::{self, Capacity, Guard, Metrics, Origins, SignIn, Site};
use crate::app::mcp::Flowdesk;
use crate::automation::alerts::AlertWatch;
use crate::automation::recovery::Expiry;
use crate::orders;
use crate::platform::identity::{Issuer, Verifier};
use crate::platform::jobs::Jobs;
use crate::platform::outbox::{BacklogGauges, Served};
use crate::platform::store::Store;

impl HttpFlags {
    /// Refuses to be reachable from other machines without sign-in by accident.
    pub fn address(&self) -> anyhow::Result<SocketAddr> {
        let port =
            variable("DEVTUNNEL_PORT").map_or(Ok(3001), |port| port.parse()).context("DEVTUNNEL_PORT is not a port")?;
        let address = self.listen.unwrap_or((Ipv4Addr::LOCALHOST, port).into());
        let is_exposed = !address.ip().is_loopback() || self.public.read()?.is_some();
        ensure!(
            !is_exposed || self.oidc_issuer.is_some() || self.insecure_no_auth,
            "a public URL or a non-loopback address needs sign-in. Give --oidc-issuer and --oidc-audience or, for a trial, --insecure-no-auth"
        );
        Ok(address)
    }

    pub fn verifier(&self) -> Option<Verifier> {
        let issuer = Arc::new(Issuer::new(self.oidc_issuer.as_ref()?));
        Some(Verifier::new(issuer, self.oidc_audience.clone(), self.oidc_scope.clone()))
    }
}

pub async fn over_http(app: AppFlags, flags: HttpFlags) -> anyhow::Result<()> {
    start_logging(app.log_format);
    let (address, public_url) = (flags.address()?, flags.public.read()?);
    let (store, jobs) = (app.data.open().await?, Jobs::default());
    store.note_run_data(app.history.run_data).await?;
    let mut flowdesk = app.flowdesk(&store, &jobs, Some(&flags))?;
    flowdesk.public_url = public_url.as_deref().map(Into::into);
    let sign_in = flags.verifier().map(|verifier| SignIn::new(verifier, flags.rate_limit));
    app.warnings(&store, Some(&flags)).await?.iter().for_each(|doubt| tracing::warn!("{doubt}"));
    let has_preview = sign_in.is_none();
    let lends_credential = !app.data.is_only_demo() && sign_in.is_none();
    if lends_credential && flags.insecure_no_auth && !flags.insecure_allow_writes {
        tracing::warn!("read-only, since anyone may reach real flows; --insecure-allow-writes changes that");
        flowdesk.read_only = true;
    }
    let allowed = flags.allow_origin.clone();
    let guard = Guard {
        origins: if lends_credential { Origins::only(allowed) } else { Origins::with_hosts(allowed) },
        public_url: public_url.as_deref().map(str::parse).transpose()?,
        listens_on_loopback: address.ip().is_loopback(),
    };
    let metrics = Metrics::install(variable("FLOWDESK_METRICS_TOKEN"), &jobs)?;
    let stop = stop_on_signal(&jobs)?;
    let capacity = Arc::new(Capacity::of_process().context("cannot raise the limit on open files")?);
    let site = Site {
        flowdesk: flowdesk.clone(),
        store: store.clone(),
        guard,
        sign_in,
        metrics,
        capacity: capacity.clone(),
        stateless: flags.stateless,
        stop: stop.clone(),
    };

    let listener = TcpListener::bind(address)
        .await
        .with_context(|| format!("cannot listen on {address}; choose another address with --listen"))?;
    start_background_work(&app, Some(&flags), &flowdesk, &store, &jobs)?;
    let mut shown = listener.local_addr()?;
    if shown.ip().is_unspecified() {
        shown.set_ip(Ipv4Addr::LOCALHOST.into());
    }
    println!("MCP:      http://{shown}/mcp");
    public_url.iter().for_each(|url| println!("Public:   {url}/mcp"));
    if has_preview {
        println!("Preview:  http://{shown}/");
    }
    tracing::info!(database = %app.data.location()?, read_only = flowdesk.read_only, "serving");
    http::serve(listener, http::router(site), &capacity, &stop).await;
    shut_down(&store, &jobs).await;
    Ok(())
}

pub async fn over_stdio(app: AppFlags) -> anyhow::Result<()> {
    start_logging(app.log_format);
    let (store, jobs) = (app.data.open().await?, Jobs::default());
    store.note_run_data(app.history.run_data).await?;
    let (flowdesk, stop) = (app.flowdesk(&store, &jobs, None)?, stop_on_signal(&jobs)?);
    app.warnings(&store, None).await?.iter().for_each(|doubt| tracing::warn!("{doubt}"));
    let session = async { anyhow::Ok(flowdesk.clone().serve(rmcp::transport::stdio()).await?.waiting().await?) };
    start_background_work(&app, None, &flowdesk, &store, &jobs)?;
    let served = stop.run_until_cancelled(session).await;
    shut_down(&store, &jobs).await;
    served.transpose().map(drop)
}

fn start_background_work(
    app: &AppFlags,
    http: Option<&HttpFlags>,
    flowdesk: &Flowdesk,
    store: &Store,
    jobs: &Jobs,
) -> anyhow::Result<()> {
    let channels = app.alerts.alert_channels(store)?;
    let mut outboxes = Vec::from_iter(channels.iter().flat_map(|channel| channel.outboxes.clone()));
    jobs.repeat(Arc::new(Expiry(store.clone())));
    if !flowdesk.read_only {
        jobs.repeat(flowdesk.plans.dispatcher.clone());
    }
    for source in flowdesk.sources.all() {
        jobs.repeat(source.history.reader.clone());
        jobs.repeat(source.history.pruner.clone());
        if !outboxes.is_empty() && app.why_no_alerts(http).is_none() {
            jobs.repeat(Arc::new(AlertWatch {
                context: source.clone(),
                channels: channels.clone(),
                names_subjects: app.alerts.alert_subjects,
            }));
        }
    }
    if app.webhook_url.is_some() {
        jobs.repeat(Arc::new(Served { store: store.clone(), destination: orders::DESTINATION }));
    }
    outboxes.extend(flowdesk.orders.outboxes().cloned());
    if !outboxes.is_empty() {
        jobs.repeat(Arc::new(BacklogGauges(store.clone())));
    }
    outboxes.into_iter().for_each(|outbox| jobs.repeat(outbox));
    Ok(())
}

async fn shut_down(store: &Store, jobs: &Jobs) {
    jobs.shut_down().await;
    store.close().await;
    tracing::info!("stopped");
}

fn stop_on_signal(jobs: &Jobs) -> std::io::Result<CancellationToken> {
    #[cfg(unix)]
    let mut terminate = tokio::signal::unix::signal(tokio::signal::unix::SignalKind::terminate())?;
    #[cfg(windows)]
    let mut terminate = tokio::signal::windows::ctrl_close()?;
    let stop = jobs.stopping().clone();
    let stop_on_exit = stop.clone().drop_guard();
    tokio::spawn(async move {
        tokio::select! {
            _ = tokio::signal::ctrl_c() => drop(stop_on_exit),
            _ = terminate.recv() => drop(stop_on_exit),
        }
    });
    Ok(stop)
}

fn start_logging(format: LogFormat) {
    let filter = EnvFilter::new(variable("RUST_LOG").unwrap_or_else(|| "flowdesk=info".into()));
    let logs = tracing_subscriber::fmt().with_env_filter(filter).with_writer(std::io::stderr).with_target(false);
    match format {
        LogFormat::Text => {
            // Windows' console shows colour codes as text unless it is asked not to.
            let has_colours = std::io::stderr().is_terminal() && enable_ansi_colors().unwrap_or(true);
            logs.with_ansi(has_colours).init();
        }
        LogFormat::Json => logs.json().flatten_event(true).with_span_list(false).init(),
    }
}
