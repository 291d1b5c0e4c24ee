//! What callers can do with their plans.

use std::sync::Arc;
use std::time::Duration;

use flowdesk_shared::plans::{
    PlanArgs, PlanReport, PlanState, PlanStatusArgs, ReleaseArgs, StartPlanArgs, StopPlanArgs,
};
use futures_util::future::join_all;
use tokio::time::timeout;

use super::PlanContext;
use super::collect::Collector;
use super::dispatch::Dispatcher;
use super::filter::PlanFilter;
use super::item::DISCARDED;
use super::observe::Observer;
use super::report::{PlanReports, cut_short};
use crate::automation::Context;
use crate::automation::Router;
use crate::automation::recovery::plans::queries::plans::StoredPlan;
use crate::automation::sources::{Access, too_slow};
use crate::model::link::NamedRuns;
use crate::platform::identity::Caller;
use crate::support::error::{Result, refuse};
use crate::support::time;

/// How long a status waits for news from the service.
const NEWS_PATIENCE: Duration = Duration::from_secs(2);
/// How long the looking goes on after that, for the next status.
const NEWS_LIMIT: Duration = Duration::from_secs(30);
const NO_SUCH_GROUP: &str = "The plan holds no such group. resubmission_status lists its heldGroups.";
const NOTHING_HELD: &str =
    "The plan holds no runs back; they may have been released already. resubmission_status shows how it stands.";

pub struct Plans {
    pub router: Router,
    context: PlanContext,
    collector: Collector,
    pub reports: PlanReports,
    /// Plans are sent only by a server that repeats this job.
    pub dispatcher: Arc<Dispatcher>,
}

impl Plans {
    pub fn new(router: &Router) -> Arc<Self> {
        let context =
            PlanContext { sources: router.all().into(), store: router.store().clone(), jobs: router.jobs().clone() };
        Arc::new(Self {
            router: router.clone(),
            collector: Collector::new(&context),
            reports: PlanReports(context.clone()),
            dispatcher: Arc::new(Dispatcher::new(&context)),
            context,
        })
    }

    /// A plan that is made from another has that one's sources, whatever `sources` are.
    pub async fn make(&self, mut sources: Vec<Context>, caller: &Caller, mut args: PlanArgs) -> Result<PlanReport> {
        let access = &Access::new(caller);
        let given = serde_json::json!(args).to_string();
        let selection = match args.from_plan.take() {
            None => PlanFilter::read(args, caller)?,
            Some(id) => {
                let earlier = self.reports.own_plan(access, &id).await?;
                args.environment.take_if(|given| given.eq_ignore_ascii_case(&earlier.environment));
                let (exclude, include_superseded) = (args.exclude.take(), args.include_superseded.take());
                let from_start = args.from_start.take();
                if earlier.cancels() {
                    refuse!("That plan cancels runs. cancel_flow_run with allRunning makes such a plan afresh.");
                }
                let since = time::argument("since", args.since.take().as_deref())?;
                if args != PlanArgs::default() {
                    refuse!(
                        "fromPlan repeats that plan's own selection. Give it alone, or with since, exclude, includeSuperseded or fromStart."
                    );
                }
                let exclude = exclude.map(|ids| NamedRuns::read("exclude", &ids)).transpose()?;
                sources = self.context.sources_of(&earlier).cloned().collect();
                let mut selection = self.collector.selection_of(&earlier, exclude).await?;
                selection.include_superseded = include_superseded.unwrap_or(selection.include_superseded);
                selection.from_failed_step = from_start.map_or(selection.from_failed_step, |from_start| !from_start);
                selection.since = since.or(selection.since);
                selection
            }
        };
        let id = self.collector.plan(access, given, sources, selection).await?;
        self.reports.report(access, &id, &PlanStatusArgs::default()).await
    }

