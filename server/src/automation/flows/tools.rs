//! The tools for environments and flows.

use flowdesk_shared::flows::{
    ConfigureFlow, ConfigureFlowArgs, GetFlow, GetFlowArgs, ListEnvironments, ListEnvironmentsArgs, ListFlows,
    ListFlowsArgs, SetFlowState, SetFlowStateArgs,
};
use flowdesk_shared::health::{GetHealth, HealthArgs};
use mcp_app_server::Showing;

use crate::app::mcp::answer::{Answer, Refresh};
use crate::app::mcp::route::{Answered, Serve};
use crate::app::mcp::{Flowdesk, text};
use crate::automation::flows;
use crate::automation::history::Naming;
use crate::platform::identity::Caller;

impl Serve for ListEnvironments {
    const TITLE: &str = "List environments";
    const DESCRIPTION: &str = "Lists the Power Automate environments and Azure subscriptions (Logic Apps) that the \
        user can give as environment to the other tools.";
    const SHOWING: Showing = Showing::TextOnly;

    async fn answer(server: &Flowdesk, caller: Caller, args: ListEnvironmentsArgs) -> Answered<Self> {
        let refresh = Refresh::with::<Self>(&args);
        let list = flows::environments(server.sources.all(), &caller, args).await?;
        Ok(Answer::new(refresh, list, text::runs::environments))
    }
}

impl Serve for ListFlows {
    const TITLE: &str = "List flows";
    const DESCRIPTION: &str = "Lists the flows by name, with their ids, environments and states. For how they are \
        doing, use flow_health.";
    const SHOWING: Showing = Showing::TextOnly;

    async fn answer(server: &Flowdesk, caller: Caller, mut args: ListFlowsArgs) -> Answered<Self> {
        let sources = server.sources.spanned(&caller, &mut args.environment, None).await?;
        let refresh = Refresh::with::<Self>(&args);
        Ok(Answer::new(refresh, flows::list(sources, &caller, args).await?, text::runs::flows))
    }
}

impl Serve for GetFlow {
    const TITLE: &str = "Show a flow";
    const DESCRIPTION: &str = "Shows one flow: its owner, trigger, schedule, next run, connections and last change, \
        and how often and how long it has run.";

    async fn answer(server: &Flowdesk, caller: Caller, mut args: GetFlowArgs) -> Answered<Self> {
        let source = server.sources.one(&caller, &mut args.environment, Some(&args.flow), Naming::Part).await?;
        let refresh = Refresh::with::<Self>(&args);
        Ok(Answer::new(refresh, flows::get(source, &caller, args).await?, text::flows::page))
    }
}

impl Serve for ConfigureFlow {
    const TITLE: &str = "Configure a flow in Flowdesk";
    const DESCRIPTION: &str = "Chooses the trigger's field that names each run of a flow, the field that tells \
        whether two runs are about the same item, or how often a run is expected. It holds for everybody who uses this server, and changes nothing in the flow.";

    async fn answer(server: &Flowdesk, caller: Caller, mut args: ConfigureFlowArgs) -> Answered<Self> {
        let source = server.sources.one(&caller, &mut args.environment, Some(&args.flow), Naming::Whole).await?;
        let page = flows::configure(source, &caller, args).await?;
        let flow =
            GetFlowArgs { flow: page.flow.id.clone(), since: None, environment: Some(page.flow.environment.clone()) };
        Ok(Answer::new(Refresh::with::<GetFlow>(&flow), page, text::flows::page))
    }
}

impl Serve for SetFlowState {
    const TITLE: &str = "Switch a flow on or off";
    const DESCRIPTION: &str = "Switches a flow on or off. Ask the user first.";

    async fn answer(server: &Flowdesk, caller: Caller, mut args: SetFlowStateArgs) -> Answered<Self> {
        let source = server.sources.one(&caller, &mut args.environment, Some(&args.flow), Naming::Whole).await?;
        let health = HealthArgs { environment: args.environment.clone(), ..HealthArgs::default() };
        let text = if args.on { text::runs::switched_on } else { text::runs::switched };
        let changed = flows::switch(source, &caller, args).await?;
        Ok(Answer::new(Refresh::with::<GetHealth>(&health), changed, text))
    }
}
