//! Requests to one organisation's Web API.

use flowdesk_shared::problem::Code;
use flowdesk_shared::source::Source;
use serde::de::DeserializeOwned;
use url::Url;

use crate::automation::sources::engine::wire::List;
use crate::automation::sources::engine::{Client, Origins, Refusal, Service, below, with_query};
use crate::automation::sources::{Access, Page};
use crate::model::twins::organisation;
use crate::platform::identity::Credential;
use crate::support::error::{Error, Kind, Result};

const SERVICE: Service = Service { name: "Dataverse", source: Source::Dataverse, meaning };
const NAMES: &str = r#"odata.include-annotations="OData.Community.Display.V1.FormattedValue""#;

pub struct Organisation {
    /// Its host, which is the environment's id.
    pub id: String,
    /// See [`organisation`].
    pub name: Option<String>,
    pub client: Client,
    origins: Origins,
}

fn meaning(refusal: &Refusal) -> Option<Error> {
    let privilege = refusal.message.split(|sign: char| !sign.is_alphanumeric()).find(|word| word.starts_with("prv"));
    let why = match (&*refusal.code, privilege) {
        ("0x80040220", Some(name)) => format!(
            "This account lacks the privilege {name} in Dataverse. Add it to its security role, for the whole organisation."
        ),
        ("0x80072560", _) => {
            "This account is no user of the Dataverse organisation. Add it as an application user.".into()
        }
        _ => return None,
    };
    Some(Kind::Refused.because(why).coded(Code::AccessDenied))
}

impl Organisation {
    pub fn new(url: Url, credential: Credential) -> Self {
        let id = url[url::Position::BeforeHost..url::Position::AfterPort].to_owned();
        // Its paging links may lead to its own origin only.
        Self {
            id,
            name: organisation(&url),
            client: Client::new(SERVICE, credential),
            origins: Origins::new(Some(url), "invalid", &[]),
        }
    }

    pub fn url(&self, path: &[&str], query: &str) -> Result<Url> {
        let url = below(self.origins.api.clone(), &[&["api", "data", "v9.2"], path].concat())?;
        Ok(if query.is_empty() { url } else { with_query(url, query) })
    }

    pub async fn get<T: DeserializeOwned>(&self, access: &Access, url: Url) -> Result<T> {
        self.client.get_preferring(access, url, NAMES).await
    }

    /// `link` is an earlier page's `next`. A row that cannot be read fails the page, since it may be a failure.
    pub async fn page<T: DeserializeOwned>(
        &self,
        access: &Access,
        first: Url,
        link: Option<&str>,
        size: i64,
    ) -> Result<Page<T>> {
        let url = link.map_or(Ok(first), |link| self.origins.paging_link(link))?;
        let list: List<T> =
            self.client.get_preferring(access, url, &format!("odata.maxpagesize={size},{NAMES}")).await?;
        let Page { items, next } = list.into();
        let odd = || Kind::Unclear.because("A row in the answer of Dataverse cannot be read.");
        Ok(Page { items: items.into_iter().collect::<Option<_>>().ok_or_else(odd)?, next })
    }
}
