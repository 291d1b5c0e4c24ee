//! How a plan stands.

use std::collections::{HashMap, HashSet};
use std::time::Duration;

use flowdesk_shared::answer::{Omission, Part};
use flowdesk_shared::plans::{
    HeldGroup, ItemState, MAX_PLAN_RUNS, Overlap, Plan, PlanReport, PlanScope, PlanState, PlanStatusArgs, RunOutcome,
};
use flowdesk_shared::problem::Code;
use flowdesk_shared::runs::{Cause, Phase};
use flowdesk_shared::source::Source;
use futures_util::future::join_all;
use tokio::time::{Instant, timeout, timeout_at};

use super::PlanContext;
use super::filter::PlanFilter;
use super::needless;
use super::subjects;
use crate::automation::history::listed_queries::ListedRun;
use crate::automation::recovery::plans::queries::groups::{GroupState, Held};
use crate::automation::recovery::plans::queries::items::Item;
use crate::automation::recovery::plans::queries::plans::{PlanSummary, StoredPlan};
use crate::automation::sources::{Access, FlowRef, too_slow};
use crate::support::error::{Kind, Result, refuse};
use crate::support::omission::{OmissionBuilder, few};
use crate::support::text::{clip, first_names, quoted};
use crate::support::time::{from_ms, now_ms};
use crate::support::{cursor, size};

const CAUSES_SHOWN: usize = 4;
const LIST: &str = "outcomes";
const HELD_GROUPS_SHOWN: usize = 8;
const HELD_GROUPS_IN_FULL: usize = 200;
const HELD_GROUPS_BYTES: usize = 4_500;
const OVERLAPS_SHOWN: usize = 5;
const EVENTS_SHOWN: usize = 10;

/// What an answer may take before its outcomes.
const HEAD_BYTES: usize = 8_500;
/// Subjects are waited for longer in a plan that has yet to be confirmed.
const SUBJECT_PATIENCE: Duration = Duration::from_secs(1);
const CAUSE_PATIENCE: Duration = Duration::from_secs(3);

pub struct PlanReports(pub PlanContext);

impl PlanReports {
    /// The caller's first few active plans, and how many there are.
    pub async fn active(&self, access: &Access, environment: Option<&str>) -> Result<(Vec<Plan>, usize)> {
        let (mut stored, mut plans) = (self.0.store.active_plans(&access.caller.id, environment).await?, Vec::new());
        stored.retain(|plan| self.0.serves(plan));
        for plan in stored.iter().take(size::MAX_ITEMS) {
            self.end_needless_holds(access, plan).await;
            plans.push(self.counts(plan).await?);
        }
        Ok((plans, stored.len()))
    }

    /// What this does not get to is left for the next call.
    pub(super) async fn end_needless_holds(&self, access: &Access, plan: &StoredPlan) {
        drop(timeout_at(access.deadline(), needless::refuse_waiting(&self.0, access, plan)).await);
    }

    /// The ids of the runs that the caller's active plans have yet to send.
    pub async fn unsent(&self, access: &Access) -> Result<HashSet<String>> {
        Ok(self.0.store.all_unsent(&access.caller.id).await?.into_iter().map(|item| item.run_id).collect())
    }

    /// Another's plan is as unknown as one that does not exist.
    pub(super) async fn own_plan(&self, access: &Access, id: &str) -> Result<StoredPlan> {
        let plan = self.0.store.plan(id.trim()).await?;
        plan.filter(|plan| *plan.owner == *access.user() && self.0.serves(plan)).ok_or_else(|| {
            let why = format!(
                "There is no plan {}. flow_health lists the active ones, and plan_resubmission makes a new one.",
                quoted(id)
            );
            Kind::NotFound.because(why).coded(Code::PlanNotFound)
        })
    }

