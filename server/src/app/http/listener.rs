//! Accepts connections. `axum::serve` would let a client send its headers for ever.

use std::time::Duration;

use axum::Router;
use axum::serve::Listener;
use futures_util::FutureExt;
use hyper::server::conn::http1;
use hyper::service::{Service, service_fn};
use hyper_util::rt::{TokioIo, TokioTimer};
use hyper_util::server::graceful::GracefulShutdown;
use hyper_util::service::TowerToHyperService;
use tokio::net::TcpListener;
use tokio_util::sync::CancellationToken;

use super::Capacity;

/// Also how long an idle connection is kept.
const HEADER_TIMEOUT: Duration = Duration::from_secs(30);
/// For a connection beyond the limit, which keeps others waiting.
const DOORSTEP_TIMEOUT: Duration = Duration::from_secs(1);
/// Longer than any tool call.
const SHUTDOWN_PATIENCE: Duration = Duration::from_secs(12);

/// Serves until `stop`, and then finishes the requests that are under way.
pub async fn serve(mut listener: TcpListener, router: Router, capacity: &Capacity, stop: &CancellationToken) {
    let (connections, router) = (GracefulShutdown::new(), TowerToHyperService::new(router));
    let mut lasting = http1::Builder::new();
    lasting.timer(TokioTimer::new()).header_read_timeout(HEADER_TIMEOUT).max_buf_size(64 << 10);
    let mut brief = lasting.clone();
    brief.header_read_timeout(DOORSTEP_TIMEOUT).keep_alive(false);
    while let Some((socket, peer)) = stop.run_until_cancelled(Listener::accept(&mut listener)).await {
        let (http, place, full) = match capacity.connections.take() {
            Ok(place) => (&lasting, place, None),
            Err(full) => (&brief, capacity.doorstep.clone().acquire_owned().await.expect("never closed"), Some(full)),
        };
        socket.set_nodelay(true).ok();
        let router = router.clone();
        let service = service_fn(move |mut request| {
            request.extensions_mut().insert(peer);
            if let Some(full) = full {
                request.extensions_mut().insert(full);
            }
            router.call(request)
        });
        let connection = connections.watch(http.serve_connection(TokioIo::new(socket), service));
        tokio::spawn(connection.map(|_| drop(place)));
    }
    drop(listener);
    tokio::time::timeout(SHUTDOWN_PATIENCE, connections.shutdown()).await.ok();
}
