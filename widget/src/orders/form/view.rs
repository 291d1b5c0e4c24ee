//! The form's three steps, in a frame of one height.

use flowdesk_shared::orders::{Article, OrderForm, OrderFormArgs, total_cents};

use super::basket::Step;
use super::{Form, State};
use crate::host;
use crate::orders::lines;
use crate::ui::parts::{
    Tone, button, card, dotted, empty, failure, joined, keyed, note, notice, option, or_empty, scroller, select, table,
};
use crate::ui::{Node, Text, el, format, paging};

/// The id of the frame, which takes the focus at each step.
pub const STEP: &str = "step";
const STEPS: [(Step, Text); 3] =
    [(Step::Quantities, Text::Articles), (Step::CostCenter, Text::CostCenter), (Step::Review, Text::Review)];

pub fn form(screen: Form, state: &State) -> Node {
    let subtitle = if state.form.as_ref().is_some_and(|form| form.sample) { Text::SampleCatalog.get() } else { "" };
    let card = card(Text::OrderSupplies.get(), subtitle, &state.reading, state.form.is_some(), Node::default());
    let Some(form) = &state.form else { return card };
    let current = state.basket.step;
    let marker =
        |(step, text): (Step, Text)| el("li").attr("aria-current", if step == current { "step" } else { "" }).say(text);
    let unknown: Vec<_> = form.unknown_skus.iter().map(String::as_str).collect();
    let frame = el("div step")
        .id(STEP)
        .attr("role", "group")
        .label(STEPS[current as usize].1.get())
        .child(failure(&state.placing))
        .child(
            notice(Tone::Warning, &Text::NoLongerSold.with(&[&joined(", ", &unknown)])).only_if(!unknown.is_empty()),
        );
    let frame = match current {
        Step::Quantities => quantities(frame, screen, state, form),
        Step::CostCenter => cost_center(frame, screen, state, form),
        Step::Review => review(frame, state, form),
    };
    card.child(el("ol stepper").children(STEPS.map(marker))).child(frame).child(footer(screen, state, form))
}

fn search(
    screen: Form,
    id: &str,
    label: Text,
    words: &Option<String>,
    field: fn(&mut OrderFormArgs) -> &mut Option<String>,
) -> Node {
    let input = el("input").id(id).attr("type", "search").attr("placeholder", label.get()).label(label.get());
    input.value(or_empty(words)).on_input(move |words| screen.search(field, words)).only_if(host::can_read())
}

fn quantities(frame: Node, screen: Form, state: &State, form: &OrderForm) -> Node {
    let row = |article: &Article| {
        let (field, chosen) = (state.basket.field(&article.sku), article.clone());
        let input = el("input")
            .id(&keyed("qty", &article.sku).replace(' ', "_"))
            .attr("type", "number")
            .attr("min", "0")
            .attr("max", "10000")
            .attr("placeholder", "0")
            .label(&article.name)
            .flag("aria-invalid", field.is_err())
            .value(field.as_ref().unwrap_or_else(|typed| typed))
            .on_input(move |typed| screen.edit(|basket| basket.set_quantity(&chosen, typed)));
        el("tr")
            .child(el("td main").child(el("p").text(&article.name)).child(note(&article.sku)))
            .child(el("td number").text(&format::money(article.price_cents, &form.currency)))
            .child(el("td number").child(input))
    };
    let rows = el("tbody").children(state.off_page.iter().chain(&form.catalog).map(row));
    let articles =
        table("catalog", &[(Text::Article, "main"), (Text::Price, "number"), (Text::Quantity, "number")]).child(rows);
    let page = scroller(state.pages.number(), Text::Articles)
        .child(if form.catalog.is_empty() { empty(Text::NoArticles) } else { articles })
        .child(paging::view(&state.pages, move |forward| screen.turn(forward)));
    frame
        .child(search(screen, "search", Text::SearchArticles, &state.args.search, |args| &mut args.search))
        .child(page)
        .child(notice(Tone::Bad, state.basket.problem().map_or("", Text::get)))
}

fn cost_center(frame: Node, screen: Form, state: &State, form: &OrderForm) -> Node {
    let chosen = state.basket.cost_center.as_ref();
    let unlisted = chosen.filter(|chosen| !form.cost_centers.iter().any(|center| center.id == chosen.id));
    let options = unlisted
        .into_iter()
        .chain(&form.cost_centers)
        .map(|center| option(&center.id, &dotted(&[&center.id, &center.name])));
    let choice = select(
        "cost-center",
        Text::CostCenter,
        chosen.map_or("", |chosen| &chosen.id),
        Box::new(move |id| screen.choose_cost_center(id)),
    );
    let words = &state.args.cost_center_search;
    let search =
        search(screen, "cost-center-search", Text::SearchCostCenters, words, |args| &mut args.cost_center_search);
    frame
        .child(el("p name").say(Text::ChooseCostCenter))
        .child(search.only_if(form.more_cost_centers || words.is_some()))
        .child(choice.children(options))
}

fn review(frame: Node, state: &State, form: &OrderForm) -> Node {
    let center = state.basket.cost_center.as_ref().map(|center| dotted(&[&center.id, &center.name]));
    let lines = lines::view(&state.basket.lines, 0, total_cents(&state.basket.lines), &form.currency);
    frame
        .child(el("p name").text(&joined(": ", &[Text::CostCenter.get(), or_empty(&center)])))
        .child(scroller(0, Text::Articles).child(lines))
}

fn footer(screen: Form, state: &State, form: &OrderForm) -> Node {
    let basket = &state.basket;
    let to = |id, label, step| button(id, label).on_click(move || screen.go_to(step));
    let (back, forward) = match basket.step {
        Step::Quantities => (Node::default(), to("next", Text::Next, Step::CostCenter)),
        Step::CostCenter => (to("back", Text::Back, Step::Quantities), to("next", Text::Next, Step::Review)),
        Step::Review => (
            to("back", Text::Back, Step::CostCenter),
            button("place", Text::PlaceOrder).commits().on_click(move || screen.place()).only_if(host::can_write()),
        ),
    };
    let total = format::money(total_cents(&basket.lines), &form.currency);
    el("footer")
        .child(
            el("p name")
                .attr("role", "status")
                .text(&dotted(&[&Text::LineCount.count(basket.lines.len() as u32), &total])),
        )
        .child(
            el("div actions")
                .child(back.inert_if(state.placing.busy))
                .child(forward.class("primary").inert_if(!basket.can_go_on() || state.placing.busy)),
        )
}
