//! Environments, cancelling a run, and switching a flow on or off.

use std::time::Duration;

use flowdesk_shared::problem::Code;
use flowdesk_shared::runs::{
    EnvironmentList, FlowChanged, ListEnvironmentsArgs, Phase, RunArgs, RunList, SetFlowStateArgs, Status,
};
use tokio::time::timeout_at;

use super::Desk;
use crate::cursor;
use crate::error::{Kind, Result, refuse};
use crate::recovery::chains::Chains;
use crate::size::MAX_ITEMS;
use crate::sources::FlowRef;

const TIME_LIMIT: Duration = Duration::from_millis(9500);

impl Desk {
    pub async fn environments(&self, args: ListEnvironmentsArgs) -> Result<EnvironmentList> {
        let first: usize = cursor::decode("environments", args.cursor.as_deref())?.unwrap_or(0);
        let (mut all, default) = self
            .in_time(
                |desk| async move { Ok((desk.all_environments().await?.to_vec(), desk.environment(None).await.ok())) },
            )
            .await?;
        // The default is what a call without `environment` gets, which the server's setting may have changed.
        for environment in &mut all {
            environment.is_default = default.as_ref().is_some_and(|id| id.eq_ignore_ascii_case(&environment.id));
        }
        all.sort_by_key(|environment| !environment.is_default);
        let next = first.saturating_add(MAX_ITEMS);
        let next_cursor = (next < all.len()).then(|| cursor::encode("environments", next));
        Ok(EnvironmentList { environments: all.into_iter().skip(first).take(MAX_ITEMS).collect(), next_cursor })
    }

    pub async fn cancel(&self, args: RunArgs) -> Result<RunList> {
        let (flow, mut run) = self
            .in_time(|desk| async move {
                let flow = desk.locate(&args.run_id, args.flow.as_deref(), args.environment.as_deref()).await?;
                let run = desk.source().run(&desk.access, &flow, args.run_id.trim()).await?;
                Ok((flow, run))
            })
            .await?;
        match run.phase() {
            Phase::Cancelled => {}
            Phase::Succeeded | Phase::Failed => {
                refuse!(RunEnded, "This run has already ended ({}), so it cannot be cancelled.", run.status)
            }
            Phase::Running | Phase::Other => {
                self.write(&flow, self.source().cancel(&self.access, &flow, &run.id)).await?;
                let after = timeout_at(self.deadline(), self.source().run(&self.access, &flow, &run.id)).await;
                run = after.ok().and_then(Result::ok).unwrap_or(run);
                if run.phase() == Phase::Running {
                    run.status = Status::Cancelling;
                }
            }
        }
        Ok(RunList { runs: vec![self.shown(&flow, &run, &Chains::default()).await], ..RunList::default() })
    }

    pub async fn switch(&self, args: SetFlowStateArgs) -> Result<FlowChanged> {
        let on = args.on;
        let (environment, mut flow) = self
            .in_time(|desk| async move {
                let environment = desk.environment(args.environment.as_deref()).await?;
                let flow = desk.flow(&environment, &args.flow).await?;
                Ok((environment, flow))
            })
            .await?;
        let target = FlowRef::new(&environment, &flow.id, &flow.name);
        let written = self.write(&target, self.source().switch(&self.access, &target, on)).await;
        self.forget_flows(&environment).await;
        written?;
        (flow.state, flow.suspension_reason) = (if on { "Started" } else { "Stopped" }.into(), None);
        // A suspended flow may stay so, whatever the service answered.
        let after = timeout_at(self.deadline(), self.source().flow(&self.access, &environment, &flow.id)).await;
        Ok(FlowChanged { flow: after.ok().and_then(Result::ok).unwrap_or(flow) })
    }

    async fn write(&self, flow: &FlowRef, request: impl Future<Output = Result<()>>) -> Result<()> {
        let answer = timeout_at(self.opened + TIME_LIMIT, request).await;
        self.note_write(flow).await;
        match answer.unwrap_or_else(|_| Err(Kind::Unclear.because("Power Automate has not answered in time."))) {
            Err(error) if error.kind == Kind::Unclear => {
                Err(error.and("It may have taken effect; look before you repeat it.").coded(Code::OutcomeUnclear))
            }
            answer => answer,
        }
    }
}
