//! How the period went for each team, beside the period before.

use flowdesk_shared::report::{PeriodFigures, Report, TeamReport};
use leptos::prelude::*;

use crate::ui::{Section, note};
use crate::words::{Text, format};

pub fn team_report(Report { before_since, teams }: Report) -> AnyView {
    let is_alone = teams.len() == 1;
    let partial = teams.iter().any(|team| team.period.partial || team.before.partial);
    let tables = teams.into_iter().map(|team| table(team, is_alone)).collect_view();
    view! {
        <Section heading=Text::Report>
            <div class="report">{tables}</div>
            {note(Text::PeriodBefore.with(&[&format::time(before_since)]))}
            {partial.then(|| note(Text::PartlyKnown.into()))}
        </Section>
    }
    .into_any()
}

fn table(TeamReport { team, period, before }: TeamReport, is_alone: bool) -> AnyView {
    let name = team.unwrap_or_else(|| if is_alone { Text::AllFlows } else { Text::NoTeam }.into());
    let labels = [Text::Runs, Text::SuccessRate, Text::Incidents, Text::Recovery];
    let row = |((label, own), earlier): ((Text, String), String)| {
        view! {
            <tr>
                <th scope="row">{label}</th>
                <td>{own}</td>
                <td>{earlier}</td>
            </tr>
        }
    };
    let heading =
        |text: Text, figures: &PeriodFigures| format!("{}{}", text.get(), if figures.partial { "*" } else { "" });
    view! {
        <table>
            <tr>
                <th scope="col" class="name">
                    {name}
                </th>
                <th scope="col">{heading(Text::ThisPeriod, &period)}</th>
                <th scope="col">{heading(Text::Earlier, &before)}</th>
            </tr>
            {labels.into_iter().zip(cells(&period)).zip(cells(&before)).map(row).collect_view()}
        </table>
    }
    .into_any()
}

fn cells(figures: &PeriodFigures) -> [String; 4] {
    let incidents = match figures.ongoing {
        0 => format::number(figures.incidents),
        ongoing => Text::NotOver.with(&[&format::number(figures.incidents), &format::number(ongoing)]),
    };
    [
        format::number(figures.runs),
        figures.success_rate.map_or("–".into(), format::percent),
        incidents,
        figures.recovery_ms.map_or("–".into(), format::milliseconds),
    ]
}
