//! Choosing a period. Days are those of the person's time zone, which each call names.

use js_sys::Date;
use leptos::prelude::*;

use crate::ui::{Choice, Select, Show};
use crate::words::{Text, format};

/// The arguments `since` and `until`.
pub type Bounds = (Option<String>, Option<String>);

const PRESETS: [&str; 9] = ["today", "yesterday", "1h", "6h", "24h", "72h", "7d", "30d", "90d"];
/// The value of a period that the chat has set and no choice stands for.
const GIVEN: &str = "given";
const LAST_MONTH: &str = "last-month";
const DATES: &str = "dates";
const DAY_MS: f64 = 86_400_000.0;

#[component]
pub fn PeriodPicker(
    #[prop(into)] bounds: Signal<Bounds>,
    /// The period that no `since` stands for. With one, every period ends at the present.
    #[prop(optional)]
    default: Option<&'static str>,
    /// Without a `default`, the name of having no period.
    #[prop(default = Text::AnyTime)]
    unset: Text,
    #[prop(into)] on_change: Callback<(Bounds,)>,
) -> impl IntoView {
    let (has_end, wants_dates) = (default.is_none(), RwSignal::new(false));
    let presets = move || PRESETS.into_iter().filter(move |since| has_end || preset(since).1.is_none());
    let value = Memo::new(move |_| match bounds.get() {
        _ if wants_dates.get() => DATES,
        (None, None) => default.unwrap_or_default(),
        bounds if bounds == last_month() => LAST_MONTH,
        (since, until) if since.iter().chain(&until).all(|time| date(time, 0.0).is_some()) => DATES,
        bounds => presets().find(|since| preset(since) == bounds).unwrap_or(GIVEN),
    });
    let choices = move || {
        let choice = |value, (since, until): Bounds| Choice::new(value, format::period(since, until));
        let bounds = bounds.get();
        let given = (value.get() == GIVEN).then(|| choice(GIVEN, bounds));
        let any = default.is_none().then(|| Choice::new("", unset));
        let presets = presets().map(|since| choice(since, preset(since)));
        given
            .into_iter()
            .chain(any)
            .chain(presets)
            .chain(has_end.then(|| Choice::new(LAST_MONTH, Text::LastMonth)))
            .chain([Choice::new(DATES, Text::Dates)])
            .collect()
    };
    let choose = move |value: String| {
        wants_dates.set(value == DATES);
        if value != DATES {
            on_change.run((if value == LAST_MONTH { last_month() } else { preset(&value) },));
        }
    };
    // The last day counts, so `until` is the day after it.
    let field = move |label: Text, days: f64, end: fn(&mut Bounds) -> &mut Option<String>| {
        let set = move |day: String| {
            let (since, until) = bounds.get_untracked();
            let mut dates = (since.and_then(|time| date(&time, 0.0)), until.and_then(|time| date(&time, 0.0)));
            *end(&mut dates) = date(&day, days);
            wants_dates.set(true);
            on_change.run((dates,));
        };
        let shown = move || end(&mut bounds.get()).as_ref().and_then(|time| date(time, -days)).unwrap_or_default();
        view! {
            <label>
                <span>{label}</span>
                <input type="date" prop:value=shown on:change:target=move |event| set(event.target().value()) />
            </label>
        }
    };
    view! {
        <Select
            id="period"
            label=Text::Period
            choices=Signal::derive(choices)
            value=Signal::derive(move || value.get().to_owned())
            on_change=choose
        />
        <Show when=move || {
            value.get() == DATES
        }>
            {field(Text::FirstDay, 0.0, |bounds| &mut bounds.0)}
            {has_end.then(|| field(Text::LastDay, 1.0, |bounds| &mut bounds.1))}
        </Show>
    }
}

fn preset(since: &str) -> Bounds {
    ((!since.is_empty()).then(|| since.into()), (since == "yesterday").then(|| "today".into()))
}

fn last_month() -> Bounds {
    let today = Date::new_0();
    let first = |months: u32| Some(format!("{}-{:02}-01", months / 12, months % 12 + 1));
    let months = today.get_full_year() * 12 + today.get_month();
    (first(months - 1), first(months))
}

/// The day so many `days` after a plain date such as `2026-03-01`. Any other time has none.
fn date(given: &str, days: f64) -> Option<String> {
    let ms = Some(Date::parse(given)).filter(|ms| given.len() == 10 && given.contains('-') && ms.is_finite())?;
    Some(String::from(Date::new(&(ms + days * DAY_MS).into()).to_iso_string()).get(..10)?.into())
}
