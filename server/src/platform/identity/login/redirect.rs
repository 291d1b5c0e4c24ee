//! Receives the browser on loopback after the user has signed in.

use std::collections::HashMap;
use std::time::Duration;

use anyhow::Context;
use axum::{Router, extract::Query, http::StatusCode, routing::get};
use oauth2::{AuthorizationCode, CsrfToken};
use tokio::net::TcpListener;
use tokio_util::sync::CancellationToken;

use super::refused;

pub struct Redirect(TcpListener);

impl Redirect {
    pub async fn listen() -> std::io::Result<Self> {
        TcpListener::bind("127.0.0.1:0").await.map(Self)
    }

    /// Entra ID ignores the port of a redirect URI only if its host is `localhost`.
    pub fn url(&self) -> std::io::Result<String> {
        Ok(format!("http://localhost:{}", self.0.local_addr()?.port()))
    }

    pub async fn code(self, state: CsrfToken) -> anyhow::Result<AuthorizationCode> {
        let (sender, mut answers) = tokio::sync::mpsc::channel(1);
        let done = CancellationToken::new();
        let finished = done.clone().cancelled_owned();
        let receive = move |Query(query): Query<HashMap<String, String>>| async move {
            if query.get("state") != Some(state.secret()) {
                return (StatusCode::BAD_REQUEST, "This is not the sign-in that Flowdesk started.");
            }
            sender.try_send(query).ok();
            done.cancel();
            (StatusCode::OK, "You can close this tab and return to the terminal.")
        };
        let serve = axum::serve(self.0, Router::new().route("/", get(receive))).with_graceful_shutdown(finished);
        let server = tokio::spawn(serve.into_future());

        let answer = tokio::time::timeout(Duration::from_secs(600), answers.recv()).await.ok().flatten();
        let mut query = answer.context("nobody signed in within 10 minutes; try --device-code")?;
        // Lets the browser have its page, but does not wait for its spare connections.
        tokio::time::timeout(Duration::from_secs(1), server).await.ok();
        match query.remove("code") {
            Some(code) => Ok(AuthorizationCode::new(code)),
            None => {
                let words: Vec<_> =
                    ["error", "error_description"].iter().filter_map(|key| query.remove(*key)).collect();
                Err(refused(&words.join(": ")).into())
            }
        }
    }
}
