//! Whose flows and connections are.

use std::collections::{BTreeSet, HashMap};
use std::time::Duration;

use flowdesk_shared::answer::{Omission, Part};
use flowdesk_shared::flows::{Flow, FlowList, OwnedConnection};
use flowdesk_shared::problem::Code;
use futures_util::future::join_all;
use tokio::time::{Instant, timeout_at};

use crate::automation::Context;
use crate::automation::history::queries::KnownFlow;
use crate::automation::sources::{Access, ListedConnection, PATIENCE, Person, too_slow};
use crate::support::error::{Error, Result, refuse};
use crate::support::omission::OmissionBuilder;
use crate::support::text::{counted, quoted, same_ignoring_case};
use crate::support::words::words;

/// An answer is good with ids in place of names.
pub const BRIEFLY: Duration = Duration::from_millis(1500);
/// Of the flows that a list gives without their owner, so many are asked for one by one.
const DETAILS_READ: usize = 200;

/// By id, with the first error. A lookup goes on after `patience`, for the next call.
pub async fn people<'a>(
    context: &Context,
    access: &Access,
    ids: impl Iterator<Item = &'a String>,
    patience: Duration,
) -> (HashMap<String, Person>, Option<Error>) {
    let until = (Instant::now() + patience).min(access.deadline());
    let read = async |id: String| {
        let (source, access, own) = (context.source.clone(), access.clone(), id.clone());
        let person = context.jobs.spawn("person", async move { source.person(&access, &own).await });
        (id, timeout_at(until, person.result()).await.unwrap_or_else(|_| Err(too_slow())))
    };
    let (mut people, mut error) = (HashMap::new(), None);
    for (id, person) in join_all(BTreeSet::from_iter(ids.cloned()).into_iter().map(read)).await {
        people
            .extend(person.map_err(|new| error = error.take().or(Some(new))).ok().flatten().map(|person| (id, person)));
    }
    (people, error)
}

pub fn add_names(flows: &mut [Flow], people: &HashMap<String, Person>) {
    for flow in flows {
        flow.owner_name = flow.owner_name.take().or_else(|| people.get(flow.owner.as_ref()?)?.name.clone());
    }
}

/// Keeps one person's flows, and adds their connections.
pub async fn narrow(context: &Context, access: &Access, list: &mut FlowList, given: &str) -> Result<()> {
    if same_ignoring_case(given, "me") {
        refuse!("owner takes a person's name, mail address or Entra id, also for the user's own flows. Ask the user.");
    }
    add_missing_owners(context, access, &mut list.flows).await;
    let (connections, unread) = connections(context, access, &list.flows).await?;
    list.incomplete.extend(unread);
    let ids =
        || list.flows.iter().filter_map(|flow| flow.owner.as_ref()).chain(connections.iter().map(|(owner, _)| owner));
    let is_id = uuid::Uuid::try_parse(given.trim()).is_ok();
    let wanted = ids().filter(|id| !is_id || same_ignoring_case(id, given));
    let (mut people, error) = people(context, access, wanted, if is_id { BRIEFLY } else { PATIENCE }).await;
    let listed =
        |flow: &Flow| Some((flow.owner.clone()?, Person { name: Some(flow.owner_name.clone()?), ..Person::default() }));
    people.extend(list.flows.iter().filter_map(listed));
    let id = if is_id { Some(given.trim().to_owned()) } else { named(&people, given)? };
    let mut lacking = Vec::new();
    if !is_id && ids().any(|id| !people.contains_key(id)) {
        let names = OmissionBuilder::new(Part::Other, "Some owners' names");
        lacking.push(match error {
            Some(error) => names.after(&error),
            None => names
                .because(Code::NotAvailable, "This server does not ask Microsoft Graph. Give the person's Entra id."),
        });
    }
    if let count @ 1.. = list.flows.iter().filter(|flow| flow.owner.is_none()).count() {
        let unknown =
            OmissionBuilder::new(Part::Flows, format!("The owners of {}", counted(count, "flow"))).count(count);
        lacking.push(unknown.because(Code::NotAvailable, "The service has named none."));
    }
    list.incomplete.extend(lacking);
    let is_theirs = |owner: &String| id.as_ref().is_some_and(|id| id.eq_ignore_ascii_case(owner));
    list.flows.retain(|flow| flow.owner.as_ref().is_some_and(is_theirs));
    add_names(&mut list.flows, &people);
    list.connections
        .extend(connections.into_iter().filter(|(owner, _)| is_theirs(owner)).map(|(_, connection)| connection));
    Ok(())
}

