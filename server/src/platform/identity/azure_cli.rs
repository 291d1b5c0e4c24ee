//! Borrows the sign-in of the Azure CLI.

use std::process::Stdio;
use std::time::Duration;

use serde::Deserialize;

use super::Audience;
use super::token::Token;
use crate::support::error::{Kind, Result};
use crate::support::text::tidy;

/// Plain `az login` fails for an account without an Azure subscription, as most Microsoft 365 users are.
const WAYS_TO_SIGN_IN: &str = "Run `az login --allow-no-subscriptions` or `flowdesk login`";
const WAYS_INTO_AZURE: &str = "Run `az login`, set AZURE_CLIENT_SECRET with its app and tenant, on a virtual machine set \
    AZURE_TOKEN_CREDENTIALS=ManagedIdentityCredential";

#[derive(Deserialize)]
struct Output {
    #[serde(rename = "accessToken")]
    access_token: String,
    /// Unix seconds; versions before 2.54 lack it.
    #[serde(default)]
    expires_on: serde_json::Value,
}

pub(super) async fn token(audience: Audience, tenant: Option<&str>) -> Result<Token> {
    let (name, variable) = (audience.name(), audience.variable());
    let remedy = if matches!(audience, Audience::Azure(_)) { WAYS_INTO_AZURE } else { WAYS_TO_SIGN_IN };
    let failed =
        |cause: &str| Kind::Credential.because(format!("No token for {name}: {cause}. {remedy}, or set {variable}."));
    // `which` also finds az.cmd, which Windows would not start under the name "az".
    let program = which::which("az").map_err(|_| failed("the Azure CLI is not installed"))?;
    let mut command = tokio::process::Command::new(program);
    command
        .args(["account", "get-access-token", "--output", "json", "--resource"])
        .arg(audience.resource())
        .args(tenant.iter().flat_map(|tenant| ["--tenant", tenant]))
        .stdin(Stdio::null())
        .kill_on_drop(true);
    let output = tokio::time::timeout(Duration::from_secs(30), command.output())
        .await
        .map_err(|_| failed("the Azure CLI did not answer"))?
        .map_err(|error| failed(&format!("the Azure CLI did not start ({error})")))?;
    let Ok(output) = serde_json::from_slice::<Output>(&output.stdout) else {
        // Warnings come first, and would crowd out the error.
        let said = String::from_utf8_lossy(&output.stderr);
        let said = tidy(&said[said.find("ERROR:").unwrap_or(0)..], 300);
        return Err(failed(&format!("the Azure CLI said \"{said}\"")));
    };
    Ok(Token::until(output.access_token, &output.expires_on))
}
