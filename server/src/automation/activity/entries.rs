//! Stored activity as people see it, with flows' names and runs' subjects.

use std::collections::{BTreeSet, HashMap};

use flowdesk_shared::decisions::Activity;
use flowdesk_shared::runs::Outcome;
use futures_util::future::join_all;

use crate::automation::Context;
use crate::automation::history::queries::{StoredActivity, StoredRun};
use crate::automation::history::{History, Need, Remembered, Scope};
use crate::automation::records::activity::BY_SERVER;
use crate::automation::records::ledger::AttemptState;
use crate::automation::sources::{Access, PATIENCE};
use crate::support::error::Result;
use crate::support::omission::answered;
use crate::support::text::{clip, first_names, words_of_name};
use crate::support::time::from_ms;
use crate::support::words::words;

pub struct Entry {
    pub activity: Activity,
    /// The words of its run's stored fields.
    run_words: BTreeSet<String>,
}

impl Entry {
    /// What a search looks at.
    pub fn into_words(mut self) -> (Activity, BTreeSet<String>) {
        let Activity { by, what, flow, run_id, subject, note, cause, finding, assignee, .. } = &self.activity;
        let shown = what.names().iter().chain(finding.iter().flat_map(|kind| kind.names()));
        let what = words_of_name(&format!("{what:?}")).join(" ");
        let optional = [flow, run_id, subject, note, cause, assignee].into_iter().flatten();
        self.run_words.extend(words(optional.chain([by, &what]).map(String::as_str).chain(shown.copied())));
        (self.activity, self.run_words)
    }
}

/// The flows whose activity the caller may see: by source, and joined.
pub async fn readable<'a>(
    sources: &'a [Context],
    access: &Access,
    environment: Option<&str>,
    flow: Option<&str>,
) -> Result<(Vec<(&'a History, Scope)>, Scope)> {
    let read = |history: &'a History| async move {
        let mut scope = history.scope(access, environment, flow).await?;
        history.on_demand.runs(access, &mut scope, &Need::NEWEST, "newest", PATIENCE / 2).await?;
        scope.check_any_read().map(|()| (history, scope))
    };
    let reads: Vec<_> = sources.iter().map(|it| read(&it.history)).collect();
    let (read, down) = answered(sources.iter().map(|it| it.source.kind()).zip(join_all(reads).await))?;
    let joined = Scope::joined(&Vec::from_iter(read.iter().map(|(_, scope)| scope)), down).into_owned();
    Ok((read, joined))
}

pub async fn runs_of(history: &History, scope: &Scope, stored: &[StoredActivity]) -> Result<Vec<StoredRun>> {
    let ids = BTreeSet::from_iter(stored.iter().filter_map(|entry| entry.run_id.as_deref()));
    history.store.runs_with_ids(&scope.readable_flows(), &Vec::from_iter(ids)).await
}

/// Names and subjects are only those that the scope lets its caller read.
pub async fn entries(history: &History, scope: Option<&Scope>, stored: &[StoredActivity]) -> Result<Vec<Entry>> {
    let runs = match scope {
        Some(scope) => history.remembered(scope, runs_of(history, scope, stored).await?).await?,
        None => Vec::new(),
    };
    let runs: HashMap<_, _> = runs.iter().map(|run| ((run.flow_number, &*run.run.id), run)).collect();
    let run_of = |stored: &StoredActivity| runs.get(&(stored.flow?, stored.run_id.as_deref()?)).copied();
    let mut entries: Vec<_> = stored.iter().map(|stored| entry(scope, stored, run_of(stored))).collect();
    if let Some(scope) = scope {
        let causes = history.cause_names(scope, stored.iter().filter_map(|it| it.cause.as_deref()).collect()).await?;
        for (Entry { activity, .. }, stored) in entries.iter_mut().zip(stored) {
            if let Some(name) = stored.cause.as_ref().and_then(|id| causes.get(id)) {
                activity.cause = Some(name.clone());
            }
            name_plan(history, scope, stored, activity).await?;
        }
    }
    Ok(entries)
}

/// An event of a plan goes by the flows of its runs.
async fn name_plan(history: &History, scope: &Scope, stored: &StoredActivity, activity: &mut Activity) -> Result<()> {
    let Some(plan_id) = stored.plan_id.as_ref().filter(|_| stored.run_id.is_none()) else { return Ok(()) };
    let counts = history.store.planned_runs(&scope.readable_flows(), plan_id, stored.group_id.as_deref()).await?;
    if !counts.is_empty() {
        let names = counts.iter().filter_map(|(number, _)| Some(&scope.flow(*number)?.flow.name));
        activity.flow = Some(first_names(names, counts.len()));
        activity.count = Some(counts.iter().map(|(_, count)| *count as u32).sum());
    }
    Ok(())
}

fn entry(scope: Option<&Scope>, stored: &StoredActivity, run: Option<&Remembered>) -> Entry {
    let flow = scope.zip(stored.flow).and_then(|(scope, number)| scope.flow(number));
    let mut environments = scope.into_iter().flat_map(|scope| &scope.environments);
    let outcome = stored.attempt_state.filter(|state| state.0 != AttemptState::Refused).map(|state| match state.0 {
        AttemptState::Accepted if stored.new_run_id.is_some() => Outcome::Started,
        AttemptState::Accepted => Outcome::Accepted,
        _ => Outcome::Unknown,
    });
    let activity = Activity {
        at: from_ms(stored.at),
        by: stored.by_name.as_deref().unwrap_or(BY_SERVER).into(),
        what: stored.what.0,
        environment: environments
            .find(|id| id.eq_ignore_ascii_case(&stored.environment))
            .unwrap_or(&stored.environment)
            .clone(),
        flow: flow.map(|flow| clip(&flow.flow.name, 80)),
        flow_id: flow.map(|flow| &flow.flow.id).or(stored.flow_id.as_ref()).cloned(),
        run_id: stored.run_id.clone(),
        subject: run.and_then(|run| run.subject.clone()),
        note: stored.note.clone(),
        finding: stored.finding.map(|kind| kind.0),
        from: stored.muted_from.map(from_ms),
        assignee: stored.assignee.clone(),
        until: stored.muted_until.map(from_ms),
        outcome,
        plan_id: stored.plan_id.clone(),
        count: None,
        cause: stored.cause.clone().or(stored.group_cause.clone()),
        decision: stored.decision.clone(),
        code: stored.code.map(|code| code.0),
    };
    Entry { activity, run_words: words(run.iter().flat_map(|run| run.fields.iter()).map(|field| &*field.value)) }
}
