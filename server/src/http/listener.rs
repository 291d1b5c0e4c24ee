//! Accepts connections. `axum::serve` would let a client send its headers for ever.

use std::time::Duration;

use axum::Router;
use axum::serve::Listener;
use hyper::server::conn::http1;
use hyper::service::{Service, service_fn};
use hyper_util::rt::{TokioIo, TokioTimer};
use hyper_util::server::graceful::GracefulShutdown;
use hyper_util::service::TowerToHyperService;
use tokio::net::TcpListener;
use tokio_util::sync::CancellationToken;

/// Also how long an idle connection is kept.
const HEADER_TIMEOUT: Duration = Duration::from_secs(30);
/// Longer than any tool call.
const SHUTDOWN_PATIENCE: Duration = Duration::from_secs(12);

/// Serves until `stop`, and then finishes the requests that are under way.
pub async fn serve(mut listener: TcpListener, router: Router, stop: &CancellationToken) {
    let (connections, router) = (GracefulShutdown::new(), TowerToHyperService::new(router));
    let mut http = http1::Builder::new();
    http.timer(TokioTimer::new()).header_read_timeout(HEADER_TIMEOUT).max_buf_size(64 << 10);
    while let Some((socket, peer)) = stop.run_until_cancelled(Listener::accept(&mut listener)).await {
        socket.set_nodelay(true).ok();
        let router = router.clone();
        let service = service_fn(move |mut request| {
            request.extensions_mut().insert(peer);
            router.call(request)
        });
        tokio::spawn(connections.watch(http.serve_connection(TokioIo::new(socket), service)));
    }
    drop(listener);
    tokio::time::timeout(SHUTDOWN_PATIENCE, connections.shutdown()).await.ok();
}
