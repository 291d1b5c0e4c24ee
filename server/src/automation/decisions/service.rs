//! Turns a request into the rows that it changes, among the caller's own flows, and stores them with who did it.

use std::collections::BTreeSet;
use std::ops::Range;

use flowdesk_shared::answer::{Omission, Part};
use flowdesk_shared::decisions::{ActivityKind, Mark, MarkArgs, Marked};
use flowdesk_shared::problem::Code;
use futures_util::future::join_all;
use uuid::Uuid;

use super::change::{Change, Effect, undoing};
use super::request::{About, Request};
use super::runs::{self, Work};
use super::store::store_changes;
use super::whole;
use crate::automation::Context;
use crate::automation::findings::{in_scope, kind_name};
use crate::automation::history::queries::{END_OF_TIME, FlowNumber};
use crate::automation::history::{History, Need, Scope};
use crate::automation::records::decisions::TargetKind;
use crate::automation::recovery::keep_assigned;
use crate::automation::sources::{Access, PATIENCE};
use crate::platform::identity::Caller;
use crate::support::error::{Error, Kind, Result, refuse};
use crate::support::omission::{OmissionBuilder, few};
use crate::support::text::quoted;
use crate::support::time::{default_since, from_ms, now_ms};

/// What one source has of what a request is about.
struct Found {
    scope: Scope,
    changes: Vec<Change>,
    /// The named runs that it has, in lower case.
    run_ids: BTreeSet<String>,
    omissions: Vec<Omission>,
}

/// Nothing is stored unless all sources have answered, or all that was named is found.
pub async fn mark(sources: &[Context], caller: &Caller, args: &MarkArgs, request: &Request) -> Result<Marked> {
    let (access, id) = (&Access::new(caller), format!("decision-{}", Uuid::new_v4().simple()));
    let reads: Vec<_> = sources.iter().map(|it| find(it, access, args, request, &id)).collect();
    let (mut found, mut errors) = (Vec::new(), Vec::new());
    for (source, read) in sources.iter().zip(join_all(reads).await) {
        found.extend(read.map(|read| (source, read)).map_err(|error| errors.push(error)).ok());
    }
    let unfound = unfound_run(&request.about, &Vec::from_iter(found.iter().map(|(_, found)| found)));
    let is_elsewhere = |error: &Error| match request.about {
        About::Finding(_) => true,
        About::Runs(_) => unfound.is_none(),
        _ => error.problem.code == Code::CauseNotFound,
    };
    let error = errors.iter().find(|error| !is_elsewhere(error)).or(unfound.as_ref());
    if let Some(error) = error.or(errors.first().filter(|_| found.is_empty())) {
        return Err(error.clone());
    }
    Scope::joined(&Vec::from_iter(found.iter().map(|(_, found)| &found.scope)), Vec::new())
        .check_team(args.team.as_deref())?;
    for (source, Found { scope, changes, .. }) in &found {
        store_changes(source, caller, scope, request, &id, changes).await?;
    }
    let changes = || found.iter().flat_map(|(_, found)| &found.changes).filter(|it| it.effect != Effect::Kept);
    let (runs, has_changed) =
        (changes().filter(|change| TargetKind::OF_RUNS.contains(&change.kind)).count(), changes().next().is_some());
    Ok(Marked {
        marked: runs.max(has_changed.into()) as u32,
        mark: request.mark,
        unmuted: has_changed && changes().all(|change| change.activity(request) == ActivityKind::Unmuted),
        decision: (request.mark != Mark::Open && changes().any(|it| it.effect == Effect::New)).then_some(id),
        muted_until: request.muted_until.or(changes().filter_map(|change| change.restores).max().map(from_ms)),
        muted_from: request.muted_from,
        flows: changes().filter(|change| change.kind == TargetKind::Flow).count() as u32,
        reassigned: has_changed && changes().all(|change| change.kind.is_assignment()),
        assignee: changes().find_map(|change| change.new_assignee(request)).map(Into::into),
        environment: found[0].1.scope.environment.clone(),
        incomplete: few(found.iter().flat_map(|(_, found)| found.omissions.clone()).collect()),
    })
}

