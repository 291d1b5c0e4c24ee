//! What is left of a cost centre's budget, beside an order that would be taken from it.

use flowdesk_shared::orders::BudgetPeriod;
use leptos::prelude::*;

use crate::ui::{Notice, Tone, note};
use crate::words::{Text, format};

#[component]
pub fn Budget(left_cents: i64, period: Option<BudgetPeriod>, total_cents: i64, currency: String) -> impl IntoView {
    let name = match period {
        Some(BudgetPeriod::Month) => Text::BudgetOfMonth,
        Some(BudgetPeriod::Quarter) => Text::BudgetOfQuarter,
        Some(BudgetPeriod::Year) => Text::BudgetOfYear,
        None => Text::Budget,
    };
    let state = if left_cents < 0 { Text::BudgetOverspent } else { Text::BudgetLeft };
    let state = state.with(&[name.get(), &format::money(left_cents.abs(), &currency)]);
    match total_cents > left_cents {
        true => view! {
            <Notice tone=Tone::Warning text=Text::AboveBudget>
                {note(state)}
            </Notice>
        }
        .into_any(),
        false => note(state).into_any(),
    }
}
