//! Who is calling, and the tokens with which Flowdesk acts for them.

mod azure_cli;
mod cloud;
mod credential;
mod entra;
mod issuer;
pub mod login;
mod on_behalf_of;
mod verifier;

use std::sync::Arc;

pub use cloud::Cloud;
pub use credential::Credential;
pub use entra::{App, Authority};
pub use issuer::Issuer;
pub use on_behalf_of::OnBehalfOf;
pub use verifier::{Rejection, Verifier};

const LOCAL_ID: &str = "local";

/// Owns orders, plans and cached runs. Not `Debug`, since it holds a token.
#[derive(Clone)]
pub struct Caller {
    /// The issuer and the user's id there.
    pub id: Arc<str>,
    /// For trails and histories.
    pub name: String,
    /// How a list of approvers may name this user, in lower case.
    pub approver_names: Vec<String>,
    /// Only ever sent back to its issuer, to be exchanged.
    token: Option<Arc<str>>,
}

impl Caller {
    /// The one user of a server without sign-in, who may do everything.
    pub fn local() -> Self {
        Self::absent(LOCAL_ID, "local user")
    }

    /// The owner of background work, of whom only the stored id and name are known.
    pub fn absent(id: &str, name: &str) -> Self {
        Self { id: id.into(), name: name.into(), approver_names: Vec::new(), token: None }
    }

    pub fn is_local(&self) -> bool {
        &*self.id == LOCAL_ID
    }
}
