//! The tools for resubmitting many runs.

use flowdesk_shared::plans::{PlanArgs, PlanReport, PlanStatusArgs, ReleaseArgs, StartPlanArgs, StopPlanArgs};

use super::Effect::{Destroys, Reads, Writes};
use super::{Call, Definition, tool};
use crate::error::Result;
use crate::mcp::answer::{Answer, refresh};
use crate::mcp::text;

pub fn all() -> Vec<Definition> {
    vec![
        tool(
            "plan_resubmission",
            "Plan a resubmission",
            Reads,
            plan,
            "Collects failed runs by flow, cause, time or id into a plan, and shows how many there are and what is skipped. Starts nothing. The plan expires after 15 minutes unless it is started.",
        ),
        tool(
            "start_resubmission",
            "Start a resubmission plan",
            Destroys,
            start,
            "Starts a plan, or resumes a stopped one, after the user has confirmed its count. The server then sends the runs, oldest first, with one trial run for each flow and cause.",
        ),
        tool(
            "stop_resubmission",
            "Stop a resubmission plan",
            Writes,
            stop,
            "Stops a plan. Runs that it has already sent go on.",
        ),
        tool(
            "release_resubmission",
            "Release held runs",
            Destroys,
            release,
            "Sends the runs that a plan holds back because their trial run failed or did not end. Ask the user first: the flow may still be broken.",
        ),
        tool(
            "resubmission_status",
            "Show a resubmission plan",
            Reads,
            status,
            "Shows a plan's progress and the outcome of each run.",
        ),
    ]
}

async fn plan(call: Call, args: PlanArgs) -> Result<Answer> {
    call.desk().await.plan(args).await.map(answer)
}

async fn start(call: Call, args: StartPlanArgs) -> Result<Answer> {
    call.desk().await.start_plan(args).await.map(answer)
}

async fn stop(call: Call, args: StopPlanArgs) -> Result<Answer> {
    call.desk().await.stop_plan(args).await.map(answer)
}

async fn release(call: Call, args: ReleaseArgs) -> Result<Answer> {
    call.desk().await.release_plan(args).await.map(answer)
}

async fn status(call: Call, args: PlanStatusArgs) -> Result<Answer> {
    call.desk().await.plan_status(args).await.map(answer)
}

fn answer(report: PlanReport) -> Answer {
    let again = refresh("resubmission_status", &PlanStatusArgs { plan_id: report.plan.id.clone(), cursor: None });
    Answer::new(&report, text::plans::report(&report), again)
}
