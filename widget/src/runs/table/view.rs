//! The run table's frame: filters, rows and what lies below them.

use flowdesk_shared::runs::ListRunsArgs;

use super::state::{Subject, Table};
use super::{Runs, detail, row};
use crate::host;
use crate::runs::{environment, labels};
use crate::ui::parts::{self, button, card, dotted, empty, gaps, option, or_empty, scroller, select};
use crate::ui::{Node, Text, el, format};

const ROWS_IN_SIGHT: usize = 12;
const COLUMNS: [(Text, &str); 5] = [
    (Text::Status, ""),
    (Text::Flow, "main"),
    (Text::Started, ""),
    (Text::Duration, "number"),
    (Text::Actions, "unnamed"),
];

pub fn table(runs: Runs, table: &Table) -> Node {
    let as_of =
        table.page.as_ref().and_then(|page| page.as_of.as_ref()).map(|time| Text::AsOf.with(&[&format::time(time)]));
    let (title, flow, filters) = match &table.subject {
        Subject::List(args) => (Text::FlowRuns, args.flow.as_ref().and(table.rows.first()), filters(runs, args)),
        Subject::One(_) => (Text::FlowRun, None, Node::default()),
    };
    let subtitle = dotted(&[flow.map_or("", |row| &row.run.flow), or_empty(&as_of)]);
    let card = card(title.get(), &subtitle, &table.reading, table.page.is_some(), filters);
    let Some(page) = &table.page else { return card };

    let mut body = el("tbody");
    for each in table.rows.iter().take(if table.is_first_frame { ROWS_IN_SIGHT } else { usize::MAX }) {
        body = body.child(row::view(runs, table, each)).child(detail::view(runs, each));
    }
    let selected = table.selected().len() as u32;
    let more =
        button("more", Text::ShowMore).class("quiet").inert_if(table.reading.busy).on_click(move || runs.load(true));
    let resubmit = (selected > 0).then(|| {
        let label = Text::ResubmitSelected.count(selected);
        el("button primary").id("resubmit-selected").text(&label).on_click(move || runs.plan_selected())
    });
    let footer = el("div actions")
        .child(resubmit.unwrap_or_default())
        .child(more.only_if(page.next_cursor.is_some() && host::can_read()));
    card.child(gaps(&page.incomplete))
        .child(empty(Text::NoRuns).only_if(table.rows.is_empty() && page.incomplete.is_empty()))
        .child(
            scroller(0, title)
                .child(parts::table("runs stacking", &COLUMNS).child(body))
                .only_if(!table.rows.is_empty()),
        )
        .child(footer.unless_empty())
}

fn filters(runs: Runs, args: &ListRunsArgs) -> Node {
    let chosen = labels::STATUSES.iter().find(|(status, _)| status.eq_ignore_ascii_case(or_empty(&args.status)));
    let choose =
        move |status: &str| runs.filter(|args| args.status = Some(status.into()).filter(|_| !status.is_empty()));
    let offered = labels::STATUSES.iter().enumerate().filter(|(index, status)| *index < 4 || chosen == Some(status));
    let status = select("status", Text::Status, chosen.map_or("", |chosen| chosen.0), Box::new(choose))
        .child(option("", Text::AllStatuses.get()))
        .children(offered.map(|(_, (status, text))| option(status, text.get())));
    let switch = move |id: &str| runs.filter(|args| (args.environment, args.flow) = (Some(id.into()), None));
    el("div filters")
        .child(status)
        .child(environment::picker(or_empty(&args.environment), switch))
        .only_if(host::can_read())
}
