//! From the host's first messages to the first screen.
//!
//! Hosts replay old results, strip them or lose them. So the first result is drawn as a hint,
//! and its screen then reads the current state.

mod route;

use std::rc::Rc;
use std::time::Duration;

use flowdesk_shared::answer::refresh_in_text;
use leptos::prelude::*;
use mcp_app_bridge::{Event, Json, ToolResult};

use self::route::View;
use crate::ui::nav::{self, Screen};
use crate::ui::parts::{Tone, button, card, notice};
use crate::ui::progress::Request;
use crate::ui::{Node, Text, el};
use crate::{answer, host, orders, page, runs};

/// How long to wait for a result before looking for another way.
const PATIENCE: Duration = Duration::from_secs(4);

#[derive(Default)]
struct Call {
    tool: String,
    input: Json,
    /// Why there is no view to show.
    problem: Option<(Tone, String)>,
    has_result: bool,
}

thread_local! {
    static CALL: ArcRwSignal<Call> = ArcRwSignal::default();
}

fn call() -> ArcRwSignal<Call> {
    CALL.with(Clone::clone)
}

pub fn wait() {
    nav::open(Rc::new(Chooser));
    let give_up = || {
        let is_waiting = !call().read().has_result && call().read().problem.is_none();
        if is_waiting {
            show_without_result("");
        }
    };
    set_timeout(give_up, PATIENCE);
}

pub fn handle(event: Event) {
    match event {
        Event::Context(context) => {
            call().write().tool = context.tool_name().unwrap_or_default().into();
            host::set_context(context);
        }
        Event::ToolInput(input) => call().write().input = input,
        Event::ToolResult(result) => take_result(result),
        Event::ToolCancelled(_) => explain(Tone::Info, Text::CallCancelled.get()),
        Event::Teardown => page::stop(),
        _ => {}
    }
}

fn take_result(result: ToolResult) {
    // A replay must not undo what the user has done since.
    if call().read().has_result || nav::can_go_back() {
        return;
    }
    if result.is_error {
        return explain(Tone::Bad, &answer::error_text(&result));
    }
    let (text, data) = (result.text(), answer::data(result));
    let refresh = data.get("refresh").as_str().or_else(|| refresh_in_text(&text));
    let named = refresh.and_then(|refresh| {
        let (tool, arguments) = refresh.split_once(' ')?;
        Some((View::of_read_tool(tool)?, Json::parse(arguments)?))
    });
    if named.is_some() {
        host::recognize_flowdesk(&data);
    }
    match named.or_else(|| Some((View::of_shape(&data)?, call().read().input.clone()))) {
        Some((view, arguments)) => {
            call().write().has_result = true;
            nav::replace(screen(view, &arguments, data));
        }
        None => show_without_result(&text),
    }
}

fn likely_screen() -> Option<Rc<dyn Screen>> {
    let call = call().read();
    let view = View::of_call(&call.tool, &call.input).filter(|_| host::may_have_tools())?;
    Some(screen(view, &call.input, Json::Null))
}

fn show_without_result(text: &str) {
    match likely_screen() {
        Some(screen) => {
            call().write().problem = Some((Tone::Info, String::new()));
            nav::replace(screen);
        }
        None if text.is_empty() => explain(Tone::Info, Text::NoResult.get()),
        None => explain(Tone::Info, text),
    }
}

fn explain(tone: Tone, problem: &str) {
    call().write().problem = Some((tone, problem.into()));
    if !call().read().has_result && !nav::can_go_back() {
        nav::replace(Rc::new(Chooser));
    }
}

fn screen(view: View, arguments: &Json, hint: Json) -> Rc<dyn Screen> {
    match view {
        View::Runs => runs::table::of_list(arguments.decode().unwrap_or_default(), hint),
        View::Run => runs::table::of_run(arguments.decode().unwrap_or_default(), hint),
        View::Health => runs::health::open(arguments.decode().unwrap_or_default(), hint),
        View::Plan => runs::plan::of_id(arguments.get("planId").as_str().unwrap_or_default(), hint),
        View::Order => orders::list::of_order(arguments.decode().unwrap_or_default(), hint),
        View::Orders => orders::list::of_list(arguments.decode().unwrap_or_default(), hint),
        View::OrderForm => {
            // The refresh call leaves out what was to be put in the basket.
            let mut all = call().read().input.clone();
            for (name, value) in arguments.entries() {
                all.set(name, value.clone());
            }
            orders::form::open(all.decode().unwrap_or_default(), hint)
        }
    }
}

/// Shown while the first result is awaited, and when it leads to no view.
struct Chooser;

impl Screen for Chooser {
    fn view(&self) -> Node {
        let call = call().read();
        let card = card("Flowdesk", "", &Request::default(), call.problem.is_some(), Node::default());
        let Some((tone, problem)) = &call.problem else {
            return card;
        };
        let is_known = View::of_call(&call.tool, &call.input).is_some() && host::may_have_tools();
        let look_again = button("look-again", Text::ShowCurrentState)
            .on_click(|| likely_screen().into_iter().for_each(nav::open))
            .only_if(is_known);
        let mut choices = el("div choices");
        for (id, label, view) in [
            ("choose-runs", Text::FlowRuns, View::Runs),
            ("choose-health", Text::FlowHealth, View::Health),
            ("choose-form", Text::OrderSupplies, View::OrderForm),
            ("choose-orders", Text::Orders, View::Orders),
        ] {
            let choose = move || match view {
                View::OrderForm => nav::open(orders::form::blank()),
                _ => nav::open(screen(view, &Json::Null, Json::Null)),
            };
            choices = choices.child(button(id, label).on_click(choose));
        }
        card.child(notice(*tone, problem).child(look_again)).child(choices.only_if(host::may_have_tools()))
    }

    fn refresh(&self) {}
}
