//! Which screen a tool call belongs to.

use flowdesk_shared::Tool;
use flowdesk_shared::decisions::{ListActivity, MarkFailures};
use flowdesk_shared::flows::{ConfigureFlow, GetFlow, SetFlowState};
use flowdesk_shared::health::GetHealth;
use flowdesk_shared::mend::{CancelFlowRun, RunFlow};
use flowdesk_shared::orders::{
    CancelOrder, DecideOrder, GetOrderStatus, ListOrders, OrderOfficeSupplies, OrderStatus, PlaceOrder, UpdateOrder,
};
use flowdesk_shared::plans::{
    PlanResubmission, ReleaseResubmission, ResubmissionStatus, StartResubmission, StopResubmission,
};
use flowdesk_shared::runs::{GetFlowRun, ListFlowRuns, ResubmitFlowRun};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use crate::nav::Screen;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Route {
    Runs,
    Run,
    Flow,
    Health,
    Plan,
    Activity,
    OrderForm,
    Order,
    Orders,
}

/// Each screen's read-only tool, and the member that marks that tool's result.
const READS: [(Route, &str, &str); 9] = [
    (Route::OrderForm, OrderOfficeSupplies::NAME, "catalog"),
    (Route::Order, GetOrderStatus::NAME, "order"),
    (Route::Orders, ListOrders::NAME, "orders"),
    (Route::Plan, ResubmissionStatus::NAME, "plan"),
    (Route::Activity, ListActivity::NAME, "activity"),
    (Route::Health, GetHealth::NAME, "totals"),
    (Route::Run, GetFlowRun::NAME, "run"),
    (Route::Runs, ListFlowRuns::NAME, "runs"),
    (Route::Flow, GetFlow::NAME, "flow"),
];

/// Arguments that name one thing, and so its screen, whichever tool they were for.
const IDENTIFIERS: [(&[&str], Route); 7] = [
    (&["planId"], Route::Plan),
    (&["runId"], Route::Run),
    (&["flow", "allRunning"], Route::Flow),
    (&["flow", "requestId"], Route::Runs),
    (&["orderNumber"], Route::Order),
    (&["requestId"], Route::Order),
    (&["draftId"], Route::OrderForm),
];

/// Arguments that only one screen's tools take together.
const CLUES: [(&[&str], Route); 12] = [
    (&["costCenter", "status"], Route::Orders),
    (&["costCenter", "since"], Route::Orders),
    (&["costCenter", "until"], Route::Orders),
    (&["status"], Route::Runs),
    (&["scope"], Route::Orders),
    (&["search", "items"], Route::OrderForm),
    (&["search", "costCenter"], Route::OrderForm),
    (&["costCenterSearch"], Route::OrderForm),
    (&["subjectField"], Route::Flow),
    (&["expectEvery"], Route::Flow),
    (&["mark"], Route::Activity),
    (&["on"], Route::Health),
];

impl Route {
    /// Reads an answer's refresh call, which can only name a read.
    pub fn of_refresh(refresh: &str) -> Option<(Self, Value)> {
        let (tool, args) = refresh.split_once(' ')?;
        Some((Self::of_read_tool(tool)?, serde_json::from_str(args).ok().filter(Value::is_object)?))
    }

    pub fn of_shape(data: &Value) -> Option<Self> {
        READS.iter().find(|read| !data[read.2].is_null()).map(|read| read.0)
    }

    /// For a call whose result is lost. A writing tool leads to the screen that shows its effect.
    pub fn of_call(tool: &str, input: &Value) -> Option<Self> {
        let is_given = |name: &&str| !input[name].is_null();
        // A run can be cancelled too.
        let status = OrderStatus::deserialize(&input["status"]).ok().filter(|status| *status != OrderStatus::Cancelled);
        let by_clue = || Some(CLUES.iter().find(|(names, _)| names.iter().all(is_given))?.1);
        let by_id = IDENTIFIERS.iter().find(|(names, _)| names.iter().all(is_given)).map(|(_, route)| *route);
        by_id.or_else(|| Self::overview_for(tool)).or(status.map(|_| Self::Orders)).or_else(by_clue)
    }

    pub fn of_read_tool(name: &str) -> Option<Self> {
        READS.iter().find(|read| read.1 == name).map(|read| read.0)
    }