    pub async fn start(&self, caller: &Caller, args: StartPlanArgs) -> Result<PlanReport> {
        let access = &Access::new(caller);
        let plan = self.reports.own_plan(access, &args.plan_id).await?;
        check_is_usable(&plan)?;
        if plan.summary()?.incomplete.iter().any(|omission| omission.loading) {
            if plan.is_unattended() {
                refuse!(Unknown, "{}", cut_short(&plan));
            }
            refuse!(
                PlanCollecting,
                "The plan is still collecting its runs. Check resubmission_status, and start it once it has its count."
            );
        }
        let count = self.reports.counts(&plan).await?.count;
        if count != args.expected_count {
            refuse!(
                PlanChanged,
                "The plan has {count} runs, not {}. Nothing was started; confirm the right number with the user.",
                args.expected_count
            );
        }
        if matches!(plan.state.0, PlanState::Planned | PlanState::Stopped) || plan.sends_only_released() {
            self.lend_credential(access, &plan).await;
            // A plan that only sent its released groups may have stopped again meanwhile.
            for from in [plan.state.0, PlanState::Stopped] {
                if self.context.store.move_plan(&plan.id, from, PlanState::Running, Some(&caller.name)).await?
                    || from != PlanState::Running
                {
                    break;
                }
            }
        }
        self.changed(access, &plan).await
    }

    pub async fn stop(&self, caller: &Caller, args: StopPlanArgs) -> Result<PlanReport> {
        let access = &Access::new(caller);
        let plan = self.reports.own_plan(access, &args.plan_id).await?;
        let discard = args.discard == Some(true);
        match args.group.as_deref().map(str::trim) {
            Some(_) if !discard => refuse!("group needs discard: true. To stop the whole plan, leave group out."),
            Some(group) => {
                check_is_usable(&plan)?;
                if !self.context.store.discard_group(&plan.id, group, DISCARDED, &caller.name).await? {
                    refuse!(GroupNotFound, "{NO_SUCH_GROUP}");
                }
            }
            None => {
                let to = if discard { PlanState::Discarded } else { PlanState::Stopped };
                // In this order, a start that comes in between is stopped too.
                for from in [PlanState::Planned, PlanState::Stopped, PlanState::Running, PlanState::Stopped] {
                    if from != to {
                        self.context.store.move_plan(&plan.id, from, to, Some(&caller.name)).await?;
                    }
                }
            }
        }
        self.changed(access, &plan).await
    }

    pub async fn release(&self, caller: &Caller, args: ReleaseArgs) -> Result<PlanReport> {
        let access = &Access::new(caller);
        let plan = self.reports.own_plan(access, &args.plan_id).await?;
        check_is_usable(&plan)?;
        self.lend_credential(access, &plan).await;
        if !self.context.store.release_groups(&plan.id, args.group.as_deref().map(str::trim), &caller.name).await? {
            refuse!(GroupNotFound, "{}", if args.group.is_some() { NO_SUCH_GROUP } else { NOTHING_HELD });
        }
        self.changed(access, &plan).await
    }

    pub async fn status(self: &Arc<Self>, caller: &Caller, args: PlanStatusArgs) -> Result<PlanReport> {
        let access = &Access::new(caller);
        let plan = self.reports.own_plan(access, &args.plan_id).await?;
        if plan.started_at.is_some() {
            let (this, access, plan) = (self.clone(), access.clone(), plan.clone());
            let news = self.context.jobs.spawn("plan status", async move {
                this.lend_credential(&access, &plan).await;
                timeout(NEWS_LIMIT, Observer(this.context.clone()).observe(&access, &plan))
                    .await
                    .map_err(|_| too_slow())?
            });
            drop(timeout(NEWS_PATIENCE, news.result()).await);
        }
        if plan.state.0 != PlanState::Discarded {
            self.reports.end_needless_holds(access, &plan).await;
        }
        self.reports.report(access, &plan.id, &args).await
    }

    async fn changed(&self, access: &Access, plan: &StoredPlan) -> Result<PlanReport> {
        self.dispatcher.wake();
        self.reports.report_change(access, plan).await
    }

    /// The runner has no token of the caller's, but shares those that a call has fetched.
    pub(super) async fn lend_credential(&self, access: &Access, plan: &StoredPlan) {
        let tokens = Vec::from_iter(self.context.sources_of(plan).map(|it| it.source.ready_to_write(access)));
        drop(timeout(NEWS_PATIENCE, join_all(tokens)).await);
    }
}

fn check_is_usable(plan: &StoredPlan) -> Result<()> {
    let remedy = format!("plan_resubmission with fromPlan: {} makes it afresh.", plan.id);
    if plan.state.0 == PlanState::Discarded {
        refuse!(Discarded, "The plan was discarded, so it sends nothing more. {remedy}");
    } else if plan.has_expired() {
        refuse!(PlanExpired, "The plan has expired, 15 minutes after it was made. {remedy}");
    }
    Ok(())
}
