//! One service's API: its lists page by page, and the other ways to try where the usual one is closed.

use flowdesk_shared::problem::Code;
use reqwest::header::HeaderMap;
use serde::de::DeserializeOwned;
use url::Url;

use super::wire::List;
use super::{Client, Origins};
use crate::automation::sources::{Access, Link, Output, Page, Paging, Partial};
use crate::support::error::{Error, Kind, Result};

/// Another way to the same thing.
pub trait Detour: Send + Sync {
    /// Where to ask after `error`. Only for errors that rule out that a write had its effect.
    fn instead(&self, url: &Url, error: &Error) -> Option<Url>;

    /// If it leads to another host, which needs its own token.
    fn client(&self) -> Option<&Client> {
        None
    }

    /// Whether a paging link leads to that host.
    fn serves(&self, _link: &Url) -> bool {
        false
    }
}

/// An item of a list.
pub trait Listed: DeserializeOwned {
    /// Tells it from the list's other items.
    fn key(&self) -> &str;
}

pub struct Api {
    pub client: Client,
    pub(super) origins: Origins,
    detours: Vec<Box<dyn Detour>>,
}

impl Api {
    pub fn new(client: Client, origins: Origins, detours: Vec<Box<dyn Detour>>) -> Self {
        Self { client, origins, detours }
    }

    pub async fn get<T: DeserializeOwned>(&self, access: &Access, url: Url) -> Result<T> {
        let error = match self.client.get(access, url.clone()).await {
            Ok(found) => return Ok(found),
            Err(error) => error,
        };
        let Some((client, url)) = self.detour(&url, &error) else { return Err(error) };
        client.get(access, url).await.map_err(|second| more_telling(error, second))
    }

    pub async fn post(&self, access: &Access, url: Url) -> Result<HeaderMap> {
        let error = match self.client.post(access, url.clone(), None).await {
            Err(error) if error.kind != Kind::Unclear => error,
            answer => return answer,
        };
        let Some((client, url)) = self.detour(&url, &error) else { return Err(error) };
        client.post(access, url, None).await.map_err(|second| more_telling(error, second))
    }

    /// `link` is an earlier page's `next`. An item that cannot be read is `None`.
    pub async fn page<T: DeserializeOwned>(
        &self,
        access: &Access,
        first: Url,
        link: Option<&str>,
    ) -> Result<Page<Option<T>>> {
        let elsewhere = link.and_then(|link| {
            let link = Url::parse(link).ok()?;
            Some((self.detours.iter().find(|detour| detour.serves(&link))?.client()?, link))
        });
        let list: List<T> = match elsewhere {
            Some((client, link)) => client.get(access, link).await?,
            None => self.get(access, link.map_or(Ok(first), |link| self.origins.paging_link(link))?).await?,
        };
        Ok(list.into())
    }

    /// Reads pages until the last. Fails only if the first does.
    pub async fn pages<T: Listed>(&self, access: &Access, first: Url) -> Result<Partial<T>> {
        let (mut paging, mut items, mut is_whole) = (Paging::default(), Vec::new(), true);
        while !paging.has_ended() {
            match async { self.page(access, first.clone(), paging.link()?.as_deref()).await }.await {
                Ok(page) => {
                    is_whole &= page.items.iter().all(Option::is_some);
                    items.extend(paging.take(page.readable(), T::key));
                }
                Err(error) if items.is_empty() => return Err(error),
                Err(error) => return Ok(Partial { items, error: Some(error) }),
            }
        }
        let odd = || Kind::Unclear.because("An item in the service's list cannot be read.");
        Ok(Partial { items, error: (!is_whole).then(odd) })
    }

    pub async fn content(&self, access: &Access, link: &Link, max_bytes: usize) -> Result<Output> {
        self.client.content(access, self.origins.content_link(&link.uri)?, max_bytes).await
    }

    fn detour(&self, url: &Url, error: &Error) -> Option<(&Client, Url)> {
        let mut detours = self.detours.iter();
        detours.find_map(|detour| Some((detour.client().unwrap_or(&self.client), detour.instead(url, error)?)))
    }
}

/// A detour that is closed too says less than the usual way's error.
fn more_telling(first: Error, second: Error) -> Error {
    let is_closed = matches!(second.kind, Kind::Credential | Kind::Unreachable)
        || matches!(second.problem.code, Code::AccessDenied | Code::EnvironmentNotFound);
    if is_closed { first } else { second }
}
