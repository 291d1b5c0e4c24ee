//! Buttons, badges, notices, tables and the card that every screen sits in.

use flowdesk_shared::answer::Gap;

use super::node::Handler;
use super::progress::Request;
use super::{Node, Text, el, fill, focus, format, nav};
use crate::host;

const GAPS_SHOWN: usize = 3;

/// Each tone has a colour and an icon of its own.
#[derive(Clone, Copy, PartialEq)]
pub enum Tone {
    Good,
    Bad,
    Busy,
    Waiting,
    Warning,
    Off,
    Info,
}

impl Tone {
    fn class(self) -> &'static str {
        match self {
            Self::Good => "good",
            Self::Bad => "bad",
            Self::Busy => "busy",
            Self::Waiting => "waiting",
            Self::Warning => "warning",
            Self::Off => "off",
            Self::Info => "info",
        }
    }
}

/// An element's id, for one of several things of a kind.
pub fn keyed(kind: &str, key: &str) -> String {
    fill("{}-{}", &[kind, key])
}

pub fn numbered(prefix: &str, number: u32) -> String {
    keyed(prefix, &number.to_string())
}

/// Joins the parts that are not empty.
pub fn joined(separator: &str, parts: &[&str]) -> String {
    let mut text = String::new();
    for part in parts.iter().filter(|part| !part.is_empty()) {
        text.extend([if text.is_empty() { "" } else { separator }, part]);
    }
    text
}

pub fn dotted(parts: &[&str]) -> String {
    joined(" · ", parts)
}

pub fn or_empty(text: &Option<String>) -> &str {
    text.as_deref().unwrap_or_default()
}

pub fn button(id: &str, label: Text) -> Node {
    el("button").id(id).say(label)
}

/// The icon is the one that the styles give to the id's kind.
pub fn icon_button(id: &str, label: Text) -> Node {
    el("button icon").id(id).label(label.get()).attr("title", label.get())
}

pub fn badge(tone: Tone, text: &str) -> Node {
    el("span badge").class(tone.class()).text(text)
}

/// A line of small print, left out if it is empty.
pub fn note(text: &str) -> Node {
    el("p note").text(text).unless_empty()
}

pub fn notice(tone: Tone, text: &str) -> Node {
    el("div notice")
        .class(tone.class())
        .attr("role", if tone == Tone::Bad { "alert" } else { "status" })
        .child(el("p").text(text))
        .only_if(!text.is_empty())
}

pub fn failure(request: &Request) -> Node {
    notice(Tone::Bad, or_empty(&request.error))
}

pub fn retry(id: &str, request: &Request) -> Node {
    button(id, Text::TryAgain).inert_if(request.busy)
}

pub fn empty(text: Text) -> Node {
    el("p empty").say(text)
}

pub fn skeleton() -> Node {
    el("div skeleton").attr("role", "status").child(el("span hidden").say(Text::Loading))
}

pub fn gaps(gaps: &[Gap]) -> Node {
    let mut list = el("ul");
    for gap in gaps.iter().take(GAPS_SHOWN) {
        list = list.child(el("li").text(&joined(": ", &[&gap.what, &gap.why])));
    }
    let unlisted = gaps.len().saturating_sub(GAPS_SHOWN) as u32;
    let (tone, text) = match gaps.iter().all(|gap| gap.loading) {
        true => (Tone::Busy, Text::StillLoading),
        false => (Tone::Warning, Text::Incomplete),
    };
    notice(tone, text.get()).child(list.child(and_more("li", unlisted))).only_if(!gaps.is_empty())
}

pub fn and_more(tag: &'static str, count: u32) -> Node {
    match count {
        0 => Node::default(),
        _ => el(tag).text(&Text::AndMore.count(count)),
    }
}

pub fn option(value: &str, label: &str) -> Node {
    // An option without a value would stand for its label.
    el("option").value(value).text(label)
}

pub fn select(id: &str, label: Text, value: &str, on_change: Handler) -> Node {
    el("select").id(id).label(label.get()).value(value).on(on_change)
}

/// Starts a table. Each column is a heading and its classes.
pub fn table(classes: &str, columns: &[(Text, &str)]) -> Node {
    let mut headings = el("tr");
    for (heading, class) in columns {
        headings = headings.child(el("th").class(class).child(el("span").say(*heading)));
    }
    el("table").class(classes).child(el("thead").child(headings))
}

/// The heading is repeated in the cell where a narrow table has no header.
pub fn number_cell(heading: Text, value: u32) -> Node {
    el("td number").attr("data-heading", heading.get()).text(&format::number(value))
}

pub fn section(heading: Text, content: Node) -> Node {
    el("section").child(el("h2").say(heading)).child(content)
}

/// Keeps long content from stretching the chat. A new `page` starts at the top again.
pub fn scroller(page: usize, label: Text) -> Node {
    el("div scroller")
        .id(&numbered("page", page as u32))
        .attr("role", "region")
        .attr("tabindex", "0")
        .label(label.get())
}

/// Starts a screen: its header, and how the reading of its data stands.
pub fn card(title: &str, subtitle: &str, reading: &Request, has_data: bool, filters: Node) -> Node {
    let heading = el("h1").id(focus::TITLE).text(title);
    let refresh = icon_button("refresh", Text::Refresh).flag("aria-busy", reading.busy).on_click(nav::refresh);
    let header = el("header")
        .child(icon_button("return", Text::Return).on_click(nav::back).only_if(nav::can_go_back()))
        .child(el("div titles").child(heading).child(note(subtitle)))
        .child(refresh.only_if(host::can_read()))
        .child(full_screen_button().only_if(has_data));
    // Data that came from elsewhere is complete as it is, whatever became of looking for tools.
    let failure =
        failure(reading).child(retry("retry", reading).on_click(nav::refresh)).only_if(host::can_read() || !has_data);
    el("main card")
        .attr("style", &host::height_limit())
        .child(header)
        .child(filters)
        .child(failure)
        .child(notice(Tone::Bad, host::refusal().map_or("", Text::get)))
        .child(skeleton().only_if(!has_data && reading.error.is_none()))
}

fn full_screen_button() -> Node {
    let is_on = host::is_full_screen();
    let label = if is_on { Text::ExitFullScreen } else { Text::FullScreen };
    icon_button("full-screen", label)
        .on_click(move || host::set_full_screen(!is_on, Box::new(|| {})))
        .only_if(is_on || host::offers_full_screen())
}
