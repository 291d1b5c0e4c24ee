//! Makes stored runs the rows of a list: with their subjects, their resubmissions, and what a search found in them.

use std::collections::HashMap;
use std::sync::Arc;

use flowdesk_shared::Run;
use flowdesk_shared::answer::{Omission, Part};
use flowdesk_shared::runs::{Field, Phase};

use crate::error::Result;
use crate::history::{History, Need, Scope, linked};
use crate::omission::Missing;
use crate::recovery::{Chains, RunViews};
use crate::sources::{Access, PATIENCE};
use crate::store::history::StoredRun;
use crate::text::clip;
use crate::words::{has_beginning, words};

const MATCH_CHARS: usize = 80;

pub struct Rows {
    history: Arc<History>,
    views: Arc<RunViews>,
}

impl Rows {
    pub fn new(history: &Arc<History>, views: &Arc<RunViews>) -> Self {
        Self { history: history.clone(), views: views.clone() }
    }

    /// The runs with these numbers, each with its own.
    pub async fn show(
        &self,
        access: &Access,
        scope: &Scope,
        numbers: &[i64],
        searched: &[String],
        omissions: &mut Vec<Omission>,
    ) -> Result<Vec<(i64, Run)>> {
        let History { store, demand, .. } = &*self.history;
        let mut stored = store.runs_numbered(numbers).await?;
        let (has_new_fields, lacking) =
            tokio::join!(demand.subjects(access, scope, &stored), self.read_repeats(access, scope, &stored));
        omissions.extend(lacking?);
        if has_new_fields {
            stored = store.runs_numbered(numbers).await?;
        }
        let (chains, none) = (self.chains(&stored).await?, Chains::default());
        let (mut numbers, mut runs) = (Vec::new(), Vec::new());
        for run in self.history.remembered(scope, stored).await? {
            let shown = self.views.show_remembered(access, &run, chains.get(&run.flow_number).unwrap_or(&none)).await;
            numbers.push(run.number);
            runs.push(Run { matched: matched(&run.fields, run.subject.as_deref(), searched), ..shown });
        }
        omissions.extend(self.views.complete(access, &mut runs).await);
        Ok(numbers.into_iter().zip(runs).collect())
    }

    /// A page from the past needs the runs since then, which may have repeated its failures.
    async fn read_repeats(&self, access: &Access, scope: &Scope, runs: &[StoredRun]) -> Result<Vec<Omission>> {
        let failures = || runs.iter().filter(|stored| stored.run.phase() != Phase::Succeeded);
        let Some(oldest) = failures().map(|stored| stored.run.started.as_millisecond()).min() else {
            return Ok(Vec::new());
        };
        let mut part = scope.part(|flow| {
            let lacks_runs = flow.marks.last_unread(&(oldest..i64::MAX), None).is_some();
            lacks_runs && scope.lack(flow).is_none() && failures().any(|stored| stored.flow == flow.number)
        });
        self.history
            .demand
            .runs(access, &mut part, &Need::Repeats(oldest), &format!("repeats since {oldest}"), PATIENCE)
            .await?;
        let lacking = part.flows().iter().filter_map(|flow| {
            let missing = Missing::new(Part::Resubmissions, format!("Resubmissions of {}", flow.flow.name));
            Some(missing.in_flow(&flow.flow.name).after(part.lack(flow)?))
        });
        Ok(lacking.collect())
    }

    /// By flow.
    async fn chains(&self, runs: &[StoredRun]) -> Result<HashMap<i64, Chains>> {
        let (flows, ids): (Vec<_>, _) = runs.iter().map(|stored| (stored.flow, stored.run.id.clone())).unzip();
        let linked = linked(&self.history.store, &flows, ids, i64::MAX).await?;
        Ok(linked.into_iter().map(|(flow, linked)| (flow, Chains::of(&linked))).collect())
    }
}

/// A field with one of the searched words that the subject lacks.
fn matched(fields: &[Field], subject: Option<&str>, searched: &[String]) -> Option<Field> {
    let in_subject = words(subject);
    let unseen = searched.iter().find(|word| !has_beginning(&in_subject, word))?;
    let whole = fields.iter().find(|field| words([&*field.value]).contains(unseen));
    let field = whole.or_else(|| fields.iter().find(|field| has_beginning(&words([&*field.value]), unseen)))?;
    Some(Field { name: clip(&field.name, 60), value: around(&field.value, unseen) })
}

/// A long value, from shortly before the word on.
fn around(value: &str, word: &str) -> String {
    let parts: Vec<_> = value.split(' ').collect();
    match parts.iter().position(|part| has_beginning(&words([*part]), word)) {
        Some(index @ 3..) if value.chars().count() > MATCH_CHARS => {
            clip(&format!("…{}", parts[index - 2..].join(" ")), MATCH_CHARS)
        }
        _ => clip(value, MATCH_CHARS),
    }
}
