//! The tool for the health of all flows.

use std::sync::Arc;

use flowdesk_shared::health::{GetHealth, HealthArgs};

use super::health;
use super::text;
use crate::automation::recovery::plans::Plans;
use crate::platform::identity::Caller;
use crate::platform::tool::{Answer, Answered, Refresh, Serve, Tools};

pub fn add_tools(tools: &mut impl Tools<Arc<Plans>>) {
    tools.add::<GetHealth>();
}

impl Serve<Arc<Plans>> for GetHealth {
    const TITLE: &str = "Show flow health";
    const DESCRIPTION: &str = "Shows the open failures of any age in all environments, grouped by cause, the flows worst first, \
        and findings that no failed run shows: silent schedules, stuck runs, suspensions, triggers and connections. \
        Start here for an overview or after an outage.";

    async fn answer(plans: &Arc<Plans>, caller: Caller, mut args: HealthArgs) -> Answered<Self> {
        let sources = plans.router.spanned(&caller, &mut args.environment, args.flow.as_deref()).await?;
        let refresh = Refresh::with::<Self>(&args);
        let health = health(sources, plans, &caller, args).await?;
        Ok(Answer::new(refresh, health, text::overview))
    }
}
