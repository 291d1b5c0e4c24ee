//! The tools for resubmitting many runs.

use flowdesk_shared::plans::{
    PlanArgs, PlanReport, PlanResubmission, PlanStatusArgs, ReleaseArgs, ReleaseResubmission, ResubmissionStatus,
    StartPlanArgs, StartResubmission, StopPlanArgs, StopResubmission,
};

use crate::app::mcp::answer::{Answer, Refresh};
use crate::app::mcp::route::{Answered, Serve};
use crate::app::mcp::{Flowdesk, text};
use crate::platform::identity::Caller;

impl Serve for PlanResubmission {
    const TITLE: &str = "Plan a resubmission";
    const DESCRIPTION: &str = "Collects failed runs by flow, cause, advice, search, time or id into one plan for all \
        environments, and shows how many there are, what is skipped or held and which steps will happen again. Unless the user says otherwise, give \
        advice: [\"retry\"]. Starts nothing. The plan expires after 15 minutes unless it is started; \
        fromPlan makes it afresh.";

    async fn answer(server: &Flowdesk, caller: Caller, mut args: PlanArgs) -> Answered<Self> {
        let PlanArgs { from_plan, run_ids, environment, flow, .. } = &mut args;
        // An id names its runs wherever they are.
        let sources = match from_plan.is_some() || run_ids.is_some() && flow.is_none() && environment.is_none() {
            true => server.sources.all(),
            false => server.sources.spanned(&caller, environment, flow.as_deref()).await?,
        };
        server.sources.plans.make(sources.to_vec(), &caller, args).await.map(showing)
    }
}

impl Serve for StartResubmission {
    const TITLE: &str = "Start a resubmission plan";
    const DESCRIPTION: &str = "Starts a plan, or resumes a stopped one, after the user has confirmed its count. The \
        server then sends the runs, oldest first, with one trial run for each flow and cause.";

    async fn answer(server: &Flowdesk, caller: Caller, args: StartPlanArgs) -> Answered<Self> {
        server.sources.plans.start(&caller, args).await.map(showing)
    }
}

impl Serve for StopResubmission {
    const TITLE: &str = "Stop a resubmission plan";
    const DESCRIPTION: &str = "Stops a plan, which can be resumed at any time. With discard it gives up the plan, or \
        one held group, for good. Runs that it has already sent go on.";

    async fn answer(server: &Flowdesk, caller: Caller, args: StopPlanArgs) -> Answered<Self> {
        server.sources.plans.stop(&caller, args).await.map(showing)
    }
}

impl Serve for ReleaseResubmission {
    const TITLE: &str = "Release held runs";
    const DESCRIPTION: &str = "Sends the runs that a plan holds back because their trial run failed or did not end, or \
        because their work may be done already. Ask the user first. A stopped plan sends these runs only.";

    async fn answer(server: &Flowdesk, caller: Caller, args: ReleaseArgs) -> Answered<Self> {
        server.sources.plans.release(&caller, args).await.map(showing)
    }
}

impl Serve for ResubmissionStatus {
    const TITLE: &str = "Show a resubmission plan";
    const DESCRIPTION: &str = "Shows a plan's progress and the outcome of each run.";

    async fn answer(server: &Flowdesk, caller: Caller, args: PlanStatusArgs) -> Answered<Self> {
        server.sources.plans.status(&caller, args).await.map(showing)
    }
}

fn showing(report: PlanReport) -> Answer<PlanReport> {
    let status = PlanStatusArgs { plan_id: report.plan.id.clone(), cursor: None };
    Answer::new(Refresh::with::<ResubmissionStatus>(&status), report, text::plans::report)
}
