//! The list of tools. Each feature's file says what hosts are told about its tools, and how they are answered.

mod decisions;
mod flows;
mod health;
mod orders;
mod plans;
mod runs;

use std::sync::LazyLock;

use flowdesk_shared::decisions::{ListActivity, MarkFailures};
use flowdesk_shared::flows::{ConfigureFlow, GetFlow, ListEnvironments, ListFlows, SetFlowState};
use flowdesk_shared::health::GetHealth;
use flowdesk_shared::orders::{CancelOrder, DecideOrder, GetOrderStatus, ListOrders, OrderOfficeSupplies, PlaceOrder};
use flowdesk_shared::plans::{
    PlanResubmission, ReleaseResubmission, ResubmissionStatus, StartResubmission, StopResubmission,
};
use flowdesk_shared::runs::{CancelFlowRun, GetFlowRun, ListFlowRuns, ResubmitFlowRun};
use rmcp::handler::server::tool::ToolRouter;

use super::Flowdesk;
use super::route::route;

static ALL: LazyLock<ToolRouter<Flowdesk>> = LazyLock::new(|| {
    ToolRouter::new()
        .with_route(route::<ListFlowRuns>)
        .with_route(route::<GetFlowRun>)
        .with_route(route::<ResubmitFlowRun>)
        .with_route(route::<CancelFlowRun>)
        .with_route(route::<ListEnvironments>)
        .with_route(route::<ListFlows>)
        .with_route(route::<GetFlow>)
        .with_route(route::<ConfigureFlow>)
        .with_route(route::<SetFlowState>)
        .with_route(route::<GetHealth>)
        .with_route(route::<MarkFailures>)
        .with_route(route::<ListActivity>)
        .with_route(route::<PlanResubmission>)
        .with_route(route::<StartResubmission>)
        .with_route(route::<StopResubmission>)
        .with_route(route::<ReleaseResubmission>)
        .with_route(route::<ResubmissionStatus>)
        .with_route(route::<OrderOfficeSupplies>)
        .with_route(route::<PlaceOrder>)
        .with_route(route::<GetOrderStatus>)
        .with_route(route::<ListOrders>)
        .with_route(route::<DecideOrder>)
        .with_route(route::<CancelOrder>)
});

static READING: LazyLock<ToolRouter<Flowdesk>> = LazyLock::new(|| {
    let writing = ALL
        .list_all()
        .into_iter()
        .filter(|tool| tool.annotations.as_ref().is_none_or(|annotations| annotations.read_only_hint != Some(true)));
    writing.fold(ALL.clone(), |router, tool| router.with_disabled(tool.name))
});

pub fn router(read_only: bool) -> &'static ToolRouter<Flowdesk> {
    if read_only { &READING } else { &ALL }
}
