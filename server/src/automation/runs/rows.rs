//! Makes stored runs the rows of a list: with their subjects, their resubmissions, and what a search found in them.

use std::collections::HashMap;

use flowdesk_shared::Run;
use flowdesk_shared::answer::{Omission, Part};
use flowdesk_shared::runs::{Field, Phase};

use crate::automation::Context;
use crate::automation::history::queries::StoredRun;
use crate::automation::history::queries::{FlowNumber, RunNumber};
use crate::automation::history::{History, Need, Scope, linked};
use crate::automation::recovery::Chains;
use crate::automation::recovery::view;
use crate::automation::sources::{Access, PATIENCE};
use crate::support::error::Result;
use crate::support::omission::OmissionBuilder;
use crate::support::text::clip;
use crate::support::words::{has_beginning, words};

const MATCH_CHARS: usize = 80;

/// The runs with these numbers, each with its own.
pub async fn show(
    context: &Context,
    access: &Access,
    scope: &Scope,
    numbers: &[RunNumber],
    searched: &[String],
    omissions: &mut Vec<Omission>,
) -> Result<Vec<(RunNumber, Run)>> {
    let History { store, on_demand, .. } = &*context.history;
    let mut stored = store.runs_numbered(&scope.readable_flows(), numbers).await?;
    let (has_new_fields, lacking) =
        tokio::join!(on_demand.subjects(access, scope, &stored), read_repeats(context, access, scope, &stored));
    omissions.extend(lacking?);
    if has_new_fields {
        stored = store.runs_numbered(&scope.readable_flows(), numbers).await?;
    }
    let (chains, none) = (read_chains(context, scope, &stored).await?, Chains::default());
    let (mut numbers, mut runs) = (Vec::new(), Vec::new());
    for run in context.history.remembered(scope, stored).await? {
        let shown = view::show_remembered(context, access, &run, chains.get(&run.flow_number).unwrap_or(&none)).await;
        numbers.push(run.number);
        runs.push(Run { matched: matched(&run.fields, run.subject.as_deref(), searched), ..shown });
    }
    omissions.extend(view::complete(context, access, &mut runs).await);
    Ok(numbers.into_iter().zip(runs).collect())
}

/// A page from the past needs the runs since then, which may have repeated its failures.
async fn read_repeats(context: &Context, access: &Access, scope: &Scope, runs: &[StoredRun]) -> Result<Vec<Omission>> {
    let failures = || runs.iter().filter(|stored| stored.run.phase() != Phase::Succeeded);
    let Some(oldest) = failures().map(|stored| stored.run.started.as_millisecond()).min() else {
        return Ok(Vec::new());
    };
    let mut part = scope.part(|flow| {
        let lacks_runs = flow.read_periods.last_unread(&(oldest..i64::MAX), None).is_some();
        lacks_runs && scope.lack(flow).is_none() && failures().any(|stored| stored.flow == flow.number)
    });
    context
        .history
        .on_demand
        .runs(access, &mut part, &Need::Repeats(oldest), &format!("repeats since {oldest}"), PATIENCE)
        .await?;
    let lacking = part.flows().iter().filter_map(|flow| {
        let missing = OmissionBuilder::new(Part::Resubmissions, format!("Resubmissions of {}", flow.flow.name));
        Some(missing.in_flow(&flow.flow.name).after(part.lack(flow)?))
    });
    Ok(lacking.collect())
}

/// By flow.
async fn read_chains(context: &Context, scope: &Scope, runs: &[StoredRun]) -> Result<HashMap<FlowNumber, Chains>> {
    let (flows, ids): (Vec<_>, _) = runs.iter().map(|stored| (stored.flow, stored.run.id.clone())).unzip();
    let linked = linked(&context.history.store, &scope.readable_flows().among(flows), ids, i64::MAX).await?;
    Ok(linked.into_iter().map(|(flow, linked)| (flow, Chains::of(&linked))).collect())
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
