//! From the arguments `step` and `iteration` to the step or iteration that they mean.

use crate::automation::sources::Action;
use crate::support::error::{Kind, Result, refuse};
use crate::support::size::MAX_ITEMS;
use crate::support::text::{counted, quoted, tidy};

/// The designer shows a name with spaces where the API has underscores.
pub fn is_same_name(name: &str, given: &str) -> bool {
    plain(name) == plain(given)
}

fn plain(name: &str) -> String {
    name.replace('_', " ").trim().to_lowercase()
}

pub fn step<'a>(steps: &'a [Action], given: &str) -> Result<&'a Action> {
    let exact = steps.iter().find(|step| step.name == given.trim());
    let alike: Vec<_> = steps.iter().filter(|step| is_same_name(&step.name, given)).collect();
    if let Some(found) = exact.or(alike.first().copied().filter(|_| alike.len() == 1)) {
        return Ok(found);
    }
    let mut candidates: Vec<_> = steps.iter().collect();
    candidates
        .sort_by_cached_key(|step| (!plain(&step.name).contains(&plain(given)), !step.has_failed(), step.started));
    let names: Vec<_> = candidates.iter().take(MAX_ITEMS).map(|step| quoted(&step.name)).collect();
    let remedy = match steps.len() {
        0 => "It has no steps yet.".into(),
        count if count > MAX_ITEMS => format!("Among its {count} steps are {}.", names.join(", ")),
        _ => format!("Its steps are {}.", names.join(", ")),
    };
    Err(Kind::Refused.because(format!("The run has no step {}. {remedy}", quoted(given))).about(given))
}

#[derive(Debug, PartialEq)]
pub enum Iteration {
    /// The first that failed, or else the first that ran.
    Telling,
    /// From 0. In nested loops it counts through all of them.
    Number(usize),
    /// An index for each loop, outermost first, with the loop's name if it was given.
    Place(Vec<(String, usize)>),
}

impl Iteration {
    pub fn read(given: Option<&str>) -> Result<Self> {
        let Some(given) = given.map(str::trim) else { return Ok(Self::Telling) };
        match given.parse().map(Self::Number).ok().or_else(|| place(given).map(Self::Place)) {
            Some(iteration) => Ok(iteration),
            None => refuse!(
                "iteration must be a number from 0, or as in a cause, such as Apply_to_each[3] or Each_order[2] \
                 Each_line[0]; not {}.",
                quoted(given)
            ),
        }
    }

    /// Whether further iterations would not change the choice.
    pub fn is_among(&self, iterations: &[Action], step: &Action) -> bool {
        self.among(iterations).is_some_and(|found| *self != Self::Telling || found.has_failed() || !step.has_failed())
    }

    pub fn among<'a>(&self, iterations: &'a [Action]) -> Option<&'a Action> {
        let place_of = |iteration: &Action| iteration.iteration.as_deref().and_then(place).unwrap_or_default();
        match self {
            Self::Telling => iterations.iter().min_by_key(|each| (!each.has_failed(), each.was_skipped())),
            Self::Number(number) if iterations.iter().any(|each| place_of(each).len() != 1) => iterations.get(*number),
            Self::Number(number) => iterations.iter().find(|each| place_of(each)[0].1 == *number),
            Self::Place(wanted) => iterations.iter().find(|each| {
                let own = place_of(each);
                let is_same = |((name, index), (given, wanted)): (&(String, usize), &(String, usize))| {
                    index == wanted && (given.is_empty() || is_same_name(name, given))
                };
                own.len() == wanted.len() && own.iter().zip(wanted).all(is_same)
            }),
        }
    }

    /// `iterations` are all that the step has.
    pub fn choose<'a>(&self, iterations: &'a [Action], step: &'a Action) -> Result<&'a Action> {
        let label = |each: &Action| tidy(each.iteration.as_deref().unwrap_or_default(), 200);
        match (self.among(iterations), iterations.first().zip(iterations.last())) {
            (Some(found), _) => Ok(found),
            (None, None) if *self == Self::Telling => Ok(step),
            (None, None) => refuse!("The step {} ran in no loop. Leave iteration out.", quoted(&step.name)),
            (None, Some((first, last))) => refuse!(
                "The step {} has no such iteration. It has {}, counted from 0: {} to {}.",
                quoted(&step.name),
                counted(iterations.len(), "iteration"),
                quoted(&label(first)),
                quoted(&label(last))
            ),
        }
    }
}

/// The iterations just before and after this one, through all its loops.
pub fn neighbours(iterations: &[Action], chosen: &Action) -> (Option<String>, Option<String>) {
    let indexes = |label: &str| Vec::from_iter(place(label).into_iter().flatten().map(|(_, index)| index));
    let Some(own) = chosen.iteration.as_deref().map(indexes) else { return (None, None) };
    let all = || iterations.iter().filter_map(|each| each.iteration.clone()).map(|label| (indexes(&label), label));
    let (previous, next) = (all().filter(|each| each.0 < own).max(), all().filter(|each| each.0 > own).min());
    (previous.map(|each| each.1), next.map(|each| each.1))
}

/// Reads `Each_order[2] Each_line[0]` or `[2][0]`.
fn place(text: &str) -> Option<Vec<(String, usize)>> {
    let index_in_loop = |part: &str| {
        let (name, index) = part.rsplit_once('[')?;
        Some((name.trim_start_matches([' ', ',']).to_owned(), index.trim().parse().ok()?))
    };
    text.strip_suffix(']')?.split(']').map(index_in_loop).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_step_is_named_as_by_the_api_or_the_designer() {
        let steps = ["Get_item", "Send_an_email_(V2)"].map(|name| Action { name: name.into(), ..Action::default() });
        assert_eq!(step(&steps, " send an email (v2)").unwrap().name, steps[1].name);
        let refusal = step(&steps, "email").unwrap_err().message;
        assert!(refusal.ends_with(r#"Its steps are "Send_an_email_(V2)", "Get_item"."#), "{refusal}");
    }

    #[test]
    fn an_iteration_is_named_by_its_number_or_its_place() {
        let iterations = [("A_b[0] C[0]", "Skipped"), ("A_b[0] C[1]", "Succeeded"), ("A_b[1] C[0]", "Failed")].map(
            |(place, status)| Action { iteration: Some(place.into()), status: status.into(), ..Action::default() },
        );
        let chosen = |given, count| Iteration::read(given).unwrap().among(&iterations[..count])?.iteration.clone();
        for given in [None, Some("2"), Some("A_b[1] C[0]"), Some("a b[1], c[0]"), Some("[1][0]")] {
            assert_eq!(chosen(given, 3).unwrap(), "A_b[1] C[0]", "{given:?}");
        }
        assert_eq!(chosen(None, 2).unwrap(), "A_b[0] C[1]");
        for given in ["3", "C[0]", "Other[1] C[0]"] {
            assert_eq!(chosen(Some(given), 3), None, "{given}");
        }
        assert!(["-1", "last", "A[x]", "1.5"].iter().all(|given| Iteration::read(Some(given)).is_err()));
    }
}