async fn find(context: &Context, access: &Access, args: &MarkArgs, request: &Request, id: &str) -> Result<Found> {
    let (mut scope, mut run_ids, mut omissions) =
        (read_scope(context, access, args).await?, BTreeSet::new(), Vec::new());
    let changes = match &request.about {
        About::Runs(named) => {
            let stored = runs::named(&context.history, access, &mut scope, named).await?;
            run_ids.extend(stored.iter().map(|stored| stored.run.id.to_ascii_lowercase()));
            let works = runs::works(&context.history, &scope, stored).await?;
            let may_amend = named.ids.len() == 1 && request.note.is_some();
            let change = |work: Work| {
                if request.mark == Mark::Assigned {
                    let earlier = work.assignee.clone();
                    return Some(whole::assigning(
                        Change { kind: TargetKind::AssignedRun, ..work.into() },
                        earlier,
                        request,
                    ));
                }
                let effect = match (&work.handled, request.mark) {
                    (None, Mark::Open) => return None,
                    (None, _) | (_, Mark::Open) => Effect::New,
                    (Some(handled), _) if may_amend && handled.note != request.note => Effect::NewNote,
                    (Some(_), _) => Effect::Kept,
                };
                Some(Change { effect, ..work.into() })
            };
            works.into_iter().filter_map(change).collect()
        }
        About::Cause(cause, period) => {
            if request.mark == Mark::Handled || request.mark == Mark::Assigned {
                omissions = read_causes(context, access, &mut scope, period).await?;
            }
            of_cause(context, &scope, request, cause, period).await?
        }
        About::Flows => {
            omissions = scope.omissions();
            scope.check_any_read()?;
            whole::maintenance(&context.history, &scope, request, id).await?
        }
        About::Finding(id) => of_finding(context, access, &scope, request.mark, id).await?,
        About::Decision(id) => {
            let flows = scope.flows().iter().filter(|flow| scope.shares_decisions(flow, &access.caller));
            let listed = Vec::from_iter(flows.map(|flow| flow.number));
            let mut decided = context.history.store.decided_in(&listed, id).await?;
            decided.retain(|(flow, decided)| decided.kind.0 == TargetKind::Finding || scope.flow(*flow).is_some());
            let mut changes = undoing(&context.history, &scope, decided).await?;
            for change in &mut changes {
                change.restores.take_if(|until| request.only_unmutes || *until <= now_ms());
            }
            changes
        }
    };
    Ok(Found { scope, changes, run_ids, omissions })
}

async fn read_scope(context: &Context, access: &Access, args: &MarkArgs) -> Result<Scope> {
    let environment = args.environment.as_deref();
    let scope = match &args.flow {
        Some(flow) => context.history.scope_to_change(access, environment, flow).await?,
        None => context.history.scope(access, environment, None).await?,
    };
    let mut scope = scope.of_team(args.team.as_deref());
    context.history.on_demand.runs(access, &mut scope, &Need::NEWEST, "newest", PATIENCE / 2).await?;
    Ok(scope)
}

/// Reads the failures of a period and their causes, and names those that are still lacking.
async fn read_causes(
    context: &Context,
    access: &Access,
    scope: &mut Scope,
    period: &Range<i64>,
) -> Result<Vec<Omission>> {
    let History { on_demand, store, .. } = &*context.history;
    let since = if period.start == 0 { default_since().as_millisecond() } else { period.start };
    on_demand.runs(access, scope, &Need::Failures(since), "marks", PATIENCE / 2).await?;
    let older = on_demand.older_runs(access, scope, since).await?;
    on_demand.causes(access, scope, period, "marks").await?;
    let unexamined = store.flows_to_diagnose(&scope.readable_flows(), period, now_ms()).await?;
    let causes = OmissionBuilder::new(Part::Causes, "The causes of some failures").loading();
    let causes = unexamined.iter().any(|(_, is_new)| *is_new).then_some(causes);
    Ok(scope.omissions().into_iter().chain(older).chain(causes).collect())
}

