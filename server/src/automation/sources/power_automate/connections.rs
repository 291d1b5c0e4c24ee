//! The status of an environment's connections. Power Apps has it, for administrators and with a token of its own.

use serde::Deserialize;
use serde_json::Value;
use url::Url;

use super::errors::SERVICE;
use crate::automation::sources::engine::Client;
use crate::automation::sources::engine::wire::{Item, List, NAME_CHARS, read_time};
use crate::automation::sources::{Access, BrokenConnection, Page, Paging};
use crate::platform::identity::Credential;
use crate::support::error::Result;
use crate::support::secrets::showable;
use crate::support::text::tidy;

pub struct ConnectionsApi {
    origin: Url,
    client: Client,
}

/// An `expirationTime` that has passed says nothing: healthy connections have one too.
#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase", default)]
struct Properties {
    last_modified_time: Option<String>,
    statuses: Vec<Value>,
}

impl ConnectionsApi {
    pub fn new(origin: Url, credential: Credential) -> Self {
        Self { origin, client: Client::new(SERVICE, credential) }
    }

    pub(super) async fn broken(&self, access: &Access, environment: &str) -> Result<Vec<BrokenConnection>> {
        let mut url = self.origin.clone();
        let path = ["providers", "Microsoft.PowerApps", "scopes", "admin", "environments", environment, "connections"];
        url.path_segments_mut().expect("an http URL has a path").pop_if_empty().extend(path);
        url.set_query(Some("api-version=2016-11-01"));
        let (mut paging, mut broken) = (Paging::default(), Vec::new());
        while !paging.has_ended() {
            // Only a link's query is taken, so that the token goes nowhere else.
            if let Some(link) = paging.link()? {
                url.set_query(link.split_once('?').map(|(_, query)| query));
            }
            let list: List<Item<Properties>> = self.client.get(access, url.clone()).await?;
            let connections = paging.take(Page::from(list).readable(), |item| &item.name);
            broken.extend(connections.into_iter().filter_map(|item| read(&item.name, item.properties)));
        }
        Ok(broken)
    }
}

fn read(id: &str, properties: Properties) -> Option<BrokenConnection> {
    let is_error = |status: &&Value| status["status"].as_str().is_some_and(|name| name.eq_ignore_ascii_case("Error"));
    let error = &properties.statuses.iter().find(is_error)?["error"];
    Some(BrokenConnection {
        id: tidy(id, NAME_CHARS),
        code: tidy(&showable(error["code"].as_str().unwrap_or("Error")), 60),
        changed: read_time(properties.last_modified_time),
    })
}
