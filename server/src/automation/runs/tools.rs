//! The tools for single runs.

use std::sync::Arc;

use flowdesk_shared::Run;
use flowdesk_shared::flows::{GetFlow, GetFlowArgs};
use flowdesk_shared::mend::{CancelArgs, CancelFlowRun, Cancellation, RunFlow, RunFlowArgs};
use flowdesk_shared::plans::{PlanStatusArgs, ResubmissionStatus};
use flowdesk_shared::runs::{
    GetFlowRun, GetRunArgs, ListFlowRuns, ListRunsArgs, ResubmitArgs, ResubmitFlowRun, RunArgs, RunList,
    means_all_environments,
};

use super::cancel::cancel;
use super::list;
use super::single::detail;
use super::text;
use crate::automation::Router;
use crate::automation::history::Naming;
use crate::automation::recovery::plans::Plans;
use crate::automation::recovery::{resubmit, run_flow};
use crate::platform::identity::Caller;
use crate::platform::tool::{Answer, Answered, Refresh, Serve, Tools};
use crate::support::error::refuse;

pub fn add_tools(tools: &mut impl Tools<Router>) {
    tools.add::<ListFlowRuns>().add::<GetFlowRun>().add::<ResubmitFlowRun>().add::<RunFlow>();
}

/// Cancelling many runs takes a plan.
pub fn add_planning_tools(tools: &mut impl Tools<Arc<Plans>>) {
    tools.add::<CancelFlowRun>();
}

impl Serve<Router> for ListFlowRuns {
    const TITLE: &str = "List flow runs";
    const DESCRIPTION: &str = "Shows the latest Power Automate or Logic Apps runs, of one flow or of all, as a table \
        in which the user can see why a run failed and run it again. To find what happened to a business item, such as an invoice, \
        give its number or a name as search; that also finds runs that the service no \
        longer keeps.";

    async fn answer(router: &Router, caller: Caller, mut args: ListRunsArgs) -> Answered<Self> {
        let sources = router.spanned(&caller, &mut args.environment, args.flow.as_deref()).await?;
        let refresh = Refresh::with::<Self>(&args);
        let named = args.environment.as_deref().or(router.only_environment());
        let (is_search, is_all) = (args.search.is_some(), named.is_none() || means_all_environments(named));
        let text = |list: &RunList| {
            if is_search { text::lists::found(list, is_all) } else { text::lists::newest(list, is_all) }
        };
        Ok(Answer::new(refresh, list(sources, &caller, args).await?, text))
    }
}

impl Serve<Router> for GetFlowRun {
    const TITLE: &str = "Explain a flow run";
    const DESCRIPTION: &str = "Shows one run of any status: its trigger's data, its steps, and its child and \
        parent runs; with step, that step's inputs and outputs. Of a failure, also the real cause, what was edited \
        since the flow last worked, whether a retry is likely to help, and the steps that it would repeat. Of a \
        waiting run, for whom it waits.";

    async fn answer(router: &Router, caller: Caller, mut args: GetRunArgs) -> Answered<Self> {
        let source = router.of_run(&caller, &args.run_id, &mut args.environment, args.flow.as_deref()).await?;
        let detail = detail(source, &caller, args).await?;
        let (step, iteration) =
            detail.step_data.as_ref().map(|step| (step.name.clone(), step.iteration.clone())).unzip();
        let same = GetRunArgs { step, iteration: iteration.flatten(), ..GetRunArgs::of(&detail.run) };
        Ok(Answer::new(Refresh::with::<Self>(&same), detail, text::detail))
    }
}

impl Serve<Router> for ResubmitFlowRun {
    const TITLE: &str = "Resubmit a flow run";
    const DESCRIPTION: &str = "Runs one failed run again with the same trigger data. Steps that had succeeded are \
        repeated, so ask the user first. Where get_flow_run gives a fromStep, offer that first. Calling it twice sends nothing twice. For many runs use plan_resubmission.";

    async fn answer(router: &Router, caller: Caller, mut args: ResubmitArgs) -> Answered<Self> {
        let source = router.of_run(&caller, &args.run_id, &mut args.environment, args.flow.as_deref()).await?;
        let done = resubmit(source, &caller, args).await?;
        Ok(Answer::new(showing(done.runs.last()), done, text::resubmitted))
    }
}

impl Serve<Router> for RunFlow {
    const TITLE: &str = "Run a flow, or correct a run";
    const DESCRIPTION: &str = "Starts a scheduled flow now, or an HTTP flow with body. With corrects and patch it mends a \
        failed run of an HTTP flow: sends that run's own body, hidden values too, with the patch applied. All steps run, \
        so ask the user first, and show them each field before and after.";

    async fn answer(router: &Router, caller: Caller, mut args: RunFlowArgs) -> Answered<Self> {
        let source = router.one(&caller, &mut args.environment, Some(&args.flow), Naming::Whole).await?;
        let (flow, environment) = (Some(args.flow.clone()), args.environment.clone());
        let latest = Refresh::with::<ListFlowRuns>(&ListRunsArgs { flow, environment, ..ListRunsArgs::default() });
        let done = run_flow(source, &caller, args).await?;
        Ok(Answer::new(if done.runs.is_empty() { latest } else { showing(done.runs.last()) }, done, text::resubmitted))
    }
}

impl Serve<Arc<Plans>> for CancelFlowRun {
    const TITLE: &str = "Cancel a flow run, or all";
    const DESCRIPTION: &str = "Cancels a run that is still running. For a flow that has run away, give flow and \
        allRunning to count its runs, then expectedCount too to switch it off and cancel them. Ask the user first.";

    async fn answer(plans: &Arc<Plans>, caller: Caller, mut args: CancelArgs) -> Answered<Self> {
        let (router, is_all) = (&plans.router, args.all_running == Some(true));
        match args.run_id.take() {
            Some(run_id) if !is_all && args.expected_count.is_none() => {
                let CancelArgs { flow, mut environment, .. } = args;
                let source = router.of_run(&caller, &run_id, &mut environment, flow.as_deref()).await?;
                let runs = vec![cancel(source, &caller, RunArgs { run_id, flow, environment }).await?];
                Ok(Answer::new(
                    showing(runs.first()),
                    Cancellation { runs, ..Cancellation::default() },
                    text::cancellation,
                ))
            }
            None if is_all => {
                let source = router.one(&caller, &mut args.environment, args.flow.as_deref(), Naming::Whole).await?;
                let (flow, environment) = (args.flow.clone().unwrap_or_default(), args.environment.clone());
                let answer = plans.stop_all(source, &caller, args).await?;
                let refresh = match answer.plan.as_ref().map(|plan| plan.id.clone()) {
                    Some(plan_id) => {
                        Refresh::with::<ResubmissionStatus>(&PlanStatusArgs { plan_id, ..PlanStatusArgs::default() })
                    }
                    None => Refresh::with::<GetFlow>(&GetFlowArgs { flow, environment, ..GetFlowArgs::default() }),
                };
                Ok(Answer::new(refresh, answer, text::cancellation))
            }
            _ => refuse!("Give either runId, or flow with allRunning: true. Nothing was cancelled."),
        }
    }
}

fn showing(run: Option<&Run>) -> Refresh {
    Refresh::with::<GetFlowRun>(&run.map(GetRunArgs::of).unwrap_or_default())
}
