//! People's names and whether their accounts still work, from Microsoft Graph.

use std::sync::Arc;
use std::time::Duration;

use flowdesk_shared::problem::Code;
use flowdesk_shared::source::Source;
use serde::Deserialize;
use url::Url;

use crate::automation::sources::engine::wire::NAME_CHARS;
use crate::automation::sources::engine::{Client, Refusal, Service, below, with_query};
use crate::automation::sources::{Access, Person};
use crate::platform::cache::{Cache, cache};
use crate::platform::identity::Credential;
use crate::support::error::{Error, Kind, Result};
use crate::support::text::tidy;

const SERVICE: Service = Service { name: "Microsoft Graph", source: Source::PowerAutomate, meaning };
const GONE: &str = "Request_ResourceNotFound";

pub struct Graph {
    origin: Url,
    client: Client,
    /// By user and id.
    known: Cache<(Arc<str>, String), Person>,
    /// By user, so that a credential without the permission is not tried for each name.
    refusals: Cache<Arc<str>, Error>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct User {
    display_name: Option<String>,
    mail: Option<String>,
    user_principal_name: Option<String>,
    /// The basic permission leaves it out.
    account_enabled: Option<bool>,
}

fn meaning(refusal: &Refusal) -> Option<Error> {
    (refusal.code == GONE)
        .then(|| Kind::NotFound.because("There is no such user.").coded(Code::NotAvailable).about(GONE))
}

impl Graph {
    /// Its answers are kept for `lifetime`.
    pub fn new(origin: Url, credential: Credential, lifetime: Duration) -> Self {
        Self {
            origin,
            client: Client::new(SERVICE, credential),
            known: cache(20_000, lifetime),
            refusals: cache(10_000, lifetime),
        }
    }

    pub(super) async fn person(&self, access: &Access, id: &str) -> Result<Person> {
        if let Some(refusal) = self.refusals.get(&access.caller.id).await {
            return Err(refusal);
        }
        let person = self.known.try_get_with((access.user(), id.to_lowercase()), self.read(access, id)).await;
        if let Some(refusal) = person.as_ref().err().filter(|error| !error.is_outage()) {
            self.refusals.insert(access.caller.id.clone(), Error::clone(refusal)).await;
        }
        Ok(person?)
    }

    async fn read(&self, access: &Access, id: &str) -> Result<Person> {
        let url = below(self.origin.clone(), &["v1.0", "users", id])?;
        let url = with_query(url, "$select=displayName,mail,userPrincipalName,accountEnabled");
        // A challenge from Graph must not send the user to sign in for a name.
        match self.client.get::<User>(&access.without_challenges(), url).await {
            Ok(user) => Ok(Person {
                name: user.display_name.map(|name| tidy(&name, NAME_CHARS)),
                addresses: user.mail.into_iter().chain(user.user_principal_name).collect(),
                has_left: user.account_enabled == Some(false),
            }),
            Err(error) if error.problem.detail.as_deref() == Some(GONE) => {
                Ok(Person { has_left: true, ..Person::default() })
            }
            Err(error) => Err(error),
        }
    }
}
