//! The tool for the health of all flows.

use flowdesk_shared::health::{GetHealth, HealthArgs};

use crate::app::mcp::answer::{Answer, Refresh};
use crate::app::mcp::route::{Answered, Serve};
use crate::app::mcp::{Flowdesk, text};
use crate::automation::health::health;
use crate::platform::identity::Caller;

impl Serve for GetHealth {
    const TITLE: &str = "Show flow health";
    const DESCRIPTION: &str = "Shows the open failures of any age in all environments, grouped by cause, the flows worst first, \
        and findings that no failed run shows: silent schedules, stuck runs, suspensions, triggers and connections. \
        Start here for an overview or after an outage.";

    async fn answer(server: &Flowdesk, caller: Caller, mut args: HealthArgs) -> Answered<Self> {
        let sources = server.sources.spanned(&caller, &mut args.environment, args.flow.as_deref()).await?;
        let refresh = Refresh::with::<Self>(&args);
        let health = health(sources, &server.sources.plans, &caller, args).await?;
        Ok(Answer::new(refresh, health, text::health::overview))
    }
}
