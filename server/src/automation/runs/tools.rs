//! The tools for single runs.

use flowdesk_shared::Run;
use flowdesk_shared::runs::{
    CancelFlowRun, GetFlowRun, GetRunArgs, ListFlowRuns, ListRunsArgs, ResubmitArgs, ResubmitFlowRun, RunArgs, RunList,
    means_all_environments,
};

use super::cancel::cancel;
use super::list;
use super::single::detail;
use super::text;
use crate::automation::Router;
use crate::automation::recovery::resubmit;
use crate::platform::identity::Caller;
use crate::platform::tool::{Answer, Answered, Refresh, Serve, Tools};

pub fn add_tools(tools: &mut impl Tools<Router>) {
    tools.add::<ListFlowRuns>().add::<GetFlowRun>().add::<ResubmitFlowRun>().add::<CancelFlowRun>();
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
        repeated, so ask the user first. Calling it twice sends nothing twice. For many runs use plan_resubmission.";

    async fn answer(router: &Router, caller: Caller, mut args: ResubmitArgs) -> Answered<Self> {
        let source = router.of_run(&caller, &args.run_id, &mut args.environment, args.flow.as_deref()).await?;
        let done = resubmit(source, &caller, args).await?;
        Ok(Answer::new(showing(done.runs.last()), done, text::resubmitted))
    }
}

impl Serve<Router> for CancelFlowRun {
    const TITLE: &str = "Cancel a flow run";
    const DESCRIPTION: &str = "Cancels a run that is still running. Ask the user first.";

    async fn answer(router: &Router, caller: Caller, mut args: RunArgs) -> Answered<Self> {
        let source = router.of_run(&caller, &args.run_id, &mut args.environment, args.flow.as_deref()).await?;
        let list = cancel(source, &caller, args).await?;
        Ok(Answer::new(showing(list.runs.first()), list, |list| text::lists::newest(list, true)))
    }
}

fn showing(run: Option<&Run>) -> Refresh {
    Refresh::with::<GetFlowRun>(&run.map(GetRunArgs::of).unwrap_or_default())
}
