//! The tools for resubmitting many runs.

use std::sync::Arc;

use flowdesk_shared::plans::{
    PlanArgs, PlanReport, PlanResubmission, PlanStatusArgs, ReleaseArgs, ReleaseResubmission, ResubmissionStatus,
    StartPlanArgs, StartResubmission, StopPlanArgs, StopResubmission,
};

use super::text;
use crate::automation::recovery::plans::Plans;
use crate::platform::identity::Caller;
use crate::platform::tool::{Answer, Answered, Refresh, Serve, Tools};

pub fn add_tools(tools: &mut impl Tools<Arc<Plans>>) {
    tools
        .add::<PlanResubmission>()
        .add::<StartResubmission>()
        .add::<StopResubmission>()
        .add::<ReleaseResubmission>()
        .add::<ResubmissionStatus>();
}

impl Serve<Arc<Plans>> for PlanResubmission {
    const TITLE: &str = "Plan a resubmission";
    const DESCRIPTION: &str = "Collects failed runs by flow, cause, advice, search, time or id into one plan for all \
        environments, and shows how many there are, what is skipped or held and which steps will happen again. Unless the user says otherwise, give \
        advice: [\"retry\"]. Starts nothing. The plan expires after 15 minutes unless it is started; \
        fromPlan makes it afresh.";

    async fn answer(plans: &Arc<Plans>, caller: Caller, mut args: PlanArgs) -> Answered<Self> {
        let PlanArgs { from_plan, run_ids, environment, flow, .. } = &mut args;
        // An id names its runs wherever they are.
        let sources = match from_plan.is_some() || run_ids.is_some() && flow.is_none() && environment.is_none() {
            true => plans.router.all(),
            false => plans.router.spanned(&caller, environment, flow.as_deref()).await?,
        };
        plans.make(sources.to_vec(), &caller, args).await.map(showing)
    }
}

impl Serve<Arc<Plans>> for StartResubmission {
    const TITLE: &str = "Start a resubmission plan";
    const DESCRIPTION: &str = "Starts a plan from plan_resubmission, or resumes a stopped one, after the user has \
        confirmed its count. It sends one trial run for each flow and cause, then the rest. It never sends held \
        runs: release_resubmission does.";

    async fn answer(plans: &Arc<Plans>, caller: Caller, args: StartPlanArgs) -> Answered<Self> {
        plans.start(&caller, args).await.map(showing)
    }
}

impl Serve<Arc<Plans>> for StopResubmission {
    const TITLE: &str = "Stop a resubmission plan";
    const DESCRIPTION: &str = "Stops a plan, which can be resumed at any time. With discard it gives up the plan, or \
        one held group, for good. Runs that it has already sent go on.";

    async fn answer(plans: &Arc<Plans>, caller: Caller, args: StopPlanArgs) -> Answered<Self> {
        plans.stop(&caller, args).await.map(showing)
    }
}

impl Serve<Arc<Plans>> for ReleaseResubmission {
    const TITLE: &str = "Release held runs";
    const DESCRIPTION: &str = "Overrides a hold: sends the runs that a started plan holds back because their \
        trial failed or did not end, or because their work may be done already. Ask the user first. It starts no \
        plan: start_resubmission does.";

    async fn answer(plans: &Arc<Plans>, caller: Caller, args: ReleaseArgs) -> Answered<Self> {
        plans.release(&caller, args).await.map(showing)
    }
}

impl Serve<Arc<Plans>> for ResubmissionStatus {
    const TITLE: &str = "Show a resubmission plan";
    const DESCRIPTION: &str = "Shows the progress of a plan that resubmits or cancels, and the outcome of each run.";

    async fn answer(plans: &Arc<Plans>, caller: Caller, args: PlanStatusArgs) -> Answered<Self> {
        plans.status(&caller, args).await.map(showing)
    }
}

fn showing(report: PlanReport) -> Answer<PlanReport> {
    let status = PlanStatusArgs { plan_id: report.plan.id.clone(), ..PlanStatusArgs::default() };
    Answer::new(Refresh::with::<ResubmissionStatus>(&status), report, text::report)
}
