//! The tool for the health of all flows.

use flowdesk_shared::health::{GetHealth, HealthArgs};

use crate::identity::Caller;
use crate::mcp::answer::{Answer, Refresh};
use crate::mcp::route::{Answered, Serve};
use crate::mcp::{Flowdesk, text};

impl Serve for GetHealth {
    const TITLE: &str = "Show flow health";
    const DESCRIPTION: &str = "Shows all flows, worst first, with their unrecovered failures grouped by cause, \
        and findings that no failed run shows: silent schedules, stuck runs, suspensions, triggers and connections. \
        Start here for an overview or after an outage.";

    async fn answer(server: &Flowdesk, caller: Caller, args: HealthArgs) -> Answered<Self> {
        let refresh = Refresh::with::<Self>(&args);
        Ok(Answer::new(refresh, server.automation.health.report(&caller, args).await?, text::health::overview))
    }
}
