//! All flows' settings as a table, out and in. It is the operator's, so it has every flow that anybody has listed.

use std::collections::{BTreeMap, HashMap};
use std::io::Write;
use std::path::Path;

use anyhow::{Context as _, ensure};
use clap::ValueEnum;
use flowdesk_shared::flows::Environment;
use flowdesk_shared::runs::ALL_ENVIRONMENTS;

use super::configure::{describe, field_named, read_expectation, store};
use crate::automation::Context;
use crate::automation::history::days_ago;
use crate::automation::history::queries::{FlowSettings, Setting};
use crate::automation::inspect::run_data::{Fields, RunDataMode};
use crate::automation::records::activity::BY_OPERATOR;
use crate::automation::sources::Access;
use crate::model::flow_key::FlowKey;
use crate::model::team;
use crate::platform::identity::Caller;
use crate::platform::table::{self, Cell, Column, HeaderSearch, Row};
use crate::support::error::{Error, Result};
use crate::support::spreadsheet::{Separator, as_text, as_typed};
use crate::support::text::{counted, quoted, same_ignoring_case};

const fn optional(name: &'static str, headings: &'static str) -> Column {
    Column { name, headings: [headings, ""], is_required: false }
}

/// The settings are in the order of [`FlowSettings::all`]. `name` is only for the reader.
const COLUMNS: &[Column] = &[
    optional("environment", "environment environmentid umgebung"),
    Column { name: "flow", headings: ["flow flowid", "flowname"], is_required: true },
    optional("team", "team"),
    optional("subjectField", "subjectfield betrefffeld"),
    optional("keyField", "keyfield schlüsselfeld"),
    optional("expectEvery", "expectevery"),
    optional("runData", "rundata"),
    optional("keepDays", "keepdays aufbewahrungstage"),
    optional("name", "name"),
];
const FIRST_SETTING: usize = 2;
const MAX_CHARS: usize = 1_000;

/// What is stored of all sources.
pub struct Stored<'a> {
    flows: Vec<(&'a Context, FlowSettings)>,
    /// By the id in lower case, with its team.
    environments: BTreeMap<String, (&'a Context, Environment, Option<String>)>,
    /// Why the flows could not be listed afresh.
    pub unlisted: Vec<Error>,
}

/// What one row changes.
pub struct Change<'a> {
    context: &'a Context,
    environment: &'a str,
    /// Without one, the row is the environment's.
    flow: Option<&'a FlowSettings>,
    line: u64,
    settings: Vec<Setting>,
}

impl<'a> Stored<'a> {
    /// Lists the flows first, so that one can be set up before any of its runs is read.
    pub async fn read(sources: &'a [Context]) -> Result<Self> {
        let mut stored = Self { flows: Vec::new(), environments: BTreeMap::new(), unlisted: Vec::new() };
        for context in sources {
            let (access, history) = (&Access::new(&Caller::local()), &context.history);
            let listed = history.fresh_scope(access, Some(ALL_ENVIRONMENTS), None).await;
            let mut ids =
                listed.map(|scope| scope.environments).map_err(|error| stored.unlisted.push(error)).unwrap_or_default();
            let (flows, teams) = (history.store.flow_settings().await?, history.store.environment_teams().await?);
            ids.extend(flows.iter().map(|it| it.flow.environment.clone()).chain(teams.keys().cloned()));
            for id in ids {
                let key = id.to_lowercase();
                if !stored.environments.contains_key(&key) {
                    let name = history.environment_name(access, &id).await.unwrap_or_default();
                    let environment = Environment { id, name, is_default: false, source: history.source() };
                    stored.environments.insert(key.clone(), (context, environment, teams.get(&key).cloned()));
                }
            }
            stored.flows.extend(flows.into_iter().map(|flow| (context, flow)));
        }
        stored.flows.sort_by_cached_key(|(_, it)| (it.flow.name.to_lowercase(), it.number));
        Ok(stored)
    }