    pub(super) async fn counts(&self, stored: &StoredPlan) -> Result<Plan> {
        let tallies = self.0.store.plan_tallies(&stored.id).await?;
        let in_state = |state| tallies.iter().filter(|tally| tally.state == state).map(|tally| tally.count).sum();
        let wanted = if stored.cancels() { Phase::Cancelled } else { Phase::Succeeded };
        let ended = |well: bool| {
            let ended = tallies
                .iter()
                .filter(|tally| tally.result.as_ref().is_some_and(|status| (Phase::of(status) == wanted) == well));
            ended.map(|tally| tally.count).sum()
        };
        let (summary, (waiting, waiting_code)) = (stored.summary()?, waiting(stored).unzip());
        Ok(Plan {
            id: stored.id.clone(),
            name: name(&summary),
            source: summary.source.or(stored.sources().next().map(Source::named)).unwrap_or_default(),
            environment: stored.environment.clone(),
            created_at: from_ms(stored.created_at),
            state: stored.state.0,
            cancels: stored.cancels(),
            not_switched_off: summary.not_switched_off,
            count: tallies.iter().map(|tally| tally.count).sum(),
            flow_count: summary.flow_count,
            skipped: summary.skipped.iter().map(|skipped| skipped.count).sum(),
            pending: in_state(ItemState::Pending),
            held: in_state(ItemState::Held),
            accepted: in_state(ItemState::Accepted),
            refused: in_state(ItemState::Refused),
            left_out: tallies
                .iter()
                .filter(|tally| tally.code.is_some_and(Code::is_left_out))
                .map(|tally| tally.count)
                .sum(),
            unknown: in_state(ItemState::Unknown),
            succeeded: ended(true),
            failed: ended(false),
            expires_at: stored.expires_at().map(from_ms),
            expired: stored.has_expired(),
            waiting,
            waiting_code,
        })
    }

    /// Lists say which runs are in a plan, so they are out of date too.
    pub(super) async fn report_change(&self, access: &Access, plan: &StoredPlan) -> Result<PlanReport> {
        self.0.sources_of(plan).for_each(|source| source.history.note_change());
        self.report(access, &plan.id, &PlanStatusArgs::default()).await
    }

    pub(super) async fn report(&self, access: &Access, id: &str, args: &PlanStatusArgs) -> Result<PlanReport> {
        let (after, extra_room) =
            (cursor::decode(LIST, args.cursor.as_deref())?.unwrap_or(-1), size::extra_room(args.full));
        let stored = self.own_plan(access, id).await?;
        let mut summary = stored.summary()?;
        summary.causes.truncate(if extra_room > 0 { usize::MAX } else { CAUSES_SHOWN });
        for omission in summary.incomplete.iter_mut().filter(|omission| omission.loading && stored.is_unattended()) {
            *omission = OmissionBuilder::new(omission.part, &omission.what).because(Code::Unknown, cut_short(&stored));
        }
        let plan = self.counts(&stored).await?;
        let (mut held_groups, mut overlaps) = Default::default();
        if plan.state != PlanState::Discarded && !plan.cancels && plan.pending + plan.held > 0 {
            held_groups = self.held_groups(access, &stored, extra_room, &mut summary.incomplete).await?;
            overlaps = self.overlaps(access, &stored).await?;
        }
        let items = match &args.search {
            Some(_) if stored.cancels() => refuse!("A plan that cancels cannot be searched. Use list_flow_runs."),
            Some(text) => self.search(access, &stored, text, after, &mut summary.incomplete).await?,
            None => self.0.store.plan_items_after(id, after, size::MAX_ITEMS + 1).await?,
        };
        let scope = stored.selection()?.map(|PlanFilter { since, until, search, .. }| PlanScope {
            environment_name: summary.environment_name,
            since,
            until,
            search,
        });
        let mut report = PlanReport {
            plan,
            scope,
            causes: summary.causes,
            flows: summary.flows,
            skipped_reasons: summary.skipped,
            older: summary.older,
            held_groups,
            overlaps,
            history: self.0.store.plan_history(id, EVENTS_SHOWN).await?,
            incomplete: few(summary.incomplete),
            outcomes: Vec::new(),
            next_cursor: None,
        };
        shrink(&mut report, HEAD_BYTES + extra_room);

        let mut outcomes: Vec<_> = items.iter().take(size::MAX_ITEMS).map(outcome).collect();
        let is_proposal = stored.started_at.is_none();
        let until = Instant::now() + if is_proposal { 3 * SUBJECT_PATIENCE } else { SUBJECT_PATIENCE };
        let mut by_place = HashMap::<_, Vec<_>>::new();
        for (item, outcome) in items.iter().zip(&mut outcomes) {
            by_place.entry((&item.source, &item.environment)).or_default().push(outcome);
        }
        let named = by_place.iter_mut().map(|((source, environment), outcomes)| {
            subjects::name(&self.0.source(source).history, access, environment, outcomes, is_proposal)
        });
        drop(timeout_at(until.min(access.deadline() + SUBJECT_PATIENCE), join_all(Vec::from_iter(named))).await);
        outcomes.truncate(size::fitting(&outcomes, size::room_beside(&report) + extra_room));
        let next_cursor = items.get(outcomes.len()).map(|_| cursor::encode(LIST, items[outcomes.len() - 1].position));

        for source in self.0.sources_of(&stored) {
            let listed = items.iter().filter(|item| item.source == source.source.name()).flat_map(|item| {
                [&item.run_id].into_iter().chain(&item.new_run_id).map(|id| ListedRun {
                    run_id: id.clone(),
                    environment: item.environment.clone(),
                    flow_id: item.flow_id.clone(),
                })
            });
            source.listed.remember(access, Vec::from_iter(listed)).await;
        }
        Ok(PlanReport { outcomes, next_cursor, ..report })
    }