    /// Where to look when the id of what the tool was about is not known.
    fn overview_for(tool: &str) -> Option<Self> {
        match tool {
            GetFlowRun::NAME | ResubmitFlowRun::NAME | RunFlow::NAME | CancelFlowRun::NAME => Some(Self::Runs),
            GetOrderStatus::NAME | PlaceOrder::NAME | DecideOrder::NAME | UpdateOrder::NAME | CancelOrder::NAME => {
                Some(Self::Orders)
            }
            ConfigureFlow::NAME => Some(Self::Flow),
            MarkFailures::NAME => Some(Self::Activity),
            SetFlowState::NAME
            | PlanResubmission::NAME
            | StartResubmission::NAME
            | StopResubmission::NAME
            | ReleaseResubmission::NAME
            | ResubmissionStatus::NAME => Some(Self::Health),
            _ => Self::of_read_tool(tool),
        }
    }

    /// Makes the refresh call's `args` and the first result's `data` what the screen needs.
    pub fn adapt(self, input: &Value, args: &mut Value, data: &mut Value) {
        match self {
            // The refresh call leaves out what was to be put in the basket.
            Self::OrderForm => {
                for name in ["items", "costCenter", "costCenterSearch", "note", "deliverTo"] {
                    let given = json!({name: input[name]});
                    if <OrderOfficeSupplies as Tool>::Args::deserialize(&given).is_ok() {
                        args[name] = input[name].clone();
                    }
                }
            }
            // A resubmission or a cancellation answers with runs, of which the last is the one that was meant.
            Self::Run => {
                if let Some(run) = data["runs"].as_array().and_then(|runs| runs.last()) {
                    *data = json!({"run": run, "steps": []});
                }
            }
            _ => {}
        }
    }

    pub fn screen(self, args: &Value) -> Screen {
        fn read<T: DeserializeOwned + Default>(args: &Value) -> T {
            T::deserialize(args).unwrap_or_default()
        }
        match self {
            Self::Runs => Screen::runs(read(args)),
            Self::Run => Screen::run(read(args)),
            Self::Flow => Screen::flow(read(args)),
            Self::Health => Screen::health(read(args)),
            Self::Plan => Screen::plan(read(&args["planId"])),
            Self::Activity => Screen::activity(read(args)),
            Self::OrderForm => Screen::order_form(read(args)),
            Self::Order => Screen::order(read(args)),
            Self::Orders => Screen::orders(read(args)),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_refresh_call_can_only_name_a_read() {
        assert_eq!(Route::of_refresh("flow_health {}"), Some((Route::Health, json!({}))));
        assert_eq!(Route::of_refresh("place_order {}"), None);
    }

    #[test]
    fn a_form_that_holds_its_order_is_still_a_form() {
        assert_eq!(Route::of_shape(&json!({"order": {}, "catalog": []})), Some(Route::OrderForm));
        assert_eq!(Route::of_shape(&json!({"other": 1})), None);
    }

    #[test]
    fn a_lost_write_leads_to_the_screen_of_its_effect() {
        for (tool, argument, route) in [
            ("place_order", "requestId", Route::Order),
            ("place_order", "items", Route::Orders),
            ("resubmit_flow_run", "runId", Route::Run),
            ("plan_resubmission", "flow", Route::Health),
            ("mark_failures", "cause", Route::Activity),
            ("", "planId", Route::Plan),
            ("", "status", Route::Runs),
        ] {
            assert_eq!(Route::of_call(tool, &json!({argument: "x"})), Some(route), "{tool}");
        }
    }

    #[test]
    fn a_status_that_only_orders_have_leads_to_them() {
        assert_eq!(Route::of_call("", &json!({"status": "Approved"})), Some(Route::Orders));
        assert_eq!(Route::of_call("", &json!({"status": "Cancelled"})), Some(Route::Runs));
    }

    #[test]
    fn items_alone_may_have_been_ordered_so_they_open_no_form() {
        assert_eq!(Route::of_call("", &json!({"items": []})), None);
        assert_eq!(Route::of_call("", &json!({"items": [], "search": "pen"})), Some(Route::OrderForm));
    }

    #[test]
    fn an_argument_of_the_wrong_type_does_not_cost_a_form_its_draft() {
        let mut args = json!({"draftId": "d"});
        Route::OrderForm.adapt(&json!({"items": "[]", "costCenter": "2000"}), &mut args, &mut Value::Null);
        assert_eq!(
            (&args["draftId"], &args["items"], &args["costCenter"]),
            (&json!("d"), &json!(null), &json!("2000"))
        );
    }
}
