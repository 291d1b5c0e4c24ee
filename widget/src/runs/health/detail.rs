//! Every cause and flow, each with a way to resubmit its failures.

use flowdesk_shared::health::{CauseGroup, FlowHealth, Health, TIMELINE_SLICES};
use flowdesk_shared::plans::PlanArgs;
use leptos::prelude::*;

use super::{Overview, State, card, chart};
use crate::host;
use crate::runs::environment;
use crate::ui::parts::{self, button, failure, keyed, note, number_cell, option, or_empty, scroller, section, select};
use crate::ui::{Node, Text, confirm, el, format, paging};

const COLUMNS: [(Text, &str); 5] = [
    (Text::Flow, "main"),
    (Text::Timeline, "unnamed"),
    (Text::NotRecovered, "number"),
    (Text::Runs, "number"),
    (Text::Actions, "unnamed"),
];

pub fn filters(overview: Overview, state: &State) -> Node {
    let asked_for = state.args.since.as_ref().filter(|_| state.hours.is_empty());
    let default =
        asked_for.map_or_else(|| Text::LastHours.count(24), |since| Text::Since.with(&[&format::time(since)]));
    let period = select("period", Text::Period, &state.hours, Box::new(move |hours| overview.choose_period(hours)))
        .child(option("1", &Text::LastHours.count(1)))
        .child(option("6", &Text::LastHours.count(6)))
        .child(option("", &default))
        .child(option("72", &Text::LastHours.count(72)))
        .child(option("168", Text::LastWeek.get()));
    let switch = move |id: &str| overview.change(|state| state.args.environment = Some(id.into()));
    el("div filters")
        .child(period)
        .child(environment::picker(or_empty(&state.args.environment), switch))
        .only_if(host::can_read())
}

pub fn view(overview: Overview, state: &State, health: &Health) -> Node {
    let cause = |group: &CauseGroup| {
        let args = PlanArgs { cause: Some(group.id.clone()), ..PlanArgs::default() };
        el("div actions spread").child(card::cause(group)).child(resubmit(overview, &group.id, args))
    };
    let rows = el("tbody").children(health.flows.iter().map(|flow| row(overview, flow)));
    let flows = el("div")
        .child(failure(&state.switching))
        .child(scroller(state.pages.number(), Text::Flows).child(parts::table("flows stacking", &COLUMNS).child(rows)))
        .child(paging::view(&state.pages, move |forward| overview.turn(forward)));
    el("div sections")
        .child(
            section(Text::Causes, el("div list").children(health.causes.iter().map(cause)))
                .only_if(!health.causes.is_empty()),
        )
        .child(
            section(Text::TimeWindow, window(overview, state, health))
                .only_if(health.totals.unrecovered > 0 && host::can_write()),
        )
        .child(section(Text::Flows, flows))
}

fn resubmit(overview: Overview, key: &str, args: PlanArgs) -> Node {
    button(&keyed("resubmit", key), Text::Resubmit)
        .on_click(move || overview.plan(args.clone()))
        .only_if(host::can_write())
}

fn window(overview: Overview, state: &State, health: &Health) -> Node {
    // The period moves on with each refresh, so an end is kept as its slice's number.
    let end = |index: usize, id, label: Text, own: usize| {
        let choose = move |slice: &str| overview.0.write().window[index] = slice.into();
        let options = (index..TIMELINE_SLICES + index).map(|slice| {
            option(
                &if slice == own { String::new() } else { slice.to_string() },
                &format::instant(chart::slice_start(health, slice)),
            )
        });
        el("label")
            .child(el("span").say(label))
            .child(select(id, label, &state.window[index], Box::new(choose)).children(options))
    };
    let time = |index: usize| Some(format::rfc3339(chart::slice_start(health, state.window[index].parse().ok()?)));
    el("div actions")
        .child(end(0, "from", Text::From, 0))
        .child(end(1, "until", Text::Until, TIMELINE_SLICES))
        .child(resubmit(overview, "window", PlanArgs { since: time(0), until: time(1), ..PlanArgs::default() }))
}

fn row(overview: Overview, flow: &FlowHealth) -> Node {
    let success = flow.last_success.as_ref().map(|time| Text::LastSuccess.with(&[&format::time(time)]));
    let (id, on) = (flow.id.clone(), flow.state != "Started");
    let (kind, label, question) =
        if on { ("on", Text::SwitchOn, Text::AskSwitchOn) } else { ("off", Text::SwitchOff, Text::AskSwitchOff) };
    let switch =
        confirm::guarded(&keyed(kind, &flow.id), label, question.get(), Box::new(move |_| overview.switch(&id, on)));
    let id = flow.id.clone();
    let name = el("button link name")
        .id(&keyed("runs", &flow.id))
        .text(&flow.name)
        .inert_if(!host::can_read())
        .on_click(move || overview.show_runs(&id));
    let main = el("td main")
        .child(name)
        .child(note(success.as_deref().unwrap_or(Text::NoSuccess.get())))
        .child(card::condition(flow))
        .child(note(or_empty(&flow.trigger_error)))
        .child(note(or_empty(&flow.suspension_reason)));
    let args = PlanArgs { flow: Some(flow.id.clone()), ..PlanArgs::default() };
    let tools = el("div actions")
        .child(resubmit(overview, &flow.id, args).only_if(flow.unrecovered > 0))
        .child(switch.only_if(host::can_write()));
    el("tr")
        .id(&keyed("flow", &flow.id))
        .child(main)
        .child(el("td").child(chart::strip(&flow.timeline)))
        .child(number_cell(Text::NotRecovered, flow.unrecovered).class(if flow.unrecovered > 0 {
            "bad name"
        } else {
            ""
        }))
        .child(number_cell(Text::Runs, flow.runs))
        .child(el("td tools").child(tools))
}
