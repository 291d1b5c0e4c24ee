//! From the names that callers give to environments and flows.

use std::sync::Arc;

use flowdesk_shared::problem::Code;
use flowdesk_shared::runs::{Environment, Flow};
use flowdesk_shared::status::FlowState;
use tokio::time::Instant;

use super::listed::ListedRuns;
use super::{LIST_LIFETIME, WATCHED_LIFETIME};
use crate::cache::{Cache, HOUR, cache};
use crate::error::{Kind, Result, refuse};
use crate::link::looks_like_id;
use crate::sources::{Access, FlowRef, Partial, RunSource};
use crate::text::{quoted, same_ignoring_case};

const SUGGESTIONS: usize = 8;

/// How a `flow` argument may name its flow.
#[derive(Clone, Copy, PartialEq)]
pub enum Naming {
    /// By its id or its whole name, as a change needs.
    Whole,
    /// Also by a part of its name that no other flow's has.
    Part,
}

type FlowList = Arc<Partial<Flow>>;

pub struct Directory {
    source: Arc<dyn RunSource>,
    listed: Arc<ListedRuns>,
    default_environment: Option<String>,
    environments: Cache<Arc<str>, Arc<Vec<Environment>>>,
    /// By user and environment.
    flows: Cache<(Arc<str>, String), (Instant, FlowList)>,
    /// By user and flow id.
    flows_off: Cache<(Arc<str>, String), ()>,
}

impl Directory {
    pub fn new(source: Arc<dyn RunSource>, listed: &Arc<ListedRuns>, default_environment: Option<String>) -> Self {
        Self {
            source,
            listed: listed.clone(),
            default_environment,
            environments: cache(10_000, LIST_LIFETIME),
            flows: cache(10_000, LIST_LIFETIME),
            flows_off: cache(50_000, HOUR),
        }
    }

    /// Whether the flow was off or suspended when it was last read.
    pub fn is_off(&self, access: &Access, flow_id: &str) -> bool {
        self.flows_off.contains_key(&(access.user(), flow_id.to_owned()))
    }

    async fn note_state(&self, access: &Access, flow: &Flow) {
        let key = (access.user(), flow.id.clone());
        match flow.state {
            FlowState::Started => self.flows_off.invalidate(&key).await,
            _ => self.flows_off.insert(key, ()).await,
        }
    }

    pub async fn all_environments(&self, access: &Access) -> Result<Arc<Vec<Environment>>> {
        let read = async { self.source.environments(access).await.map(Arc::new) };
        Ok(self.environments.try_get_with(access.user(), read).await?)
    }

    /// The id for an `environment` argument.
    pub async fn environment(&self, access: &Access, given: Option<&str>) -> Result<String> {
        let given = given.or(self.default_environment.as_deref()).map(str::trim);
        // The service's alias must not reach the ledger, where it would be a second key for one environment.
        let Some(given) = given.filter(|given| !given.eq_ignore_ascii_case("~default")) else {
            let all = self.all_environments(access).await?;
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
        let all = self.all_environments(access).await?;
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

    pub async fn flows(&self, access: &Access, environment: &str) -> Result<Arc<Partial<Flow>>> {
        let key = (access.user(), environment.to_owned());
        let read = async {
            let (began, flows) = (Instant::now(), self.source.flows(access, environment).await?);
            for flow in &flows.items {
                self.note_state(access, flow).await;
            }
            Ok((began, Arc::new(flows)))
        };
        let (_, flows) = self.flows.try_get_with(key.clone(), read).await?;
        if flows.error.is_some() {
            self.flows.invalidate(&key).await;
        }
        Ok(flows)
    }

    pub async fn forget_flows(&self, access: &Access, environment: &str) {
        self.flows.invalidate(&(access.user(), environment.to_owned())).await;
    }

    /// The flow for a `flow` argument.
    pub async fn flow(&self, access: &Access, environment: &str, given: &str, naming: Naming) -> Result<Flow> {
        // The flow may have been made or renamed since the list was read.
        if let Some((read, flows)) = self.flows.get(&(access.user(), environment.to_owned())).await
            && read.elapsed() > WATCHED_LIFETIME
            && named(&flows.items, given).is_empty()
        {
            self.forget_flows(access, environment).await;
        }
        let flows = self.flows(access, environment).await?;
        match (&named(&flows.items, given)[..], &flows.error) {
            (&[found], _) => Ok(found.clone()),
            ([], _) if looks_like_id(given.trim()) => {
                let flow = self.source.flow(access, environment, given.trim()).await?;
                self.note_state(access, &flow).await;
                Ok(flow)
            }
            ([], Some(error)) => Err(error.clone()),
            ([], None) => partly_named(&flows.items, given, naming).cloned(),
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
    pub async fn chosen_flows(
        &self,
        access: &Access,
        environment: &str,
        given: Option<&str>,
    ) -> Result<Arc<Partial<Flow>>> {
        match given {
            Some(given) => Ok(Arc::new(vec![self.flow(access, environment, given, Naming::Part).await?].into())),
            None => self.flows(access, environment).await,
        }
    }

    /// The flow of a run, from a tool's arguments.
    pub async fn locate(
        &self,
        access: &Access,
        run_id: &str,
        flow: Option<&str>,
        environment: Option<&str>,
        naming: Naming,
    ) -> Result<Arc<FlowRef>> {
        let (environment, flow) = match (flow, environment, self.listed.home_of(access, run_id).await?) {
            (None, _, Some(home)) => home,
            (Some(flow), None, Some((environment, _))) => (environment, flow.into()),
            (Some(flow), environment, _) => (self.environment(access, environment).await?, flow.into()),
            (None, ..) => refuse!(
                RunNotFound(run_id),
                "The run {} is unknown here. Give its flow (name or id) too, or find it with list_flow_runs.",
                quoted(run_id)
            ),
        };
        let flow = self.flow(access, &environment, &flow, naming).await?;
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

fn partly_named<'a>(flows: &'a [Flow], given: &str, naming: Naming) -> Result<&'a Flow> {
    let part = crate::text::tidy(given, 120).to_lowercase();
    let matches: Vec<_> = flows.iter().filter(|flow| flow.name.to_lowercase().contains(&part)).collect();
    let some = |flows: &[&Flow]| {
        let names = flows.iter().take(SUGGESTIONS).map(|flow| format!("{} ({})", quoted(&flow.name), flow.id));
        names.collect::<Vec<_>>().join(", ")
    };
    let remedy = match (&matches[..], naming) {
        (&[only], Naming::Part) => return Ok(only),
        ([], _) if flows.is_empty() => "This account has no flows in the environment.".into(),
        ([], _) => format!("Among this environment's flows are {}.", some(&Vec::from_iter(flows))),
        (_, Naming::Whole) => format!("A change needs the whole name or the id: {}.", some(&matches)),
        (_, Naming::Part) => refuse!(
            AmbiguousName(given),
            "{} flows have {} in their names. Give the whole name or the id of one: {}.",
            matches.len(),
            quoted(given),
            some(&matches)
        ),
    };
    Err(Kind::NotFound
        .because(format!("There is no flow {}. {remedy}", quoted(given)))
        .coded(Code::FlowNotFound)
        .about(given))
}