    /// The first page of the items that the words find, and one more.
    async fn search(
        &self,
        access: &Access,
        plan: &StoredPlan,
        text: &str,
        after: i64,
        omissions: &mut Vec<Omission>,
    ) -> Result<Vec<Item>> {
        let mut found = HashSet::new();
        for source in self.0.sources_of(plan) {
            let mut scope = source.history.scope(access, Some(&plan.environment), None).await?;
            let runs = subjects::search(&source.history, access, &mut scope, text, omissions).await?;
            found.extend(runs.into_iter().map(|stored| stored.run.id));
        }
        let items = self.0.store.plan_items_after(&plan.id, after, MAX_PLAN_RUNS).await?;
        Ok(items.into_iter().filter(|item| found.contains(&item.run_id)).take(size::MAX_ITEMS + 1).collect())
    }

    async fn held_groups(
        &self,
        access: &Access,
        plan: &StoredPlan,
        extra_room: usize,
        omissions: &mut Vec<Omission>,
    ) -> Result<Vec<HeldGroup>> {
        let most = if extra_room == 0 { HELD_GROUPS_SHOWN } else { HELD_GROUPS_IN_FULL };
        let held = self.0.store.held_groups(&plan.id, most).await?;
        let reads: Vec<_> = held.iter().map(|group| self.trial_cause(access, group)).collect();
        let (causes, mut groups) = (join_all(reads).await, Vec::new());
        for (group, cause) in held.into_iter().zip(causes) {
            let missing = OmissionBuilder::new(Part::Causes, format!("Why the trial of {} failed", group.flow_name));
            groups.push(HeldGroup {
                trial_cause: cause
                    .map_err(|error| omissions.push(missing.in_flow(&group.flow_name).after(&error)))
                    .unwrap_or_default(),
                id: group.id,
                flow: group.flow_name,
                cause: group.cause,
                count: group.count as u32,
                doubt: group.doubt.map(|doubt| doubt.0),
                trial_failed: group.state.0 == GroupState::TrialFailed,
                trial_unclear: group.trial_state.is_some_and(|state| state.0 == ItemState::Unknown),
            });
        }
        groups.truncate(size::fitting(&groups, HELD_GROUPS_BYTES + extra_room));
        Ok(groups)
    }

