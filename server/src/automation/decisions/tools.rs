//! The tools for marking failures, and for who did what.

use flowdesk_shared::decisions::{ActivityArgs, ListActivity, MarkArgs, MarkFailures};
use flowdesk_shared::health::{GetHealth, HealthArgs};
use flowdesk_shared::runs::{ALL_ENVIRONMENTS, GetFlowRun, GetRunArgs, means_all_environments};

use crate::app::mcp::answer::{Answer, Refresh};
use crate::app::mcp::route::{Answered, Serve};
use crate::app::mcp::{Flowdesk, text};
use crate::automation::activity;
use crate::automation::decisions;
use crate::automation::history::Naming;
use crate::platform::identity::Caller;

impl Serve for MarkFailures {
    const TITLE: &str = "Mark failures";
    const DESCRIPTION: &str = "Records what the user has decided about failed runs, a cause or a finding, for everybody \
        who uses this server: handled in another way, so never to be resubmitted; muted until a time; or open again. \
        It changes nothing in the flows.";

    async fn answer(server: &Flowdesk, caller: Caller, mut args: MarkArgs) -> Answered<Self> {
        // An id names its thing wherever it is, whatever --environment says.
        if args.flow.is_none() && args.cause.is_none() {
            args.environment.get_or_insert_with(|| ALL_ENVIRONMENTS.into());
        }
        let (environment, flow) = (&mut args.environment, args.flow.as_deref());
        let sources = match flow {
            Some(_) => std::slice::from_ref(server.sources.one(&caller, environment, flow, Naming::Whole).await?),
            None => server.sources.spanned(&caller, environment, None).await?,
        };
        let marked = decisions::mark(sources, &caller, &args).await?;
        let MarkArgs { run_ids, flow, environment, since, .. } = args;
        let refresh = match run_ids.as_deref() {
            Some([run_id]) => {
                let environment = environment.filter(|id| !means_all_environments(Some(id)));
                Refresh::with::<GetFlowRun>(&GetRunArgs {
                    run_id: run_id.clone(),
                    flow,
                    environment,
                    ..GetRunArgs::default()
                })
            }
            _ => Refresh::with::<GetHealth>(&HealthArgs { since, flow, environment, ..HealthArgs::default() }),
        };
        Ok(Answer::new(refresh, marked, text::decisions::marked))
    }
}

impl Serve for ListActivity {
    const TITLE: &str = "Show activity";
    const DESCRIPTION: &str = "Lists who resubmitted, cancelled, switched or marked what through Flowdesk, and when \
        incidents opened and resolved. Newest first.";

    async fn answer(server: &Flowdesk, caller: Caller, mut args: ActivityArgs) -> Answered<Self> {
        let sources = server.sources.spanned(&caller, &mut args.environment, args.flow.as_deref()).await?;
        let refresh = Refresh::with::<Self>(&args);
        let list = activity::list(sources, &caller, args).await?;
        Ok(Answer::new(refresh, list, text::decisions::activity))
    }
}
