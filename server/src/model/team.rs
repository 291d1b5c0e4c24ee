//! Teams' names. Two that have the same key are one team.

use std::collections::BTreeMap;

use crate::support::error::{Result, refuse};
use crate::support::text::{one_line, quoted};

const MAX_CHARS: usize = 60;
const NAMED: usize = 20;

/// As in `FLOWDESK_ALERT_URL_<TEAM>`: in capitals, with `_` for other signs.
pub fn key(name: &str) -> String {
    name.trim().to_uppercase().replace(|sign: char| !sign.is_alphanumeric(), "_")
}

/// Whether a variable's ending stands for this team. Shells take no umlaut in a name, so `_` may stand for one.
pub fn is_named_by(name: &str, ending: &str) -> bool {
    [key(name), key(&name.replace(|sign: char| !sign.is_ascii(), "_"))].contains(&key(ending))
}

pub fn is_same(own: Option<&str>, given: &str) -> bool {
    own.is_some_and(|own| key(own) == key(given))
}

/// `None` for an empty text.
pub fn read(given: &str) -> Result<Option<String>> {
    let name = one_line(given);
    if !name.is_empty() && (name.chars().count() > MAX_CHARS || !name.contains(char::is_alphanumeric)) {
        refuse!(
            "A team's name has a letter or a digit, and at most {MAX_CHARS} characters. It cannot be {}.",
            quoted(given)
        );
    }
    Ok(Some(name).filter(|name| !name.is_empty()))
}

/// Each team once, in order.
pub fn distinct<'a>(names: impl IntoIterator<Item = &'a String>) -> Vec<String> {
    let by_key = BTreeMap::from_iter(names.into_iter().map(|name| (key(name), name)));
    by_key.into_values().cloned().collect()
}

/// A misspelt team must not look like one without trouble.
pub fn check_is_among(given: Option<&str>, teams: &[String]) -> Result<()> {
    let Some(given) = given.filter(|given| !teams.iter().any(|team| is_same(Some(team), given))) else { return Ok(()) };
    let way_on = match teams {
        [] => "None has a team; configure_flow sets one.".into(),
        _ => format!("The teams are {}.", Vec::from_iter(teams.iter().take(NAMED).map(|team| quoted(team))).join(", ")),
    };
    refuse!(TeamNotFound(given), "No flow here belongs to the team {}. {way_on}", quoted(given))
}
