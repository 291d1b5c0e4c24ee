//! Which view a tool call belongs to.

use mcp_app_bridge::Json;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum View {
    Runs,
    Run,
    Health,
    Plan,
    OrderForm,
    Order,
    Orders,
}

/// Each view's read-only tool, and the member that marks that tool's result.
const READS: [(View, &str, &str); 7] = [
    (View::OrderForm, "order_office_supplies", "catalog"),
    (View::Order, "order_status", "order"),
    (View::Orders, "list_orders", "orders"),
    (View::Plan, "resubmission_status", "plan"),
    (View::Health, "flow_health", "totals"),
    (View::Run, "get_flow_run", "run"),
    (View::Runs, "list_flow_runs", "runs"),
];

/// Arguments that name one thing, and so its view, whichever tool they were for.
const IDENTIFIERS: [(&str, View); 5] = [
    ("planId", View::Plan),
    ("runId", View::Run),
    ("orderNumber", View::Order),
    ("requestId", View::Order),
    ("draftId", View::OrderForm),
];

/// Arguments that only one view's tools take.
const CLUES: [(&str, View); 4] =
    [("status", View::Runs), ("scope", View::Orders), ("search", View::OrderForm), ("on", View::Health)];

impl View {
    pub fn of_read_tool(name: &str) -> Option<Self> {
        READS.iter().find(|read| read.1 == name).map(|read| read.0)
    }

    pub fn of_shape(data: &Json) -> Option<Self> {
        let read = READS.iter().find(|read| !data.get(read.2).is_null())?;
        Some(read.0)
    }

    /// For a call whose result is lost. A writing tool leads to the view that shows its effect.
    pub fn of_call(tool: &str, input: &Json) -> Option<Self> {
        let by_argument = |arguments: &[(&str, View)]| {
            let (_, view) = arguments.iter().find(|(name, _)| !input.get(name).is_null())?;
            Some(*view)
        };
        by_argument(&IDENTIFIERS).or_else(|| Some(Self::of_tool(tool)?.overview())).or_else(|| by_argument(&CLUES))
    }

    fn of_tool(name: &str) -> Option<Self> {
        match name {
            "resubmit_flow_run" | "cancel_flow_run" => Some(Self::Run),
            "place_order" | "decide_order" | "cancel_order" => Some(Self::Order),
            "set_flow_state" => Some(Self::Health),
            _ if name.ends_with("_resubmission") => Some(Self::Plan),
            _ => Self::of_read_tool(name),
        }
    }

    /// Where to look for one thing whose id is not known.
    fn overview(self) -> Self {
        match self {
            Self::Run => Self::Runs,
            Self::Plan => Self::Health,
            Self::Order => Self::Orders,
            other => other,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn with(name: &str) -> Json {
        Json::object([(name, "x".into())])
    }

    #[test]
    fn a_refresh_call_can_only_name_a_read() {
        assert_eq!(View::of_read_tool("flow_health"), Some(View::Health));
        assert_eq!(View::of_read_tool("place_order"), None);
    }

    #[test]
    fn a_form_that_holds_its_order_is_still_a_form() {
        let mut form = with("order");
        form.set("catalog", Json::Array(Vec::new()));
        assert_eq!(View::of_shape(&form), Some(View::OrderForm));
        assert_eq!(View::of_shape(&with("other")), None);
    }

    #[test]
    fn a_lost_write_leads_to_the_view_of_its_effect() {
        for (tool, argument, view) in [
            ("place_order", "requestId", View::Order),
            ("place_order", "items", View::Orders),
            ("resubmit_flow_run", "runId", View::Run),
            ("plan_resubmission", "flow", View::Health),
            ("", "planId", View::Plan),
            ("", "status", View::Runs),
        ] {
            assert_eq!(View::of_call(tool, &with(argument)), Some(view), "{tool}");
        }
    }

    #[test]
    fn items_alone_may_have_been_ordered_so_they_open_no_form() {
        assert_eq!(View::of_call("", &with("items")), None);
    }
}