    /// An environment's row, if it has a team, comes before its flows'. Gives the number of flows.
    pub fn export(&self, separator: Separator, out: impl Write) -> anyhow::Result<usize> {
        let mut csv = separator.writer(out)?;
        csv.write_record(COLUMNS.iter().map(|column| column.name))?;
        for (_, Environment { id, name, .. }, team) in self.environments.values() {
            if let Some(team) = team {
                csv.write_record([id, "", team, "", "", "", "", "", name].map(as_text))?;
            }
            for (_, FlowSettings { flow, all, .. }) in
                self.flows.iter().filter(|(_, it)| it.flow.environment.eq_ignore_ascii_case(id))
            {
                let settings = all.iter().map(|setting| setting.name_and_value().1);
                let row = [id.clone(), flow.id.clone()].into_iter().chain(settings).chain([flow.name.clone()]);
                csv.write_record(row.map(|cell| as_text(&cell)))?;
            }
        }
        csv.flush()?;
        Ok(self.flows.len())
    }

    /// What a file would change, and its columns that mean nothing. `columns` is what `--column` says.
    pub async fn changes(&'a self, path: &Path, columns: &str) -> anyhow::Result<(Vec<Change<'a>>, Vec<String>)> {
        let normal = |heading: &str| heading.to_lowercase().replace(|sign: char| !sign.is_alphanumeric(), "");
        let mut search = HeaderSearch::new(COLUMNS, normal, columns)?;
        let rows = table::read(path, &mut search)?;
        let has_column = Vec::from_iter(search.header.headings.iter().map(|heading| !heading.is_empty()));
        let settings = &has_column[FIRST_SETTING..COLUMNS.len() - 1];
        ensure!(
            settings.contains(&true),
            "line {}: the header has no column for a setting, such as team.",
            search.header.line
        );

        let mut lines = HashMap::new();
        let mut changes = table::each_row(rows, |row| {
            let change = self.change(&row, settings)?;
            match *lines.entry((change.environment, change.flow.map(|it| it.number))).or_insert(row.line) {
                first if first == row.line => Ok(change),
                first => Err(format!("line {first} is about the same flow or environment")),
            }
        })?;
        changes.retain(|change| !change.settings.is_empty());
        for change in &mut changes {
            let line = change.line;
            change.spell_fields().await.with_context(|| format!("line {line}"))?;
        }
        Ok((changes, search.header.ignored))
    }

