//! One run: how it ended, what became of it, and what can be done with it.

use flowdesk_shared::Run;
use flowdesk_shared::runs::{Outcome, Phase};

use super::Runs;
use super::state::{Row, Table};
use crate::host;
use crate::runs::labels;
use crate::ui::parts::{Tone, badge, button, dotted, failure, icon_button, joined, keyed, note, or_empty};
use crate::ui::{Node, Text, confirm, el, format};

/// What a row offers, what it asks first, and what it then does.
type Offer = (Text, Text, fn(Runs, &str));

pub fn view(runs: Runs, table: &Table, row: &Row) -> Node {
    let run = &row.run;
    let target = table.target(row);
    let offer = offer(target).filter(|_| host::can_write() && !row.writing.busy);
    // With the target and the kind of action in the id, a question closes if either changes under it.
    let asker = keyed(offer.map_or("", |offer| offer.0.get()), &target.id).replace(' ', "-");
    let id = run.id.clone();
    let asking = offer.filter(|_| confirm::is_asking(&asker)).map(|(_, text, act)| {
        el("div asking").child(question(text, row)).child(confirm::answers(Box::new(move |_| act(runs, &id))))
    });
    let is_asking = asking.is_some();
    let (started, duration) = (format::time(&run.started), format::duration(&run.started, or_empty(&run.ended)));

    let id = run.id.clone();
    let check = el("input").id(&keyed("select", &run.id)).attr("type", "checkbox").checked(row.is_selected);
    let check = check
        .label(&Text::Select.with(&[&dotted(&[&run.flow, &started])]))
        .on_click(move || runs.toggle_selected(&id))
        .only_if(run.can_run_again() && host::can_write() && table.rows.len() > 1);
    // A question takes the room of the time columns.
    let main = el("td main")
        .attr("colspan", if is_asking { "3" } else { "" })
        .child(el("p name").text(&run.flow))
        .child(note(&dotted(&[&started, &duration])).only_if(is_asking))
        .child(el("p error").text(or_empty(&run.error)).unless_empty())
        .child(note(Text::IsResubmission.get()).only_if(run.resubmit_of.is_some()))
        .child(aftermath(table, row))
        .child(failure(&row.writing))
        .child(asking.unwrap_or_default());

    let id = run.id.clone();
    let action = offer.filter(|_| !is_asking).map(|(label, ..)| {
        button(&asker.clone(), label).on_click(move || {
            confirm::ask(&asker);
            runs.ensure_detail(&id);
        })
    });
    el("tr")
        .id(&keyed("run", &run.id))
        .class(if row.is_open { "open" } else { "" })
        .child(el("td state").child(labels::status(&run.status)))
        .child(main)
        .child(el("td when").text(&started).only_if(!is_asking))
        .child(el("td number when").text(&duration).only_if(!is_asking))
        .child(el("td tools").child(el("div actions").child(action.unwrap_or_default()).child(icons(runs, row, check))))
}

fn offer(target: &Run) -> Option<Offer> {
    match &target.resubmission {
        _ if target.can_run_again() => Some((Text::RunAgain, Text::AskRunAgain, Runs::resubmit)),
        Some(open) if open.outcome == Outcome::Unknown => Some((Text::SendAnyway, Text::AskSendAnyway, Runs::resubmit)),
        _ if target.phase() == Phase::Running && target.status != "Cancelling" => {
            Some((Text::CancelRun, Text::AskCancelRun, Runs::cancel))
        }
        _ => None,
    }
}

fn question(text: Text, row: &Row) -> Node {
    let steps =
        row.detail.iter().flat_map(|detail| &detail.steps).filter(|step| Phase::of(&step.status) == Phase::Succeeded);
    let names: Vec<_> = steps.map(|step| labels::step(&step.name)).collect();
    let repeats = match names.is_empty() {
        _ if text == Text::AskCancelRun => String::new(),
        true => Text::AllStepsRepeat.get().into(),
        false => Text::StepsRepeat.with(&[&joined(", ", &names.iter().map(String::as_str).collect::<Vec<_>>())]),
    };
    el("p").id(confirm::QUESTION).text(&joined(" ", &[text.get(), &repeats]))
}

/// The resubmission of a run, as far as it is known.
fn aftermath(table: &Table, row: &Row) -> Node {
    let tip = table.tip(&row.run);
    let (tone, text) = match tip.resubmission.as_ref().map(|open| open.outcome) {
        _ if row.writing.busy => (Tone::Busy, Text::Sending.get().into()),
        Some(Outcome::Unknown) => (Tone::Warning, Text::OutcomeUnclear.get().into()),
        Some(_) => (Tone::Waiting, Text::AcceptedUnseen.get().into()),
        None if tip.id != row.run.id => {
            (labels::tone(&tip.status), joined(": ", &[Text::NewRun.get(), labels::status_name(&tip.status)]))
        }
        None if row.run.recovered => (Tone::Good, Text::Recovered.get().into()),
        None if tip.resubmitted_as.is_some() => (Tone::Info, Text::Resubmitted.get().into()),
        None => (Tone::Info, String::new()),
    };
    // The region is always there, or a screen reader would not notice its first news.
    el("div aftermath").attr("aria-live", "polite").child(badge(tone, &text).class("small").only_if(!text.is_empty()))
}

fn icons(runs: Runs, row: &Row, check: Node) -> Node {
    let (id, url) = (row.run.id.clone(), or_empty(&row.run.url).to_owned());
    let portal = el("a icon")
        .id(&keyed("portal", &id))
        .attr("href", &url)
        .label(Text::OpenInPortal.get())
        .attr("title", Text::OpenInPortal.get())
        .only_if(url.starts_with("https://"))
        .on_click(move || host::open_link(&url));
    let toggle = icon_button(&keyed("expand", &id), Text::Details)
        .attr("aria-expanded", if row.is_open { "true" } else { "false" })
        .on_click(move || runs.toggle(&id))
        .only_if(host::can_read() || row.detail.is_some());
    el("span icons").child(check).child(portal).child(toggle)
}
