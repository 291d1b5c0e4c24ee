//! From an `environment` argument to ids.

use std::sync::Arc;

use flowdesk_shared::runs::{Environment, means_all_environments};

use super::Directory;
use crate::automation::sources::Access;
use crate::model::link::looks_like_id;
use crate::support::error::{Kind, Result, refuse};
use crate::support::text::{quoted, same_ignoring_case};

impl Directory {
    pub async fn all_environments(&self, access: &Access) -> Result<Arc<Vec<Environment>>> {
        let read = async {
            let all = self.source.environments(access).await?;
            self.note_environments(&self.source.account(access).await?.into(), &all).await;
            Ok(Arc::new(all))
        };
        Ok(self.environments.try_get_with(access.user(), read).await?)
    }

    /// As they were listed a few minutes ago at most.
    pub(super) async fn recent_environments(&self, access: &Access) -> Result<Arc<Vec<Environment>>> {
        match self.recent_environments.get(self.source.account(access).await?.as_str()).await {
            Some(recent) => Ok(recent),
            None => self.all_environments(access).await,
        }
    }

    /// While the service has a fault, the recent ones still lead to stored runs.
    async fn known_environments(&self, access: &Access) -> Result<Arc<Vec<Environment>>> {
        match self.all_environments(access).await {
            Err(error) if !matches!(error.kind, Kind::Refused | Kind::Credential) => {
                self.recent_environments.get(self.source.account(access).await?.as_str()).await.ok_or(error)
            }
            read => read,
        }
    }

    pub(super) async fn note_environments(&self, account: &Arc<str>, environments: &[Environment]) {
        self.recent_environments.insert(account.clone(), Arc::new(environments.to_vec())).await;
    }

    /// The one environment that a call is about, by its argument or by `--environment`. `None` stands for all.
    pub(super) fn narrowed_to<'a>(&'a self, given: Option<&'a str>) -> Option<&'a str> {
        given.or(self.only_environment.as_deref()).map(str::trim).filter(|given| !means_all_environments(Some(given)))
    }

    /// The ids for an `environment` argument.
    pub async fn environments(&self, access: &Access, given: Option<&str>) -> Result<Vec<String>> {
        let id = match self.narrowed_to(given) {
            None => return Ok(self.known_environments(access).await?.iter().map(|each| each.id.clone()).collect()),
            // The service's alias must not reach the ledger, where it would be a second key for one environment.
            Some(given) if given.eq_ignore_ascii_case("~default") => self.default_environment(access).await?,
            Some(given) if looks_like_id(given) => Some(self.source.environment_id(given)),
            Some(given) => self.listed_environment(access, given).await?,
        };
        let given = self.narrowed_to(given).unwrap_or_default();
        match id {
            Some(id) => Ok(vec![id]),
            None => refuse!(
                EnvironmentNotFound(given),
                "There is no environment {}, or this account has no access to it. list_environments shows those that it has.",
                quoted(given)
            ),
        }
    }

    /// The one that the service calls its default, or else the only one.
    pub async fn default_environment(&self, access: &Access) -> Result<Option<String>> {
        let all = self.recent_environments(access).await?;
        let only = all.first().filter(|_| all.len() == 1);
        Ok(all.iter().find(|environment| environment.is_default).or(only).map(|environment| environment.id.clone()))
    }

    /// The one that `--environment` names, or else the default.
    pub async fn main_environment(&self, access: &Access) -> Result<Option<String>> {
        match self.narrowed_to(None) {
            Some(_) => Ok(self.environments(access, None).await?.pop()),
            None => self.default_environment(access).await,
        }
    }

    /// The id of the one environment that the service lists under this id or name.
    pub async fn listed_environment(&self, access: &Access, given: &str) -> Result<Option<String>> {
        let all = self.known_environments(access).await?;
        let is_named =
            |each: &&Environment| same_ignoring_case(&each.id, given) || same_ignoring_case(&each.name, given);
        match all.iter().filter(is_named).collect::<Vec<_>>()[..] {
            [found] => Ok(Some(found.id.clone())),
            [] => Ok(None),
            _ => refuse!(
                AmbiguousName(given),
                "Several environments are called {}. Give an id from list_environments.",
                quoted(given)
            ),
        }
    }
}