    fn change(&'a self, Row { line, cells }: &Row, has_setting: &[bool]) -> Result<Change<'a>, String> {
        let text = |at: usize| match &cells[at] {
            Cell::Empty => Ok(String::new()),
            cell => table::text(cell, COLUMNS[at].name, MAX_CHARS).map(|text| as_typed(&text)),
        };
        let (context, environment, flow) = self.find(&text(0)?, &text(1)?)?;
        let mut settings = Vec::new();
        for at in (0..has_setting.len()).filter(|&at| has_setting[at]) {
            let given = text(FIRST_SETTING + at)?;
            let new = read_setting(at, &given).map_err(|error| error.trim_end_matches('.').to_owned())?;
            let is_same = match (flow, &new) {
                (Some(flow), _) => flow.all[at] == new,
                (None, Setting::Team(team)) => *team == self.environments[&environment.to_lowercase()].2,
                (None, _) if given.is_empty() => true,
                (None, _) => {
                    return Err("the flow is missing. A row without one sets only an environment's team".into());
                }
            };
            settings.extend((!is_same).then_some(new));
        }
        Ok(Change { context, environment, flow, line: *line, settings })
    }

    /// Each by its id or its whole name.
    fn find(
        &'a self,
        environment: &str,
        flow: &str,
    ) -> Result<(&'a Context, &'a str, Option<&'a FlowSettings>), String> {
        let places = Vec::from_iter(self.environments.values().filter(|(_, it, _)| {
            environment.is_empty()
                || same_ignoring_case(&it.id, environment)
                || same_ignoring_case(&it.name, environment)
        }));
        let is_there =
            |it: &FlowSettings| places.iter().any(|place| place.1.id.eq_ignore_ascii_case(&it.flow.environment));
        let is_named =
            |it: &FlowSettings| it.flow.id.eq_ignore_ascii_case(flow) || same_ignoring_case(&it.flow.name, flow);
        let flows = Vec::from_iter(self.flows.iter().filter(|(_, it)| is_named(it) && is_there(it)));
        match (&places[..], &flows[..]) {
            _ if flow.is_empty() && environment.is_empty() => Err("the flow is missing".into()),
            ([], _) if !environment.is_empty() => Err(format!("there is no environment {}", quoted(environment))),
            ([(context, only, _)], _) if flow.is_empty() => Ok((context, &only.id, None)),
            _ if flow.is_empty() => {
                Err(format!("several environments are called {}. Give the id of one", quoted(environment)))
            }
            (_, [(context, only)]) => Ok((context, &only.flow.environment, Some(only))),
            (_, []) => Err(format!("there is no flow {}. `flowdesk flows export` lists the ids", quoted(flow))),
            _ => Err(format!("several flows are called {}. Give the environment, or the id of one", quoted(flow))),
        }
    }
}

fn read_setting(at: usize, given: &str) -> Result<Setting, String> {
    let value = Some(given).filter(|given| !given.is_empty());
    let mode = |name| {
        RunDataMode::from_str(name, true).map_err(|_| format!("runData is all, failed or off, not {}", quoted(name)))
    };
    let days =
        |days: &str| days.parse().map_err(|_| format!("keepDays is a whole number from 1 on, not {}", quoted(days)));
    Ok(match COLUMNS[FIRST_SETTING + at].name {
        "team" => Setting::Team(team::read(given).map_err(|error| error.message)?),
        "subjectField" => Setting::SubjectField(value.map(Into::into)),
        "keyField" => Setting::KeyField(value.map(Into::into)),
        "expectEvery" => Setting::ExpectEvery(read_expectation(given).map_err(|error| error.message)?),
        "runData" => Setting::RunData(value.map(mode).transpose()?),
        _ => Setting::KeepDays(value.map(days).transpose()?),
    })
}

impl Change<'_> {
    /// As the flow's stored runs do. Where there are none yet, a field is taken as it is.
    async fn spell_fields(&mut self) -> Result<()> {
        for setting in &mut self.settings {
            if let (Setting::SubjectField(Some(name)) | Setting::KeyField(Some(name)), Some(flow)) =
                (setting, self.flow)
            {
                let runs: Vec<Fields> = self.context.history.store.sample_fields(flow.number).await?;
                if !runs.is_empty() {
                    *name = field_named(&runs, name)?;
                }
            }
        }
        Ok(())
    }

    /// With what it deletes.
    pub async fn describe(&self) -> Result<String> {
        let Some(FlowSettings { number, flow, .. }) = self.flow else {
            return Ok(format!("Environment {}: {}", self.environment, describe(&self.settings)));
        };
        let (history, mut line) =
            (&self.context.history, format!("{}: {}", quoted(&flow.name), describe(&self.settings)));
        for setting in &self.settings {
            let (lost, what) = match setting {
                Setting::KeepDays(days) => (
                    history.store.runs_before(*number, days_ago(days.unwrap_or(history.settings.keep_days))).await?,
                    "",
                ),
                Setting::RunData(mode) => {
                    (history.store.unkept_fields(*number, *mode).await?.len() as i64, "the fields of ")
                }
                _ => continue,
            };
            if lost > 0 {
                line += &format!("; deletes {what}{}", counted(lost, "run"));
            }
        }
        Ok(line)
    }
}

/// All or nothing. What is no longer kept is deleted at once.
pub async fn apply(sources: &[Context], changes: &[Change<'_>]) -> Result<()> {
    let mut write = sources[0].store.write().await?;
    for Change { context, environment, flow, settings, .. } in changes {
        match (flow, &settings[..]) {
            (Some(FlowSettings { number, flow, .. }), _) => {
                store(
                    &mut write,
                    *number,
                    FlowKey::new(context.source.name(), environment, &flow.id),
                    settings,
                    BY_OPERATOR,
                )
                .await?
            }
            (None, [Setting::Team(team)]) => {
                write.set_environment_team(context.source.name(), environment, team.as_deref()).await?
            }
            (None, _) => {}
        }
    }
    write.commit().await?;
    for context in sources {
        context.history.pruner.apply_own_settings().await?;
    }
    Ok(())
}
