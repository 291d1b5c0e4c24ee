//! From the names that callers give to environments and flows.

use std::sync::Arc;

use flowdesk_shared::problem::Code;
use flowdesk_shared::runs::{Environment, Flow};
use tokio::time::Instant;
use uuid::Uuid;

use super::WATCHED_LIFETIME;
use crate::error::{Kind, Result, refuse};
use crate::runs::Desk;
use crate::sources::{FlowRef, Partial};
use crate::text::{quoted, same_ignoring_case};

const SUGGESTIONS: usize = 8;

/// An id is a GUID, perhaps after a prefix such as `Default-`.
fn looks_like_id(text: &str) -> bool {
    text.len().checked_sub(36).and_then(|start| text.get(start..)).is_some_and(|end| Uuid::try_parse(end).is_ok())
}

impl Desk {
    pub async fn all_environments(&self) -> Result<Arc<Vec<Environment>>> {
        let read = async { self.source().environments(&self.access).await.map(Arc::new) };
        Ok(self.caches().environments.try_get_with(self.user(), read).await?)
    }

    /// The id for an `environment` argument.
    pub async fn environment(&self, given: Option<&str>) -> Result<String> {
        let given = given.or(self.runs.settings.environment.as_deref()).map(str::trim);
        // The service's alias must not reach the ledger, where it would be a second key for one environment.
        let Some(given) = given.filter(|given| !given.eq_ignore_ascii_case("~default")) else {
            let all = self.all_environments().await?;
            let only = all.first().filter(|_| all.len() == 1);
            return match all.iter().find(|environment| environment.is_default).or(only) {
                Some(default) => Ok(default.id.clone()),
                None => {
                    refuse!(
                        EnvironmentNotFound,
                        "This account has no default environment. Give environment; list_environments shows them."
                    )
                }
            };
        };
        if looks_like_id(given) {
            return Ok(given.into());
        }
        let all = self.all_environments().await?;
        let is_named =
            |each: &&Environment| same_ignoring_case(&each.id, given) || same_ignoring_case(&each.name, given);
        match all.iter().filter(is_named).collect::<Vec<_>>()[..] {
            [found] => Ok(found.id.clone()),
            [] => refuse!(
                EnvironmentNotFound(given),
                "There is no environment {}, or this account has no access to it. list_environments shows those that it has.",
                quoted(given)
            ),
            _ => refuse!(
                AmbiguousName(given),
                "Several environments are called {}. Give an id from list_environments.",
                quoted(given)
            ),
        }
    }

    pub async fn flows(&self, environment: &str) -> Result<Arc<Partial<Flow>>> {
        let key = (self.user(), environment.to_owned());
        let read = async { Ok((Instant::now(), Arc::new(self.source().flows(&self.access, environment).await?))) };
        let (_, flows) = self.caches().flows.try_get_with(key.clone(), read).await?;
        if flows.error.is_some() {
            self.caches().flows.invalidate(&key).await;
        }
        Ok(flows)
    }

    pub async fn forget_flows(&self, environment: &str) {
        self.caches().flows.invalidate(&(self.user(), environment.to_owned())).await;
    }

    /// The flow for a `flow` argument.
    pub async fn flow(&self, environment: &str, given: &str) -> Result<Flow> {
        // The flow may have been made or renamed since the list was read.
        if let Some((read, flows)) = self.caches().flows.get(&(self.user(), environment.to_owned())).await
            && read.elapsed() > WATCHED_LIFETIME
            && named(&flows.items, given).is_empty()
        {
            self.forget_flows(environment).await;
        }
        let flows = self.flows(environment).await?;
        match (&named(&flows.items, given)[..], &flows.error) {
            (&[found], _) => Ok(found.clone()),
            ([], _) if looks_like_id(given.trim()) => self.source().flow(&self.access, environment, given.trim()).await,
            ([], Some(error)) => Err(error.clone()),
            ([], None) => Err(Kind::NotFound
                .because(format!("There is no flow {}. {}", quoted(given), suggest(&flows.items, given)))
                .coded(Code::FlowNotFound)
                .about(given)),
            (several, _) => {
                let ids: Vec<_> = several.iter().take(SUGGESTIONS).map(|flow| &*flow.id).collect();
                refuse!(
                    AmbiguousName(given),
                    "{} flows are called {}. Give the id of one: {}.",
                    several.len(),
                    quoted(given),
                    ids.join(", ")
                )
            }
        }
    }

    /// The one flow that is named, or all.
    pub async fn chosen_flows(&self, environment: &str, given: Option<&str>) -> Result<Arc<Partial<Flow>>> {
        match given {
            Some(given) => Ok(Arc::new(vec![self.flow(environment, given).await?].into())),
            None => self.flows(environment).await,
        }
    }

    /// The flow of a run, from a tool's arguments.
    pub async fn locate(&self, run_id: &str, flow: Option<&str>, environment: Option<&str>) -> Result<Arc<FlowRef>> {
        let (environment, flow) = match (flow, environment, self.home_of(run_id).await?) {
            (None, _, Some(home)) => home,
            (Some(flow), None, Some((environment, _))) => (environment, flow.into()),
            (Some(flow), environment, _) => (self.environment(environment).await?, flow.into()),
            (None, ..) => refuse!(
                RunNotFound(run_id),
                "The run {} is unknown here. Give its flow (name or id) too, or find it with list_flow_runs.",
                quoted(run_id)
            ),
        };
        let flow = self.flow(&environment, &flow).await?;
        Ok(FlowRef::new(&environment, &flow.id, &flow.name))
    }
}

fn named<'a>(flows: &'a [Flow], given: &str) -> Vec<&'a Flow> {
    match flows.iter().find(|flow| flow.id.eq_ignore_ascii_case(given.trim())) {
        Some(by_id) => vec![by_id],
        None => {
            // The names are tidied, so what is compared with them must be too.
            let name = crate::text::tidy(given, 120);
            flows.iter().filter(|flow| same_ignoring_case(&flow.name, &name)).collect()
        }
    }
}

fn suggest(flows: &[Flow], given: &str) -> String {
    let mut flows: Vec<_> = flows.iter().collect();
    flows.sort_by_key(|flow| !flow.name.to_lowercase().contains(&given.trim().to_lowercase()));
    let names: Vec<_> = flows.iter().take(SUGGESTIONS).map(|flow| quoted(&flow.name)).collect();
    match names.is_empty() {
        true => "This account has no flows in the environment.".into(),
        false => format!("Among this environment's flows are {}.", names.join(", ")),
    }
}
