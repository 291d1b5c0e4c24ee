//! Choosing which orders are listed.

use flowdesk_shared::orders::{CostCenter, ListOrders, ListOrdersArgs, OrderScope, OrderStatus};
use js_sys::Date;
use leptos::prelude::*;

use super::order::status_label;
use crate::nav::{OrdersState, Place};
use crate::ui::{Choice, SearchField, Select, Show};
use crate::words::{Text, dotted, format};

type Period = (Option<String>, Option<String>);

const STATUSES: [OrderStatus; 6] = [
    OrderStatus::PendingApproval,
    OrderStatus::Approved,
    OrderStatus::Ordered,
    OrderStatus::Delivered,
    OrderStatus::Rejected,
    OrderStatus::Cancelled,
];

/// Each with its length in months, and how many such periods ago it began.
const PERIODS: [(&str, Text, i32, i32); 6] = [
    ("month", Text::ThisMonth, 1, 0),
    ("lastMonth", Text::LastMonth, 1, 1),
    ("quarter", Text::ThisQuarter, 3, 0),
    ("lastQuarter", Text::LastQuarter, 3, 1),
    ("year", Text::ThisYear, 12, 0),
    ("lastYear", Text::LastYear, 12, 1),
];

#[component]
pub fn OrderFilters(place: Place<ListOrders, OrdersState>) -> impl IntoView {
    let change = move |change: &dyn Fn(&mut ListOrdersArgs)| {
        place.change_args(|args| {
            change(args);
            args.cursor = None;
        })
    };
    let scopes = [
        ("", None, Text::AllOrders),
        ("mine", Some(OrderScope::Mine), Text::MyOrders),
        ("toApprove", Some(OrderScope::ToApprove), Text::ToApprove),
    ];
    let scopes = scopes.map(|(value, scope, text)| (Choice::new(value, text), scope)).to_vec();
    let statuses = STATUSES.map(|status| (Choice::new(format!("{status:?}"), status_label(status).1), Some(status)));
    let statuses: Vec<_> = [(Choice::new("", Text::AllStatuses), None)].into_iter().chain(statuses).collect();
    // The choices stay while another list is being read.
    let centers = Memo::new(move |before: Option<&Vec<CostCenter>>| {
        place.data.read().as_ref().map(|list| &list.cost_centers).or(before).cloned().unwrap_or_default()
    });
    let center = Memo::new(move |_| {
        let given = place.args.get().cost_center?;
        let is_meant = |text: &str| text.to_lowercase() == given.to_lowercase();
        let known = centers.get().into_iter().find(|center| center.id == given || is_meant(&center.name));
        Some(known.map_or(given, |center| center.id))
    });
    let on_search = move |words: Option<String>| change(&|args| args.search.clone_from(&words));
    let period = Memo::new(move |_| (place.args.get().since, place.args.get().until));
    let (center_choices, period_choices) = (
        Signal::derive(move || center_choices(centers.get(), center.get())),
        Signal::derive(move || period_choices(period.get())),
    );
    let selects = (
        filter(
            "scope",
            Text::Show,
            scopes.into(),
            move || place.args.read().scope,
            move |scope| change(&|args| args.scope = scope),
        ),
        filter(
            "status",
            Text::Status,
            statuses.into(),
            move || place.args.read().status,
            move |status| change(&|args| args.status = status),
        ),
        filter(
            "cost-center",
            Text::CostCenter,
            center_choices,
            move || center.get(),
            move |id| change(&|args| args.cost_center.clone_from(&id)),
        ),
        filter(
            "period",
            Text::Period,
            period_choices,
            move || period.get(),
            move |period| change(&|args| (args.since, args.until) = period.clone()),
        ),
    );
    view! {
        <div class="filters of-orders">
            <SearchField id="search" label=Text::SearchOrders initial=place.args.get_untracked().search on_search />
            {selects}
            <Show when=move || place.data.read().as_ref().is_some_and(|list| list.more_cost_centers)>
                <p class="note">{Text::MoreCostCenters}</p>
            </Show>
        </div>
    }
}

/// A [`Select`] whose choices each stand for a value.
fn filter<T: Clone + PartialEq + Send + Sync + 'static>(
    id: &'static str,
    label: Text,
    choices: Signal<Vec<(Choice, T)>>,
    chosen: impl Fn() -> T + Send + Sync + 'static,
    choose: impl Fn(T) + Send + Sync + 'static,
) -> impl IntoView {
    let value = move || choices.get().into_iter().find(|(_, own)| *own == chosen()).map(|(choice, _)| choice.value);
    let on_change = move |value: String| {
        if let Some((_, own)) = choices.get().into_iter().find(|(choice, _)| choice.value == value) {
            choose(own);
        }
    };
    view! {
        <Select
            id
            label
            choices=Signal::derive(move || choices.get().into_iter().map(|(choice, _)| choice).collect())
            value=Signal::derive(move || value().unwrap_or_default())
            on_change
        />
    }
}

/// One that the chat has set is among them in any case.
fn center_choices(mut centers: Vec<CostCenter>, chosen: Option<String>) -> Vec<(Choice, Option<String>)> {
    let unlisted = chosen.filter(|id| centers.iter().all(|center| center.id != *id));
    centers.extend(unlisted.map(|id| CostCenter::new(id, String::new())));
    let choice = |center: CostCenter| (Choice::new(&center.id, dotted(&[&center.id, &center.name])), Some(center.id));
    [(Choice::new("", Text::AllCostCenters), None)].into_iter().chain(centers.into_iter().map(choice)).collect()
}

fn period_choices(chosen: Period) -> Vec<(Choice, Period)> {
    let today = Date::new_0();
    // As dates, which the server reads in the zone that the screen shows its times in.
    let first_of = |month: i32| {
        Some(format!("{}-{:02}-01", today.get_full_year() as i32 + month.div_euclid(12), month.rem_euclid(12) + 1))
    };
    let mut all = vec![(Choice::new("", Text::AnyTime), (None, None))];
    all.extend(PERIODS.map(|(value, text, months, ago)| {
        let start = (today.get_month() as i32 / months - ago) * months;
        (Choice::new(value, text), (first_of(start), first_of(start + months)))
    }));
    if all.iter().all(|(_, period)| *period != chosen) {
        all.push((Choice::new("given", format::period(chosen.0.clone(), chosen.1.clone())), chosen));
    }
    all
}
