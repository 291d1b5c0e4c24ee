//! Signs one person in, by browser or by device code.

mod key_store;
mod redirect;
mod saved;

use anyhow::{Context, anyhow};
use oauth2::basic::{BasicClient, BasicTokenResponse};
use oauth2::{
    AuthUrl, ClientId, CsrfToken, DeviceAuthorizationUrl, ErrorResponse, HttpRequest, HttpResponse, PkceCodeChallenge,
    RedirectUrl, RequestTokenError, Scope, StandardDeviceAuthorizationResponse, TokenResponse, TokenUrl,
};
use url::Url;

use super::entra::{App, endpoint, explain};
use super::{Audience, Cloud};
use crate::platform::net;

pub use key_store::system_key_store;
use redirect::Redirect;
pub use saved::{Guard, SavedLogin};

/// The code flow with PKCE. `show` gets the address that the user must open.
pub async fn by_browser(app: &App, saved: &SavedLogin, show: impl FnOnce(&Url)) -> anyhow::Result<Guard> {
    let endpoints = app.authority.endpoints().await?;
    let token_url = endpoint(endpoints.token_endpoint, "token")?;
    let redirect = Redirect::listen().await?;
    let client = BasicClient::new(ClientId::new(app.client_id.clone()))
        .set_auth_uri(AuthUrl::from_url(endpoint(endpoints.authorization_endpoint, "authorization")?))
        .set_token_uri(TokenUrl::from_url(token_url.clone()))
        .set_redirect_uri(RedirectUrl::new(redirect.url()?)?);

    let (challenge, verifier) = PkceCodeChallenge::new_random_sha256();
    let (url, state) =
        client.authorize_url(CsrfToken::new_random).add_scopes(scopes(app)).set_pkce_challenge(challenge).url();
    show(&url);
    let code = redirect.code(state).await?;
    let tokens = client.exchange_code(code).set_pkce_verifier(verifier).request_async(&send).await.map_err(failure)?;
    save(app, saved, &token_url, &tokens)
}

/// The device code flow. `show` gets the address and the code to type there.
pub async fn by_device_code(app: &App, saved: &SavedLogin, show: impl FnOnce(&str, &str)) -> anyhow::Result<Guard> {
    let endpoints = app.authority.endpoints().await?;
    let token_url = endpoint(endpoints.token_endpoint, "token")?;
    let device_url = endpoint(endpoints.device_authorization_endpoint, "device code")?;
    let client = BasicClient::new(ClientId::new(app.client_id.clone()))
        .set_device_authorization_url(DeviceAuthorizationUrl::from_url(device_url))
        .set_token_uri(TokenUrl::from_url(token_url.clone()));

    let device: StandardDeviceAuthorizationResponse =
        client.exchange_device_code().add_scopes(scopes(app)).request_async(&send).await.map_err(failure)?;
    show(device.verification_uri(), device.user_code().secret());
    let poll = client.exchange_device_access_token(&device).request_async(&send, tokio::time::sleep, None);
    save(app, saved, &token_url, &poll.await.map_err(failure)?)
}

fn scopes(app: &App) -> impl Iterator<Item = Scope> {
    app.scopes.split(' ').map(|scope| Scope::new(scope.into()))
}

fn save(app: &App, saved: &SavedLogin, token_url: &Url, tokens: &BasicTokenResponse) -> anyhow::Result<Guard> {
    let refresh_token =
        tokens.refresh_token().context("the sign-in gave no refresh token; allow the app offline_access")?;
    saved.create(app, token_url, refresh_token.secret())
}

/// oauth2's own client is built on an older reqwest.
async fn send(request: HttpRequest) -> reqwest::Result<HttpResponse> {
    let answer = net::CLIENT.execute(request.try_into()?).await?;
    let mut response = HttpResponse::default();
    *response.status_mut() = answer.status();
    *response.headers_mut() = answer.headers().clone();
    *response.body_mut() = answer.bytes().await?.into();
    Ok(response)
}

/// The sign-in asks for Power Automate, whose remedies are the same in every cloud.
fn refused(error: &str) -> crate::support::error::Error {
    explain(Audience::Flows(Cloud::Public), error)
}

fn failure(error: RequestTokenError<reqwest::Error, impl ErrorResponse + 'static>) -> anyhow::Error {
    match error {
        RequestTokenError::ServerResponse(refusal) => refused(&refusal.to_string()).into(),
        RequestTokenError::Request(error) => anyhow!("cannot reach the sign-in service: {}", net::describe(error)),
        other => anyhow!("the sign-in service gave no usable answer: {other}"),
    }
}
