//! Puts the ids that a portal link holds into the arguments for them.

use rmcp::model::JsonObject;
use serde_json::Value;

use crate::model::link::{PortalLink, looks_like_id};
use crate::support::error::{Result, refuse};
use crate::support::text::quoted;

/// `runIds` keeps its links, since its runs may be of several flows.
pub fn expand(arguments: &mut JsonObject, known: &Value) -> Result<()> {
    let link_in = |value: &Value| PortalLink::read(value.as_str()?);
    let listed = arguments.get("runIds").and_then(Value::as_array).into_iter().flatten();
    let environments: Vec<_> = listed.filter_map(|run| link_in(run)?.environment).collect();
    let mut take = |name| {
        let link = link_in(arguments.get(name)?)?;
        arguments.remove(name).and(Some(link))
    };
    let (of_run, of_flow, of_environment) = (take("runId"), take("flow"), take("environment"));
    if of_run.as_ref().is_some_and(|link| link.run.is_none()) {
        refuse!("The link in runId names no run. Give a run's link, or find the run with list_flow_runs.");
    }
    if of_flow.as_ref().is_some_and(|link| link.flow.is_none()) {
        refuse!("The link in flow names no flow. Give a flow's link, name or id.");
    }
    if of_environment.as_ref().is_some_and(|link| link.environment.is_none()) {
        refuse!("The link in environment names no environment. list_environments shows them.");
    }

    for link in of_run.into_iter().chain(of_flow) {
        set(arguments, "environment", link.environment)?;
        set(arguments, "flow", link.flow)?;
        match link.run {
            Some(run) if known.get("runId").is_some() => _ = arguments.entry("runId").or_insert(run.into()),
            Some(run) if known.get("runIds").is_some() => _ = arguments.entry("runIds").or_insert([run].into()),
            _ => {}
        }
    }
    let mut environments = environments.into_iter().chain(of_environment.and_then(|link| link.environment));
    environments.try_for_each(|environment| set(arguments, "environment", Some(environment)))
}

/// A link's id takes the place of a name, which is less exact, but never of another id.
fn set(arguments: &mut JsonObject, name: &str, id: Option<String>) -> Result<()> {
    let Some(id) = id else { return Ok(()) };
    let given = arguments.get(name).and_then(Value::as_str).map(str::trim).filter(|given| looks_like_id(given));
    match given {
        None => _ = arguments.insert(name.into(), id.into()),
        Some(given) if looks_like_id(&id) && !given.eq_ignore_ascii_case(&id) => {
            refuse!("The arguments name two {name}s, {} and {}. Make one call for each.", quoted(given), quoted(&id))
        }
        Some(_) => {}
    }
    Ok(())
}