    async fn trial_cause(&self, access: &Access, group: &Held) -> Result<Option<Cause>> {
        let Some(run_id) = group.trial_run_id.clone().filter(|_| group.state.0 == GroupState::TrialFailed) else {
            return Ok(None);
        };
        let flow = FlowRef::new(&group.environment, &group.flow_id, &group.flow_name);
        let (source, access) = (self.0.source(&group.source).clone(), access.clone());
        let read = self.0.jobs.spawn("read", async move {
            source.diagnoses.diagnose(&access, &flow, &*source.history.run(&access, &flow, &run_id).await?).await
        });
        let diagnosis = timeout(CAUSE_PATIENCE, read.result()).await.map_err(|_| too_slow())??;
        Ok(diagnosis.cause.clone().map(|cause| Cause { message: clip(&cause.message, 200), ..cause }))
    }

    /// The largest first.
    async fn overlaps(&self, access: &Access, plan: &StoredPlan) -> Result<Vec<Overlap>> {
        let mut by_plan = HashMap::<_, (u32, u32)>::new();
        for item in self.0.store.unsent_beside(&access.caller.id, &plan.id).await? {
            let (count, held) = by_plan.entry(item.plan_id.clone()).or_default();
            (*count, *held) = (*count + 1, *held + u32::from(item.is_held()));
        }
        let mut by_plan: Vec<_> = by_plan.into_iter().collect();
        by_plan.sort_by(|(a, a_counts), (b, b_counts)| (b_counts, a).cmp(&(a_counts, b)));
        let mut overlaps = Vec::new();
        for (plan_id, (count, held)) in by_plan.into_iter().take(OVERLAPS_SHOWN) {
            let Some(other) = self.0.store.plan(&plan_id).await? else { continue };
            let name = name(&other.summary()?);
            overlaps.push(Overlap { plan_id, name, count, held });
        }
        Ok(overlaps)
    }
}

/// Cuts the longest lists of repeated steps, and then the causes.
fn shrink(report: &mut PlanReport, room: usize) {
    while size::json_len(report) > room {
        match report.flows.iter_mut().filter(|flow| !flow.repeats.is_empty()).max_by_key(|flow| flow.repeats.len()) {
            Some(flow) => {
                flow.repeats.pop();
                flow.more_repeats += 1;
            }
            None => return report.causes.clear(),
        }
    }
}

fn name(summary: &PlanSummary) -> String {
    first_names(summary.flows.iter().map(|flow| &flow.name), summary.flow_count as usize)
}

/// For a plan whose server ended, or lost its database, while it collected the runs.
pub(super) fn cut_short(plan: &StoredPlan) -> String {
    format!("Collecting the runs was cut short. plan_resubmission with fromPlan: {} makes it afresh.", plan.id)
}

fn waiting(plan: &StoredPlan) -> Option<(String, Code)> {
    if plan.state.0 != PlanState::Running {
        return None;
    }
    // A lease that is given up is set to 0. This one has run out, so its holder could not even say why.
    if (1..now_ms()).contains(&plan.leased_until) {
        let why =
            "The server that was sending has ended or lost its database. The plan goes on when a server takes it over.";
        return Some((why.into(), Code::DatabaseUnavailable));
    }
    Some((plan.waiting.clone()?, plan.waiting_code.map(|code| code.0).unwrap_or_default()))
}

fn outcome(item: &Item) -> RunOutcome {
    RunOutcome {
        run_id: item.run_id.clone(),
        flow: clip(&item.flow_name, 80),
        subject: None,
        superseded_by: None,
        maybe_superseded_by: None,
        started: item.started.0,
        outcome: item.state(),
        new_run_id: item.new_run_id.clone(),
        result: item.result.clone().map(Into::into),
        detail: item.detail.as_ref().map(|detail| clip(detail, 200)),
        code: item.detail.as_ref().map(|_| item.code.map(|code| code.0).unwrap_or_default()),
        at: item.at.map(from_ms),
    }
}
