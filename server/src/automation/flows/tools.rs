//! The tools for environments and flows.

use flowdesk_shared::flows::{
    ConfigureFlow, ConfigureFlowArgs, GetFlow, GetFlowArgs, ListEnvironments, ListEnvironmentsArgs, ListFlows,
    ListFlowsArgs, SetFlowState, SetFlowStateArgs,
};
use flowdesk_shared::health::{GetHealth, HealthArgs};
use mcp_app_server::Showing;

use super::configure::configure;
use super::list::{environments, list, switch};
use super::page::get;
use super::text;
use crate::automation::Router;
use crate::automation::history::Naming;
use crate::platform::identity::Caller;
use crate::platform::tool::{Answer, Answered, Refresh, Serve, Tools};

pub fn add_tools(tools: &mut impl Tools<Router>) {
    tools.add::<ListEnvironments>().add::<ListFlows>().add::<GetFlow>().add::<ConfigureFlow>().add::<SetFlowState>();
}

impl Serve<Router> for ListEnvironments {
    const TITLE: &str = "List environments";
    const DESCRIPTION: &str = "Lists the Power Automate environments and Azure subscriptions (Logic Apps) that the \
        user can give as environment to the other tools.";
    const SHOWING: Showing = Showing::TextOnly;

    async fn answer(router: &Router, caller: Caller, args: ListEnvironmentsArgs) -> Answered<Self> {
        let refresh = Refresh::with::<Self>(&args);
        let list = environments(router.all(), &caller, args).await?;
        Ok(Answer::new(refresh, list, text::environments))
    }
}

impl Serve<Router> for ListFlows {
    const TITLE: &str = "List flows";
    const DESCRIPTION: &str = "Lists the flows by name, with their ids, environments, states, teams and owners, or \
        what one person owns. For how they are doing, use flow_health.";
    const SHOWING: Showing = Showing::TextOnly;

    async fn answer(router: &Router, caller: Caller, mut args: ListFlowsArgs) -> Answered<Self> {
        let sources = router.spanned(&caller, &mut args.environment, None).await?;
        let refresh = Refresh::with::<Self>(&args);
        Ok(Answer::new(refresh, list(sources, &caller, args).await?, text::flows))
    }
}

impl Serve<Router> for GetFlow {
    const TITLE: &str = "Show a flow";
    const DESCRIPTION: &str = "Shows one flow: its owner, schedule, connections and versions, how often and how \
        long it has run, and why a run did not start: its trigger's conditions and latest checks.";

    async fn answer(router: &Router, caller: Caller, mut args: GetFlowArgs) -> Answered<Self> {
        let source = router.one(&caller, &mut args.environment, Some(&args.flow), Naming::Part).await?;
        let refresh = Refresh::with::<Self>(&args);
        Ok(Answer::new(refresh, get(source, &caller, args).await?, text::page))
    }
}

impl Serve<Router> for ConfigureFlow {
    const TITLE: &str = "Configure a flow in Flowdesk";
    const DESCRIPTION: &str = "Chooses a flow's or an environment's team, the trigger's field that names each run, the field that tells \
        whether two runs are about the same item, or how often a run is expected. It holds for everybody who uses this server, and changes nothing in the flow.";

    async fn answer(router: &Router, caller: Caller, mut args: ConfigureFlowArgs) -> Answered<Self> {
        let source = router.one(&caller, &mut args.environment, args.flow.as_deref(), Naming::Whole).await?;
        let configured = configure(source, &caller, &args).await?;
        let refresh = match &configured.flow {
            Some(flow) => Refresh::with::<GetFlow>(&GetFlowArgs {
                flow: flow.id.clone(),
                environment: Some(flow.environment.clone()),
                ..GetFlowArgs::default()
            }),
            None => Refresh::with::<GetHealth>(&HealthArgs { environment: args.environment, ..HealthArgs::default() }),
        };
        Ok(Answer::new(refresh, configured, text::configured))
    }
}

impl Serve<Router> for SetFlowState {
    const TITLE: &str = "Switch a flow on or off";
    const DESCRIPTION: &str = "Switches a flow on or off. Ask the user first.";

    async fn answer(router: &Router, caller: Caller, mut args: SetFlowStateArgs) -> Answered<Self> {
        let source = router.one(&caller, &mut args.environment, Some(&args.flow), Naming::Whole).await?;
        let health = HealthArgs { environment: args.environment.clone(), ..HealthArgs::default() };
        let text = if args.on { text::switched_on } else { text::switched };
        let changed = switch(source, &caller, args).await?;
        Ok(Answer::new(Refresh::with::<GetHealth>(&health), changed, text))
    }
}