/// The id of the one person with this name or address, or else with these words in their name.
fn named(people: &HashMap<String, Person>, given: &str) -> Result<Option<String>> {
    let is_whole =
        |person: &Person| person.name.iter().chain(&person.addresses).any(|name| same_ignoring_case(name, given));
    let has_words =
        |person: &Person| !words([given]).is_empty() && words([given]).is_subset(&words(person.name.as_deref()));
    let has_whole = people.values().any(is_whole);
    let found = Vec::from_iter(
        people.iter().filter(|(_, person)| if has_whole { is_whole(person) } else { has_words(person) }),
    );
    if let [_, _, ..] = found[..] {
        let each =
            found.iter().map(|(id, person)| format!("{} ({id})", quoted(person.name.as_deref().unwrap_or_default())));
        let each = Vec::from_iter(BTreeSet::from_iter(each).into_iter().take(10)).join(", ");
        refuse!(AmbiguousName(given), "Several owners go by {}. Give the id of one: {each}.", quoted(given));
    }
    Ok(found.first().map(|(id, _)| String::clone(id)))
}

async fn add_missing_owners(context: &Context, access: &Access, flows: &mut [Flow]) {
    let read = async |flow: &mut Flow| {
        let details =
            timeout_at(access.began + PATIENCE / 2, context.source.flow(access, &flow.environment, &flow.id)).await;
        flow.owner = details.ok().and_then(Result::ok).and_then(|details| details.owner);
    };
    let reads = Vec::from_iter(flows.iter_mut().filter(|flow| flow.owner.is_none()).take(DETAILS_READ).map(read));
    join_all(reads).await;
}

/// With their owners' ids. They are read with the server's credential, so a user with rights of their own sees only
/// those that their flows use.
async fn connections(
    context: &Context,
    access: &Access,
    flows: &[Flow],
) -> Result<(Vec<(String, OwnedConnection)>, Option<Omission>)> {
    let (history, mut all, mut unread) = (&context.history, Vec::new(), None);
    let missing = || OmissionBuilder::new(Part::Connections, "Connections");
    for environment in BTreeSet::from_iter(flows.iter().map(|flow| flow.environment.clone())) {
        let listed = match context.connections.of(access, &environment).await {
            Ok(Some(listed)) => listed,
            Ok(None) => {
                return Ok((
                    all,
                    Some(missing().because(Code::NotAvailable, "Only a server with --connection-status lists them.")),
                ));
            }
            Err(error) => {
                unread = Some(missing().after(&error));
                continue;
            }
        };
        let scope = history.scope(access, Some(&environment), None).await?;
        for ListedConnection { id, connector, owner_id, .. } in listed.iter().cloned() {
            let uses_it = |flow: &&KnownFlow| {
                let mut used =
                    flow.setup.iter().flat_map(|setup| &setup.connections).filter_map(|used| used.id.as_ref());
                used.any(|used| used.eq_ignore_ascii_case(&id))
            };
            let flows = Vec::from_iter(scope.readable().filter(uses_it).map(|flow| flow.flow.name.clone()));
            let owner = owner_id.filter(|_| history.settings.has_own_credential || !flows.is_empty());
            all.extend(
                owner.map(|owner| (owner, OwnedConnection { id, connector, environment: environment.clone(), flows })),
            );
        }
    }
    Ok((all, unread))
}
