//! Finds the source, or the sources, that a call is about. With one source, it asks and changes nothing.
//!
//! It grants nothing: the source that it finds checks the caller's rights as ever.

use std::sync::Arc;
use std::time::Duration;

use flowdesk_shared::problem::Code;
use flowdesk_shared::runs::{ALL_ENVIRONMENTS, means_all_environments};
use flowdesk_shared::source::Source;
use futures_util::StreamExt;
use futures_util::stream::FuturesUnordered;
use tokio::time::{Instant, timeout_at};

use super::Context;
use crate::automation::history::{History, Naming};
use crate::automation::sources::{Access, too_slow};
use crate::model::link::looks_like_id;
use crate::model::workflow_id::WorkflowId;
use crate::platform::identity::Caller;
use crate::platform::jobs::Jobs;
use crate::platform::store::Store;
use crate::support::error::{Error, Kind, Result, refuse};
use crate::support::text::quoted;

/// Once one source has what was asked for, a slow one is waited for only so long.
const STRAGGLER_PATIENCE: Duration = Duration::from_secs(1);

#[derive(Clone)]
pub struct Router {
    /// Never empty.
    all: Arc<[Context]>,
    /// From `--environment`.
    only_environment: Option<String>,
}

/// What the sources said when all were asked.
struct Answers<'a, T> {
    found: Vec<(&'a Context, T)>,
    errors: Vec<Error>,
}

impl Router {
    pub fn new(all: Vec<Context>, only_environment: Option<String>) -> Self {
        let history_of = |kind| all.iter().find(|it| it.source.kind() == kind).map(|it| &it.history);
        if let Some((classic, dataverse)) = history_of(Source::PowerAutomate).zip(history_of(Source::Dataverse)) {
            History::pair(classic, dataverse);
        }
        Self { all: all.into(), only_environment: only_environment.filter(|id| !means_all_environments(Some(id))) }
    }

    /// All sources share it.
    pub fn store(&self) -> &Store {
        &self.all[0].store
    }

    pub fn jobs(&self) -> &Jobs {
        &self.all[0].jobs
    }

    pub fn only_environment(&self) -> Option<&str> {
        self.only_environment.as_deref()
    }

    pub fn all(&self) -> &[Context] {
        &self.all
    }

    /// All sources, unless an environment or a flow narrows the call. Sets `environment` to what the call is about.
    pub async fn spanned(
        &self,
        caller: &Caller,
        environment: &mut Option<String>,
        flow: Option<&str>,
    ) -> Result<&[Context]> {
        let one = self.named(&Access::new(caller), environment, flow, Naming::Part).await?;
        if one.is_none() {
            *environment = Some(ALL_ENVIRONMENTS.into());
        }
        Ok(one.map_or(&self.all, std::slice::from_ref))
    }

    /// For a call about one flow.
    pub async fn one(
        &self,
        caller: &Caller,
        environment: &mut Option<String>,
        flow: Option<&str>,
        naming: Naming,
    ) -> Result<&Context> {
        Ok(self.named(&Access::new(caller), environment, flow, naming).await?.unwrap_or(self.default()))
    }

    pub async fn of_run(
        &self,
        caller: &Caller,
        run_id: &str,
        environment: &mut Option<String>,
        flow: Option<&str>,
    ) -> Result<&Context> {
        let access = &Access::new(caller);
        if self.all.len() > 1 && (environment.is_none() || means_all_environments(environment.as_deref())) {
            if let Some(listed) = self.store().listed_run(&caller.id, run_id.trim()).await? {
                *environment = Some(listed.environment);
            } else if flow.is_none() {
                let mut answers = self.ask(access, |it| it.history.find_run(access, run_id.trim())).await;
                answers.found.sort_by_key(|(source, _)| !source.source.kind().only_records());
                let Some((source, run)) = answers.found.pop() else {
                    // Only the demo can tell a run's flow from its id.
                    return Ok(self.of_kind(Source::Demo).unwrap_or(self.default()));
                };
                *environment = Some(run.flow.environment.clone());
                return Ok(source);
            }
        }
        self.one(caller, environment, flow, Naming::Part).await
    }

    /// A subscription is the default only where there is nothing else.
    fn default(&self) -> &Context {
        self.all.iter().find(|it| it.source.kind() != Source::LogicApps).unwrap_or(&self.all[0])
    }

    fn of_kind(&self, kind: Source) -> Option<&Context> {
        self.all.iter().find(|it| it.source.kind() == kind)
    }

