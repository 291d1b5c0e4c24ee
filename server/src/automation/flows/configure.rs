//! What Flowdesk keeps about a flow or an environment, as anybody who may read it can set it.

use flowdesk_shared::decisions::ActivityKind;
use flowdesk_shared::flows::{ConfigureFlowArgs, Configured, GetFlowArgs};
use flowdesk_shared::runs::means_all_environments;

use super::page::read_page;
use crate::automation::Context;
use crate::automation::history::Need;
use crate::automation::history::queries::{FlowNumber, KnownFlow, Setting};
use crate::automation::inspect::run_data::Fields;
use crate::automation::records::activity::NewActivity;
use crate::automation::sources::{Access, PATIENCE};
use crate::model::expectation::Expectation;
use crate::model::flow_key::FlowKey;
use crate::model::team;
use crate::platform::identity::Caller;
use crate::platform::store::Write;
use crate::support::error::{Result, refuse};
use crate::support::size::MAX_ITEMS;
use crate::support::text::quoted;

pub async fn configure(context: &Context, caller: &Caller, args: &ConfigureFlowArgs) -> Result<Configured> {
    let [subject_field, key_field, expected] =
        [&args.subject_field, &args.key_field, &args.expect_every].map(|given| given.as_deref().map(str::trim));
    let (access, team) = (&Access::new(caller), args.team.as_deref().map(team::read).transpose()?);
    let is_for_runs = subject_field.or(key_field).or(expected).is_some();
    let (flow, team) = match (&args.flow, team, &args.environment) {
        (_, None, _) if !is_for_runs => refuse!(
            "Nothing to change. Give team, or subjectField or keyField: one of get_flow's fields, or \"\" for the automatic \
             choice. Or give expectEvery, such as 4h."
        ),
        (Some(flow), team, _) => (flow, team),
        (None, Some(team), Some(environment)) if !is_for_runs && !means_all_environments(Some(environment)) => {
            return set_environment_team(context, access, environment, team).await;
        }
        (None, ..) => refuse!("Give flow. Only team can be set for a whole environment, which has to be named."),
    };
    let expected = expected.map(read_expectation).transpose()?;
    let scope = context.history.scope_to_change(access, args.environment.as_deref(), flow).await?;
    let KnownFlow { environment, flow, .. } = &scope.flows()[0];
    let history = context.history.of_flow(access, Some(environment), &flow.id, None).await?;
    let chosen = async |given: Option<&str>| match given {
        None => Ok(None),
        Some("") => Ok(Some(None)),
        Some(given) => field_named(&history.recent_fields(access).await?, given).map(|name| Some(Some(name))),
    };
    let settings = [
        team.map(Setting::Team),
        chosen(subject_field).await?.map(Setting::SubjectField),
        chosen(key_field).await?.map(Setting::KeyField),
        expected.map(Setting::ExpectEvery),
    ];
    let mut write = context.store.write().await?;
    let key = context.history.key_of(&history.flow);
    store(&mut write, history.flow.number, key, &Vec::from_iter(settings.into_iter().flatten()), &caller.name).await?;
    write.commit().await?;
    if key_field.is_some() {
        history.renew_keys(access).await?;
    }
    context.history.note_change();
    let same = GetFlowArgs { flow: flow.id.clone(), environment: Some(environment.clone()), ..GetFlowArgs::default() };
    let page = read_page(context, access, &same)
        .await
        .map_err(|error| error.and("The change has been stored all the same."))?;
    Ok(Configured { flow: Some(page.flow), team: None, incomplete: page.incomplete })
}

/// With its line of activity.
pub(super) async fn store(
    write: &mut Write,
    flow: FlowNumber,
    key: FlowKey,
    settings: &[Setting],
    by: &str,
) -> Result<()> {
    for setting in settings {
        write.set(flow, setting).await?;
    }
    write
        .add_activity(&[NewActivity {
            note: Some(describe(settings)),
            ..NewActivity::new(key, ActivityKind::Configured, by)
        }])
        .await
}

pub(super) fn describe(settings: &[Setting]) -> String {
    let each = settings.iter().map(Setting::name_and_value).map(|(name, value)| format!("{name}: {}", quoted(&value)));
    Vec::from_iter(each).join(", ")
}

/// A team's channel hears of its flows, so nobody may hand it one whose runs they cannot read themselves.
async fn set_environment_team(
    context: &Context,
    access: &Access,
    environment: &str,
    team: Option<String>,
) -> Result<Configured> {
    let history = &context.history;
    let mut scope = history.scope(access, Some(environment), None).await?;
    history.on_demand.runs(access, &mut scope, &Need::NEWEST, "newest", PATIENCE / 2).await?;
    let mut moved = history.store.flow_settings().await?;
    moved.retain(|it| it.flow.team.is_none() && it.flow.environment.eq_ignore_ascii_case(&scope.environment));
    if !history.settings.has_own_credential && moved.iter().any(|it| scope.flow(it.number).is_none()) {
        refuse!(
            AccessDenied,
            "The environment has flows whose runs you cannot read, and their alerts would go to that team too. Set the \
             team of each flow, or ask the operator for `flowdesk flows import`."
        );
    }
    let note = format!("environment's {}", describe(&[Setting::Team(team.clone())]));
    let entry = |flow| NewActivity {
        note: Some(note.clone()),
        ..NewActivity::new(history.key_of(flow), ActivityKind::Configured, &access.caller.name)
    };
    let mut write = context.store.write().await?;
    write.set_environment_team(context.source.name(), &scope.environment, team.as_deref()).await?;
    write.add_activity(&Vec::from_iter(moved.iter().filter_map(|it| scope.listed(it.number)).map(entry))).await?;
    write.commit().await?;
    history.note_change();
    Ok(Configured { team, ..Configured::default() })
}

/// An empty text removes it.
pub(super) fn read_expectation(given: &str) -> Result<Option<String>> {
    if !given.is_empty() && Expectation::read(given).is_none() {
        refuse!(
            "expectEvery must be a length of time of up to a year, such as 30m, 4h or 3d. Working days and hours may follow, \
             with their time zone: 4h Mon-Fri 08:00-17:00 Europe/Berlin. It cannot be {}.",
            quoted(given)
        );
    }
    Ok((!given.is_empty()).then(|| given.into()))
}

/// Each once, the newest run's most telling first.
pub(super) fn field_names(runs: &[Fields]) -> Vec<String> {
    let mut names = Vec::new();
    for field in runs.iter().flat_map(|fields| fields.iter()) {
        if !names.contains(&field.name) {
            names.push(field.name.clone());
        }
    }
    names
}

pub(super) fn field_named(runs: &[Fields], given: &str) -> Result<String> {
    if let Some(field) = runs.iter().find_map(|fields| fields.named(given)) {
        return Ok(field.name.clone());
    }
    let mut names = field_names(runs);
    if names.is_empty() {
        refuse!(
            FieldNotFound(given),
            "No trigger fields of this flow are stored, so {} cannot be chosen. Its trigger may carry no data, it may \
             not have run or been read yet, or --run-data may leave them out.",
            quoted(given)
        );
    }
    names.sort_by_key(|name| !name.to_lowercase().contains(&given.to_lowercase()));
    let candidates: Vec<_> = names.iter().take(MAX_ITEMS).map(|name| quoted(name)).collect();
    refuse!(
        FieldNotFound(given),
        "The flow's latest runs have no field {}. Among their fields are {}.",
        quoted(given),
        candidates.join(", ")
    )
}
