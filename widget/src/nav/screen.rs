//! The screens, and what each remembers.

use flowdesk_shared::decisions::{ActivityArgs, ListActivity};
use flowdesk_shared::flows::{GetFlow, GetFlowArgs};
use flowdesk_shared::health::{GetHealth, HealthArgs};
use flowdesk_shared::orders::{
    GetOrderStatus, ListOrders, ListOrdersArgs, OrderAnswer, OrderFormArgs, OrderOfficeSupplies, OrderStatusArgs,
};
use flowdesk_shared::plans::{PlanArgs, PlanStatusArgs, ResubmissionStatus};
use flowdesk_shared::runs::{GetFlowRun, GetRunArgs, ListFlowRuns, ListRunsArgs};
use flowdesk_shared::{Order, Timestamp};
use leptos::prelude::*;
use mcp_app_bridge::Host;
use serde::{Deserialize, Serialize};

use super::visit::{AnyVisit, Visit};

/// Under which the team that was chosen last is saved.
pub const TEAM_KEY: &str = "team";

#[derive(Clone, Serialize, Deserialize)]
pub enum Screen {
    /// While the first result is awaited, and when it leads to no other screen.
    Start,
    Runs(Visit<ListFlowRuns, TableState>),
    Run(Visit<GetFlowRun, RunState>),
    Correction(Visit<GetFlowRun, Vec<Edit>>),
    Flow(Visit<GetFlow, TableState>),
    Health(Visit<GetHealth, HealthState>),
    /// The id is empty until the server has made a plan of the selection.
    Plan(Visit<ResubmissionStatus, PlanChoices>),
    Activity(Visit<ListActivity, ()>),
    OrderForm(Visit<OrderOfficeSupplies, FormState>),
    Order(Visit<GetOrderStatus, OrderState>),
    Orders(Visit<ListOrders, OrdersState>),
}

#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct TableState {
    /// How many rows "Show more" has asked for.
    pub depth: Option<u32>,
    /// The ids of the runs whose details are open.
    pub open: Vec<String>,
    pub ticked: Vec<String>,
    /// The start of the oldest run that has been opened, ticked or scrolled to. The list reaches at least so far down.
    pub oldest_marked: Option<Timestamp>,
    /// The id of the run whose page is open above the table. Its row gets the focus back.
    #[serde(skip)]
    pub visited: Option<String>,
}

#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct RunState {
    pub step: OpenStep,
    /// Of the open step. Without one, the server shows the failed iteration, or the first.
    pub iteration: Option<String>,
}

#[derive(Clone, Default, Serialize, Deserialize)]
pub enum OpenStep {
    #[default]
    Failing,
    Named(String),
    None,
}

/// What has been typed into one field of a correction.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Edit {
    pub path: Vec<String>,
    pub text: String,
}

#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct HealthState {
    /// The details are shown in place, where the host has no full screen.
    pub is_expanded: bool,
    /// The ends of the time window to resubmit. The period moves on, so they are numbers of slices.
    pub from_slice: Option<usize>,
    pub until_slice: Option<usize>,
    /// The id of the finding that is open on the compact card.
    pub open_finding: Option<String>,
}

#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct PlanChoices {
    /// What the plan is made of, if it was asked for here.
    pub selection: Option<PlanArgs>,
    /// The ids of the plan's runs that are not to be sent.
    pub unticked: Vec<String>,
    /// Confirm has led to a plan with another number of runs than was agreed to.
    pub has_count_changed: bool,
}

#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct FormState {
    /// The id that the server has given a form that was opened without one.
    pub draft_id: Option<String>,
    /// The key under which that id is saved, so that opening the form in the same way finds the basket again.
    pub bookmark: Option<String>,
    /// The order that fills the basket at first.
    pub repeats: Option<Order>,
    /// Opened by "New order", which takes up a saved basket only if that has not been ordered.
    pub is_new: bool,
}

#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct OrderState {
    /// The form that led here found it placed already.
    pub was_placed_before: bool,
    pub comment: ArcRwSignal<OrderComment>,
}

#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct OrdersState {
    /// The number of the order whose lines are shown.
    pub open: Option<String>,
    pub comment: ArcRwSignal<OrderComment>,
}

