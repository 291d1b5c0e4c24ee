//! An environment's connections, with their status. Power Apps has them, for administrators and with a token of its own.

use serde::Deserialize;
use serde_json::Value;
use url::Url;

use super::errors::SERVICE;
use crate::automation::sources::engine::Client;
use crate::automation::sources::engine::wire::{Item, List, NAME_CHARS, read_text, read_time};
use crate::automation::sources::{Access, ListedConnection, Page, Paging};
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
    api_id: Value,
    created_by: Value,
}

impl ConnectionsApi {
    pub fn new(origin: Url, credential: Credential) -> Self {
        Self { origin, client: Client::new(SERVICE, credential) }
    }

    pub(super) async fn of(&self, access: &Access, environment: &str) -> Result<Vec<ListedConnection>> {
        let mut url = self.origin.clone();
        let path = ["providers", "Microsoft.PowerApps", "scopes", "admin", "environments", environment, "connections"];
        url.path_segments_mut().expect("an http URL has a path").pop_if_empty().extend(path);
        url.set_query(Some("api-version=2016-11-01"));
        let (mut paging, mut all) = (Paging::default(), Vec::new());
        while !paging.has_ended() {
            // Only a link's query is taken, so that the token goes nowhere else.
            if let Some(link) = paging.link()? {
                url.set_query(link.split_once('?').map(|(_, query)| query));
            }
            let list: List<Item<Properties>> = self.client.get(access, url.clone()).await?;
            let connections = paging.take(Page::from(list).readable(), |item| &item.name);
            all.extend(connections.into_iter().map(|item| read(&item.name, item.properties)));
        }
        Ok(all)
    }
}

fn read(id: &str, properties: Properties) -> ListedConnection {
    let is_error = |status: &&Value| status["status"].as_str().is_some_and(|name| name.eq_ignore_ascii_case("Error"));
    let error =
        properties.statuses.iter().find(is_error).map(|status| status["error"]["code"].as_str().unwrap_or("Error"));
    ListedConnection {
        id: tidy(id, NAME_CHARS),
        connector: tidy(
            properties.api_id.as_str().unwrap_or_default().rsplit('/').next().unwrap_or_default(),
            NAME_CHARS,
        ),
        owner_id: read_text(&properties.created_by["id"]),
        error: error.map(|code| tidy(&showable(code), 60)),
        changed: read_time(properties.last_modified_time),
    }
}
