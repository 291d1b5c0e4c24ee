//! The tools for single runs and flows.

use flowdesk_shared::Run;
use flowdesk_shared::health::HealthArgs;
use flowdesk_shared::runs::{ListEnvironmentsArgs, ListRunsArgs, ResubmitArgs, RunArgs, SetFlowStateArgs};

use super::Effect::{Destroys, Reads, Writes};
use super::{Call, Definition, Showing, tool};
use crate::error::Result;
use crate::mcp::answer::{Answer, refresh};
use crate::mcp::text;

pub fn all() -> Vec<Definition> {
    vec![
        tool(
            "list_flow_runs",
            "List flow runs",
            Reads,
            list,
            "Shows the latest Power Automate runs, of one flow or of all, as a table in which the user can see why a run failed and run it again.",
        ),
        tool(
            "get_flow_run",
            "Explain a flow run",
            Reads,
            get,
            "Finds the real cause of a run's failure: the failing step, its message, whether a retry is likely to help, and the steps that a resubmission would repeat.",
        ),
        tool(
            "flow_health",
            "Show flow health",
            Reads,
            health,
            "Shows all flows, worst first, with their unrecovered failures grouped by cause. Start here for an overview or after an outage.",
        ),
        tool(
            "resubmit_flow_run",
            "Run a flow run again",
            Destroys,
            resubmit,
            "Runs one failed run again with the same trigger data. Steps that had succeeded are repeated, so ask the user first. Calling it twice sends nothing twice. For many runs use plan_resubmission.",
        ),
        tool(
            "cancel_flow_run",
            "Cancel a flow run",
            Destroys,
            cancel,
            "Cancels a run that is still running. Ask the user first.",
        ),
        tool(
            "set_flow_state",
            "Switch a flow on or off",
            Writes,
            switch,
            "Switches a flow on or off. Ask the user first.",
        ),
        tool(
            "list_environments",
            "List environments",
            Reads,
            environments,
            "Lists the Power Automate environments that the user can give as environment to the other tools.",
        )
        .showing(Showing::TextOnly),
    ]
}

async fn list(call: Call, args: ListRunsArgs) -> Result<Answer> {
    let again = refresh("list_flow_runs", &args);
    let list = call.desk().await.list(args).await?;
    Ok(Answer::new(&list, text::runs::list(&list), again))
}

async fn get(call: Call, args: RunArgs) -> Result<Answer> {
    let detail = call.desk().await.detail(args).await?;
    Ok(Answer::new(&detail, text::runs::detail(&detail), showing(Some(&detail.run))))
}

async fn health(call: Call, args: HealthArgs) -> Result<Answer> {
    let again = refresh("flow_health", &args);
    let health = call.desk().await.health(args).await?;
    Ok(Answer::new(&health, text::health::overview(&health), again))
}

async fn resubmit(call: Call, args: ResubmitArgs) -> Result<Answer> {
    let done = call.desk().await.resubmit(args).await?;
    Ok(Answer::new(&done, text::runs::resubmitted(&done), showing(done.runs.last())))
}

async fn cancel(call: Call, args: RunArgs) -> Result<Answer> {
    let list = call.desk().await.cancel(args).await?;
    Ok(Answer::new(&list, text::runs::list(&list), showing(list.runs.first())))
}

async fn switch(call: Call, args: SetFlowStateArgs) -> Result<Answer> {
    let again = refresh("flow_health", &HealthArgs { environment: args.environment.clone(), ..HealthArgs::default() });
    let changed = call.desk().await.switch(args).await?;
    Ok(Answer::new(&changed, text::runs::switched(&changed.flow), again))
}

async fn environments(call: Call, args: ListEnvironmentsArgs) -> Result<Answer> {
    let again = refresh("list_environments", &args);
    let list = call.desk().await.environments(args).await?;
    Ok(Answer::new(&list, text::runs::environments(&list), again))
}

fn showing(run: Option<&Run>) -> String {
    refresh("get_flow_run", &run.map(RunArgs::of).unwrap_or_default())
}