    /// `None` if the arguments leave all sources.
    async fn named(
        &self,
        access: &Access,
        environment: &mut Option<String>,
        flow: Option<&str>,
        naming: Naming,
    ) -> Result<Option<&Context>> {
        if let [only] = &self.all[..] {
            return Ok(Some(only));
        }
        if let Some((azure, id)) =
            self.of_kind(Source::LogicApps).zip(flow.and_then(|flow| WorkflowId::parse(flow.trim())))
        {
            environment.get_or_insert_with(|| id.subscription.into());
            return Ok(Some(azure));
        }
        let given = environment.as_ref().or(self.only_environment.as_ref());
        let (source, id) = match (given.filter(|given| !means_all_environments(Some(given))), flow) {
            (Some(given), _) => self.of_environment(access, given.trim()).await?,
            (None, Some(flow)) => self.of_flow(access, flow, naming).await?,
            (None, None) => return Ok(None),
        };
        *environment = Some(id);
        Ok(Some(source))
    }

    /// With the environment's id.
    async fn of_environment(&self, access: &Access, given: &str) -> Result<(&Context, String)> {
        // So that a call for a source that is down still reaches its stored runs, or its own error.
        if let Some(source) =
            self.store().source_of_environment(given).await?.and_then(|name| self.of_kind(Source::named(&name)))
        {
            return Ok((source, given.into()));
        }
        let Answers { mut found, errors } = self.ask(access, |it| environment_named(it, access, given)).await;
        match (found.pop(), errors.into_iter().next()) {
            (Some(one), _) if found.is_empty() => Ok(one),
            (Some(_), _) => refuse!(
                AmbiguousName(given),
                "Several environments are called {}. Give an id from list_environments.",
                quoted(given)
            ),
            (None, Some(error)) => Err(error),
            // Power Automate has environments that it does not list, and otherwise words the refusal.
            (None, None) => Ok((self.default(), given.into())),
        }
    }

    /// With the id of the flow's environment. A whole name comes before a part of one.
    async fn of_flow(&self, access: &Access, given: &str, naming: Naming) -> Result<(&Context, String)> {
        let answers = self.ask(access, |it| async move {
            match naming {
                Naming::Whole => it.history.scope_to_change(access, Some(ALL_ENVIRONMENTS), given).await.map(Some),
                Naming::Part => it.history.scope(access, Some(ALL_ENVIRONMENTS), Some(given)).await.map(Some),
            }
        });
        let Answers { mut found, mut errors } = answers.await;
        errors.sort_by_key(|error| error.problem.code == Code::FlowNotFound);
        let has_whole = naming == Naming::Part && found.iter().any(|(_, scope)| scope.has_flow_called(given));
        found.retain(|(_, scope)| !has_whole || scope.has_flow_called(given));
        let flows = Vec::from_iter(found.iter().map(|(_, scope)| scope.flows()[0].clone()));
        found.retain(|(_, scope)| !flows.iter().any(|flow| flow.outranks(&scope.flows()[0])));
        let is_sure = |error: &Error| match error.problem.code {
            Code::FlowNotFound => true,
            // Several flows that only have it in their names.
            Code::AmbiguousName => has_whole && error.kind == Kind::NotFound,
            // A source that is down may have a flow of the same name, which a change must not be mistaken for.
            _ => naming == Naming::Part || looks_like_id(given.trim()),
        };
        match &found[..] {
            [(source, scope)] if errors.iter().all(is_sure) => Ok((source, scope.flows()[0].environment.clone())),
            [] | [_] => Err(errors.swap_remove(0).and("With several sources, environment says which to look in.")),
            several => {
                let ids: Vec<_> = several.iter().map(|(_, scope)| &*scope.flows()[0].flow.id).collect();
                refuse!(
                    AmbiguousName(given),
                    "Flows of several sources go by {}. Give the id of one: {}.",
                    quoted(given),
                    ids.join(", ")
                )
            }
        }
    }

    async fn ask<'a, T, F>(&'a self, access: &Access, question: impl Fn(&'a Context) -> F) -> Answers<'a, T>
    where
        F: Future<Output = Result<Option<T>>>,
    {
        let mut pending = FuturesUnordered::new();
        for source in self.all.iter() {
            let answer = question(source);
            pending.push(async move { (source, answer.await) });
        }
        let (mut answers, mut until) = (Answers { found: Vec::new(), errors: Vec::new() }, access.deadline());
        while let Ok(Some((source, answer))) = timeout_at(until, pending.next()).await {
            match answer {
                Ok(None) => {}
                Ok(Some(found)) => {
                    answers.found.push((source, found));
                    until = until.min(Instant::now() + STRAGGLER_PATIENCE);
                }
                Err(error) => answers.errors.push(error),
            }
        }
        answers.errors.extend((!pending.is_empty()).then(too_slow));
        answers
    }
}

/// Its id, if this source lists one by that id or name.
async fn environment_named(context: &Context, access: &Access, given: &str) -> Result<Option<String>> {
    let (directory, given) = (context.directory.clone(), given.to_owned());
    access.in_time(&context.jobs, |access| async move { directory.listed_environment(&access, &given).await }).await
}