/// Opening a cause ends its muting or, if there is none, undoes the marks that were made through it. It never
/// opens a run that somebody has marked by itself.
async fn of_cause(
    context: &Context,
    scope: &Scope,
    request: &Request,
    cause: &str,
    period: &Range<i64>,
) -> Result<Vec<Change>> {
    let (store, flows) = (&context.history.store, scope.readable_flows());
    let changes: Vec<_> = match request.mark {
        Mark::Open => {
            let mut decided = store.quieted(&flows).await?;
            decided.retain(|(_, decided)| decided.kind.0 == TargetKind::Cause && decided.target == cause);
            if decided.is_empty() && !request.only_unmutes {
                decided = store.handled_through(&flows, cause).await?;
                if request.names_period && !decided.is_empty() {
                    refuse!(
                        "Opening a cause opens all runs that were marked through it, so it takes no since or \
                             before. To open some, give runIds or decision. Nothing was changed."
                    );
                }
            }
            let changes = undoing(&context.history, scope, decided).await?;
            return Ok(changes.into_iter().map(|change| Change { restores: None, ..change }).collect());
        }
        Mark::Assigned => {
            whole::assignment(&context.history, &flows_with(context, scope, cause).await?, request, cause).await?
        }
        Mark::Muted => {
            let quieted = store.quieted(&flows).await?;
            let earlier =
                |flow| quieted.iter().find(|(number, it)| *number == flow && it.target == cause)?.1.muted_until;
            let muting =
                |flow| Change { muting: earlier(flow), ..Change::new(flow, TargetKind::Cause, vec![cause.into()]) };
            flows_with(context, scope, cause).await?.into_iter().map(muting).collect()
        }
        Mark::Handled => match runs::with_cause(&context.history, scope, cause, period).await? {
            stored if stored.is_empty() => Vec::new(),
            mut stored => {
                if period.start == 0 {
                    runs::keep_open(&context.history, scope, &mut stored).await?;
                }
                if let Some(assignee) = &request.assignee {
                    keep_assigned(&context.history, scope, &mut stored, assignee).await?;
                }
                let works = runs::works(&context.history, scope, stored).await?.into_iter();
                let open = works.filter(|work| !work.is_recovered && work.handled.is_none());
                return Ok(open.map(Change::from).collect());
            }
        },
    };
    if changes.is_empty() {
        refuse!(
            CauseNotFound,
            "No failure has the cause {cause} here, so nothing was marked. flow_health shows the causes that are open."
        );
    }
    Ok(changes)
}

async fn flows_with(context: &Context, scope: &Scope, cause: &str) -> Result<Vec<FlowNumber>> {
    let children = context.history.readable_children(scope, true).await?;
    let groups = context.history.store.ended_failure_groups(&scope.readable_flows(), &(0..END_OF_TIME)).await?;
    let hit = groups.iter().filter(|group| group.cause_id(&children) == Some(cause));
    Ok(Vec::from_iter(BTreeSet::from_iter(hit.map(|group| group.flow))))
}

async fn of_finding(context: &Context, access: &Access, scope: &Scope, mark: Mark, id: &str) -> Result<Vec<Change>> {
    let (findings, omissions) = in_scope(context, access, scope).await?;
    let Some(finding) = findings.into_iter().find(|finding| finding.id == id) else {
        if omissions.iter().any(|omission| omission.part == Part::Findings) {
            return Err(
                Kind::Slow.because("Not all flows have been judged yet. Nothing was marked; try again, or give flow.")
            );
        }
        refuse!(
            FindingNotFound,
            "There is no finding {}, or it no longer holds. flow_health shows those that do.",
            quoted(id)
        );
    };
    if finding.flow_id.is_empty() {
        refuse!("This finding is about Flowdesk's own reading, and cannot be marked. It ends when its cause does.");
    }
    let flow =
        scope.flows().iter().find(|flow| flow.flow.id == finding.flow_id && flow.environment == finding.environment);
    if flow.is_some_and(|flow| !scope.shares_decisions(flow, &access.caller)) {
        refuse!(AccessDenied, "Only somebody who may read this flow's runs can mark its findings.");
    }
    let change = flow.map(|flow| Change {
        muting: finding.muted_until.map(|time| time.as_millisecond()),
        ..Change::new(flow.number, TargetKind::Finding, vec![kind_name(finding.kind)])
    });
    Ok(Vec::from_iter(change.filter(|_| mark != Mark::Open || !finding.is_open())))
}

/// A refusal for the first named run that no source has.
fn unfound_run(about: &About, found: &[&Found]) -> Option<Error> {
    let About::Runs(named) = about else { return None };
    let id = named.ids.iter().find(|id| !found.iter().any(|found| found.run_ids.contains(&id.to_ascii_lowercase())))?;
    let run = quoted(id);
    Some(match found.iter().any(|found| found.scope.loading() > 0) {
        true => Kind::Refused
            .because(format!(
                "The run {run} has not been read yet. Nothing was marked; give its flow too, or try again."
            ))
            .coded(Code::Slow),
        false => Kind::Refused
            .because(format!("The run {run} was not found, so nothing was marked. list_flow_runs shows the ids."))
            .coded(Code::RunNotFound)
            .about(id),
    })
}
