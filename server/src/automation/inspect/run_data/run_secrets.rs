//! The secrets that a run got from a key vault or from its caller, so that they can be hidden wherever it used them.
//!
//! They are read for one answer, and never kept.

use futures_util::future::try_join_all;
use serde_json::{Map, Value};

use super::Definitions;
use super::carriers::json::{self, Numbers};
use super::carriers::{self, MAX_LAYERS, encoded, forms};
use super::contents::MAX_CONTENT_BYTES;
use super::scrub;
use crate::automation::sources::{Access, Action, Content, FlowRef, Link, RunSource, SourceRun};
use crate::model::definition::{Definition, VaultUse};
use crate::support::error::{Kind, Result};
use crate::support::secrets::{KnownSecrets, is_header_list, names_secret};

/// A vault's answer with its attributes. A secret has at most 25 kB.
const VAULT_ANSWER_BYTES: std::ops::Range<u64> = 100..60_000;
/// Each costs a request.
const MAX_OUTPUTS: usize = 50;
/// A value that only its name gives away may be an ordinary word or a small number.
const LEAST_NAMED_CHARS: usize = 6;

/// Those that `user` can have used; with none, those of the whole run. Fails if one may have been missed.
pub async fn run_secrets(
    definitions: &Definitions,
    access: &Access,
    flow: &FlowRef,
    run: &SourceRun,
    definition: &Definition,
    steps: &[Action],
    user: Option<&Action>,
) -> Result<KnownSecrets> {
    let source = &*definitions.source;
    let may_precede = |step: &&Action| {
        let Some(user) = user.filter(|user| !definition.has_iterations(user, steps)) else { return true };
        user.ended.is_none_or(|end| step.started <= Some(end))
    };
    let mut outputs = Vec::new();
    for step in steps.iter().filter(may_precede).filter(|step| !definition.secured(&step.name).outputs) {
        let vault_use = definition.vault_use(&step.name);
        if vault_use == VaultUse::None {
            continue;
        }
        let is_in_loop = definition.step(&step.name).is_some() && definition.has_iterations(step, steps);
        let (executions, _) = source.executions(access, flow, &run.id, step, is_in_loop).await?;
        let is_vault = vault_use == VaultUse::Likely;
        // The caller reads the user's own output anyway.
        let is_users = !is_in_loop && user.is_some_and(|user| user.name == step.name);
        let fits =
            |link: &Link| is_vault || !is_users && link.size.is_none_or(|size| VAULT_ANSWER_BYTES.contains(&size));
        let links = executions.into_iter().filter(|each| !each.has_failed()).filter_map(|each| readable(each.output));
        outputs.extend(links.filter(fits).map(|link| (link, is_vault)));
    }
    outputs.sort_by_key(|(_, is_vault)| !is_vault);
    outputs.truncate(MAX_OUTPUTS);

    let mut known = KnownSecrets::default();
    let texts = try_join_all(outputs.iter().map(|(link, _)| source.content(access, link, MAX_CONTENT_BYTES))).await?;
    for (output, (_, is_vault)) in texts.iter().zip(&outputs) {
        note_secrets(&output.text, *is_vault, &mut known);
    }
    // Only a caller sends passwords. A connector's trigger has an item.
    let trigger = definition.trigger.as_ref();
    let is_wanted = definition.can_be_called() && !trigger.is_some_and(|trigger| trigger.secured.outputs);
    if is_wanted {
        let text = trigger_outputs(source, access, flow, run).await?;
        note_secrets(&text, false, &mut known);
        let body = &json::read(&text, Numbers::AsWritten)["body"];
        let inputs = definitions.secret_inputs(access, flow, run).await?;
        inputs.iter().filter_map(|name| body[name].as_str()).for_each(|secret| known.add(secret));
    }
    Ok(known)
}

/// Empty where they can never be read, as behind a private endpoint, which would hold back every message for good.
async fn trigger_outputs(source: &dyn RunSource, access: &Access, flow: &FlowRef, run: &SourceRun) -> Result<String> {
    let read = |content| async move {
        let Some(link) = readable(content) else { return Ok(String::new()) };
        source.content(access, &link, MAX_CONTENT_BYTES).await.map(|output| output.text)
    };
    let mut outputs = read(run.trigger_output.clone()).await;
    // A run from the history has no link, and one that was listed hours ago has an expired one.
    if run.trigger_output.is_none() || outputs.as_ref().is_err_and(|error| error.kind == Kind::NotFound) {
        outputs = async { read(source.run(access, flow, &run.id).await?.trigger_output).await }.await;
    }
    match outputs {
        Err(error) if matches!(error.kind, Kind::Refused | Kind::NotFound | Kind::Unreachable) => Ok(String::new()),
        outputs => outputs,
    }
}

fn readable(content: Option<Content>) -> Option<Link> {
    match content? {
        Content::Link(link) if link.size <= Some(MAX_CONTENT_BYTES as u64) => Some(link),
        _ => None,
    }
}

/// Adds what a vault's answer holds, and the values that their names give away.
pub(super) fn note_secrets(content: &str, is_from_vault: bool, known: &mut KnownSecrets) {
    note_value(json::read(content, Numbers::AsWritten), is_from_vault, 0, known);
}

fn note_value(value: Value, is_from_vault: bool, layers: usize, known: &mut KnownSecrets) {
    match value {
        Value::Array(items) => items.into_iter().for_each(|item| note_value(item, false, layers, known)),
        Value::Object(members) => note_members(forms::opened(members), is_from_vault, layers, known),
        Value::String(text) if layers <= MAX_LAYERS => {
            let decoded = encoded::content(&text);
            match carriers::document(encoded::without_preamble(decoded.as_ref().unwrap_or(&text)), Numbers::AsWritten) {
                Some(held) => note_value(held, is_from_vault, layers + 1, known),
                None if is_from_vault => known.add(&text),
                None => {}
            }
        }
        _ => {}
    }
}

fn note_members(members: Map<String, Value>, is_from_vault: bool, layers: usize, known: &mut KnownSecrets) {
    let holds_secret =
        is_from_vault || scrub::is_vault_secret(&members) || json::pair_name(&members).is_some_and(names_secret);
    for (name, value) in members.into_iter().filter(|(name, _)| !is_header_list(name)) {
        match value {
            Value::String(text) if holds_secret && name.eq_ignore_ascii_case("value") => {
                known.add(&text);
                note_parts(&json::held_in(&text, Numbers::AsWritten).unwrap_or_default(), known);
            }
            Value::String(text) if names_secret(&name) && text.len() >= LEAST_NAMED_CHARS => known.add(&text),
            // An XML element with attributes.
            element if names_secret(&name) && element["value"].is_string() => note_parts(&element["value"], known),
            value => note_value(value, is_from_vault && name == "body", layers, known),
        }
    }
}

/// A secret may be JSON, of which a flow uses single values.
fn note_parts(secret: &Value, known: &mut KnownSecrets) {
    match secret {
        Value::String(text) if text.len() >= LEAST_NAMED_CHARS => known.add(text),
        Value::Array(items) => items.iter().for_each(|item| note_parts(item, known)),
        Value::Object(members) => members.values().for_each(|member| note_parts(member, known)),
        _ => {}
    }
}