/// What has been typed for a change of an order, and not sent yet.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct OrderComment {
    /// The id of the change's button.
    pub question: String,
    pub text: String,
}

impl Screen {
    pub fn runs(args: ListRunsArgs) -> Self {
        Self::Runs(Visit::new(args, TableState::default()))
    }

    pub fn run(args: GetRunArgs) -> Self {
        let step = args.step.clone().map(OpenStep::Named).unwrap_or_default();
        let state = RunState { step, iteration: args.iteration.clone() };
        Self::Run(Visit::new(args, state))
    }

    pub fn correction(args: GetRunArgs) -> Self {
        Self::Correction(Visit::new(args, Vec::new()))
    }

    pub fn flow(args: GetFlowArgs) -> Self {
        Self::Flow(Visit::new(args, TableState::default()))
    }

    pub fn flow_in(environment: String, flow: String) -> Self {
        Self::flow(GetFlowArgs { flow, environment: Some(environment), ..GetFlowArgs::default() })
    }

    pub fn health(args: HealthArgs) -> Self {
        Self::Health(Visit::new(args, HealthState::default()))
    }

    pub fn plan(plan_id: String) -> Self {
        Self::Plan(Visit::new(PlanStatusArgs { plan_id, ..PlanStatusArgs::default() }, PlanChoices::default()))
    }

    pub fn new_plan(selection: PlanArgs) -> Self {
        let choices = PlanChoices { selection: Some(selection), ..PlanChoices::default() };
        Self::Plan(Visit::new(PlanStatusArgs::default(), choices))
    }

    pub fn activity(args: ActivityArgs) -> Self {
        Self::Activity(Visit::new(args, ()))
    }

    /// A form without a draft is found again by its arguments, until its order has been shown.
    pub fn order_form(args: OrderFormArgs) -> Self {
        let bookmark = serde_json::to_string(&args).ok().filter(|_| args.draft_id.is_none());
        Self::OrderForm(Visit::new(args, FormState { bookmark, ..FormState::default() }))
    }

    /// Each widget has a basket of its own, even where all share their storage.
    pub fn new_order(answer_id: &str) -> Self {
        let state =
            FormState { bookmark: Some(format!("new order {answer_id}")), is_new: true, ..FormState::default() };
        Self::OrderForm(Visit::new(OrderFormArgs::default(), state))
    }

    pub fn order_again(order: Order) -> Self {
        Self::OrderForm(Visit::new(
            OrderFormArgs::default(),
            FormState { repeats: Some(order), ..FormState::default() },
        ))
    }

    pub fn order(args: OrderStatusArgs) -> Self {
        Self::Order(Visit::new(OrderStatusArgs { cursor: None, ..args }, OrderState::default()))
    }

    pub fn placed_order(placed: OrderAnswer) -> Self {
        let state = OrderState { was_placed_before: placed.duplicate, ..OrderState::default() };
        let visit = Visit::new(OrderStatusArgs::of(&placed.order.number), state);
        visit.data.set(Some(placed));
        Self::Order(visit)
    }

    pub fn orders(args: ListOrdersArgs) -> Self {
        Self::Orders(Visit::new(args, OrdersState::default()))
    }

    /// An overview for which the chat has named nothing narrower shows the team that was chosen last.
    pub fn for_last_team(self) -> Self {
        let team = Host.saved(TEAM_KEY).as_str().map(String::from);
        match &self {
            Self::Health(visit) => visit.args.update(|args| {
                if [&args.team, &args.flow, &args.assignee].iter().all(|given| given.is_none()) {
                    args.team = team;
                }
            }),
            Self::Runs(visit) => visit.args.update(|args| {
                if [&args.team, &args.flow, &args.search].iter().all(|given| given.is_none()) {
                    args.team = team;
                }
            }),
            _ => {}
        }
        self
    }

    pub fn visit(&self) -> Option<&dyn AnyVisit> {
        Some(match self {
            Self::Start => return None,
            Self::Runs(visit) => visit,
            Self::Run(visit) => visit,
            Self::Correction(visit) => visit,
            Self::Flow(visit) => visit,
            Self::Health(visit) => visit,
            Self::Plan(visit) => visit,
            Self::Activity(visit) => visit,
            Self::OrderForm(visit) => visit,
            Self::Order(visit) => visit,
            Self::Orders(visit) => visit,
        })
    }
}
