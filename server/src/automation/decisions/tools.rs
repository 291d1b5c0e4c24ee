//! The tool for marking failures.

use flowdesk_shared::decisions::{MarkArgs, MarkFailures};
use flowdesk_shared::health::{GetHealth, HealthArgs};
use flowdesk_shared::runs::{ALL_ENVIRONMENTS, GetFlowRun, GetRunArgs, means_all_environments};

use super::request::{About, Request};
use super::service::mark;
use super::text;
use crate::automation::Router;
use crate::automation::history::Naming;
use crate::platform::identity::Caller;
use crate::platform::tool::{Answer, Answered, Refresh, Serve, Tools};

pub fn add_tools(tools: &mut impl Tools<Router>) {
    tools.add::<MarkFailures>();
}

impl Serve<Router> for MarkFailures {
    const TITLE: &str = "Mark failures";
    const DESCRIPTION: &str = "Records what the user has decided about failed runs, a cause or a finding, for everybody \
        who uses this server: handled in another way, so never to be resubmitted; muted until a time; assigned to a person; or open again. \
        Also mutes a whole flow, team or environment for maintenance. It changes nothing in the flows.";

    async fn answer(router: &Router, caller: Caller, mut args: MarkArgs) -> Answered<Self> {
        let request = Request::read(&args, &caller)?;
        // An id names its thing wherever it is, whatever --environment says.
        if args.flow.is_none() && !matches!(request.about, About::Cause(..) | About::Flows) {
            args.environment.get_or_insert_with(|| ALL_ENVIRONMENTS.into());
        }
        let (environment, flow) = (&mut args.environment, args.flow.as_deref());
        let sources = match flow {
            Some(_) => std::slice::from_ref(router.one(&caller, environment, flow, Naming::Whole).await?),
            None => router.spanned(&caller, environment, None).await?,
        };
        let marked = mark(sources, &caller, &args, &request).await?;
        let MarkArgs { run_ids, flow, environment, since, team, .. } = args;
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
            _ => Refresh::with::<GetHealth>(&HealthArgs { since, flow, team, environment, ..HealthArgs::default() }),
        };
        Ok(Answer::new(refresh, marked, text::marked))
    }
}
