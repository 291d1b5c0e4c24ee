//! Which flow a `flow` argument means.

use flowdesk_shared::problem::Code;
use flowdesk_shared::runs::Flow;

use crate::support::error::{Kind, Result, refuse};
use crate::support::text::{quoted, same_ignoring_case};

const SUGGESTIONS: usize = 8;

/// How a `flow` argument may name its flow.
#[derive(Clone, Copy, PartialEq)]
pub enum Naming {
    /// By its id or its whole name, as a change needs.
    Whole,
    /// Also by a part of its name that no other flow's has.
    Part,
}

pub(super) fn choose<'a>(flows: &'a [Flow], given: &str, naming: Naming) -> Result<&'a Flow> {
    match &named(flows, given)[..] {
        [found] => Ok(found),
        [] => partly_named(flows, given, naming),
        several => {
            let place = |flow: &&Flow| format!("{} in environment {}", flow.id, flow.environment);
            let ids: Vec<_> = several.iter().take(SUGGESTIONS).map(place).collect();
            refuse!(
                AmbiguousName(given),
                "{} flows are called {}. Give the id of one, and its environment: {}.",
                several.len(),
                quoted(given),
                ids.join(", ")
            )
        }
    }
}

/// Those with this id, or else this whole name. A solution's flow can have one id in several environments.
pub(super) fn named<'a>(flows: &'a [Flow], given: &str) -> Vec<&'a Flow> {
    let by_id: Vec<_> = flows.iter().filter(|flow| same_ignoring_case(&flow.id, given.trim())).collect();
    // The names are tidied, so what is compared with them must be too.
    let name = crate::support::text::tidy(given, 120);
    if by_id.is_empty() { flows.iter().filter(|flow| same_ignoring_case(&flow.name, &name)).collect() } else { by_id }
}

fn partly_named<'a>(flows: &'a [Flow], given: &str, naming: Naming) -> Result<&'a Flow> {
    let part = crate::support::text::tidy(given, 120).to_lowercase();
    let matches: Vec<_> = flows.iter().filter(|flow| flow.name.to_lowercase().contains(&part)).collect();
    let some = |flows: &[&Flow]| {
        let names = flows.iter().take(SUGGESTIONS).map(|flow| format!("{} ({})", quoted(&flow.name), flow.id));
        names.collect::<Vec<_>>().join(", ")
    };
    let remedy = match (&matches[..], naming) {
        (&[only], Naming::Part) => return Ok(only),
        ([], _) if flows.is_empty() => "This account has no flows there.".into(),
        ([], _) => format!("Among the flows are {}.", some(&Vec::from_iter(flows))),
        (_, Naming::Whole) => format!("A change needs the whole name or the id: {}.", some(&matches)),
        (_, Naming::Part) => {
            let (count, part, names) = (matches.len(), quoted(given), some(&matches));
            let why =
                format!("{count} flows have {part} in their names. Give the whole name or the id of one: {names}.");
            return Err(Kind::NotFound.because(why).coded(Code::AmbiguousName).about(given));
        }
    };
    Err(Kind::NotFound
        .because(format!("There is no flow {}. {remedy}", quoted(given)))
        .coded(Code::FlowNotFound)
        .about(given))
}
