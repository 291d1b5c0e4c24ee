//! Who is calling, and the tokens with which Flowdesk acts for them.

mod audience;
mod azure_cli;
mod claims;
mod cloud;
mod credential;
mod entra;
mod issuer;
pub mod login;
mod on_behalf_of;
mod token;
mod verifier;
mod workload;

use std::sync::{Arc, OnceLock};

pub use audience::Audience;
pub use cloud::Cloud;
pub use credential::Credential;
pub use entra::{App, Authority};
pub use issuer::Issuer;
pub use on_behalf_of::OnBehalfOf;
pub use verifier::{Rejection, Verifier};
pub use workload::Workload;

const LOCAL_ID: &str = "local";

/// Owns orders, plans and cached runs. Not `Debug`, since it holds a token.
#[derive(Clone)]
pub struct Caller {
    /// The issuer and the user's id there.
    pub id: Arc<str>,
    /// For trails and histories.
    pub name: String,
    /// `None` without sign-in, and for the owner of background work.
    pub account: Option<Arc<Account>>,
    /// Only ever sent back to its issuer, to be exchanged.
    token: Option<Arc<str>>,
    /// When that token ends.
    pub expires_at: Option<i64>,
    /// Shared by the copies made for one request. `None` unless the client has said that it acts on a challenge.
    claims_challenge: Option<Arc<OnceLock<String>>>,
}

/// A user as their directory knows them.
pub struct Account {
    /// Entra ID's tenant id; for another issuer, its URL.
    pub tenant: String,
    /// Entra ID's object id; for another issuer, the subject.
    pub object_id: String,
    /// The sign-in names, in lower case. A guest has none that could be trusted.
    pub member_names: Vec<String>,
}

impl Caller {
    /// The one user of a server without sign-in, who may do everything.
    pub fn local() -> Self {
        Self::absent(LOCAL_ID, "local user")
    }

    /// The owner of background work, of whom only the stored id and name are known.
    pub fn absent(id: &str, name: &str) -> Self {
        Self { id: id.into(), name: name.into(), account: None, token: None, expires_at: None, claims_challenge: None }
    }

    /// The claims, as JSON, that this request's token turned out to lack for the service.
    pub fn claims_challenge(&self) -> Option<&str> {
        self.claims_challenge.as_ref()?.get().map(String::as_str)
    }

    pub fn without_challenges(&self) -> Self {
        Self { claims_challenge: None, ..self.clone() }
    }

    pub fn is_local(&self) -> bool {
        &*self.id == LOCAL_ID
    }
}
