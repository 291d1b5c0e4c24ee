//! The three steps, and the way from one to the next.

use flowdesk_shared::orders::{OrderForm, total_cents};
use leptos::html;
use leptos::prelude::*;

use super::articles::{ArticleSearch, Articles};
use super::basket::{Basket, Step};
use super::cost_center::CostCenterStep;
use super::draft::Draft;
use super::notices::{CenterBudget, Changes, Obstacles};
use crate::chat::{Failure, use_chat};
use crate::nav::Pages;
use crate::orders::lines::{Delivery, Lines};
use crate::requests::{Reading, Writing};
use crate::ui::{Body, Button, Notice, Show, Tone, WriteFailure, scroll};
use crate::words::{Text, dotted, format};

const STEPS: [(Step, Text); 3] =
    [(Step::Quantities, Text::Articles), (Step::CostCenter, Text::CostCenter), (Step::Review, Text::Review)];

#[component]
pub fn Steps(
    draft: Draft,
    form: Memo<OrderForm>,
    basket: Memo<Basket>,
    reading: Reading,
    placing: Writing<Basket>,
) -> impl IntoView {
    let (step, stepper) = (Memo::new(move |_| basket.read().step), NodeRef::<html::Ol>::new());
    let marker = move |(own, text): (Step, Text)| view! { <li aria-current=move || (step.get() == own).then_some("step")>{text}</li> };
    let go_to = move |to: Step| {
        let is_forward = to > step.get_untracked();
        placing.failure.set(None);
        draft.edit(|basket| basket.step = to);
        if is_forward {
            // The way back leads to the first page, which begins with the basket's lines.
            draft.place.pages.set(Pages::default());
            reading.read_again();
        }
        scroll::to_top();
        stepper.get().inspect(|stepper| scroll::focus_in_place(stepper));
    };
    let content = move || match step.get() {
        Step::Quantities => view! { <Articles draft form basket /> }.into_any(),
        Step::CostCenter => view! { <CostCenterStep draft form basket /> }.into_any(),
        Step::Review => view! { <Review basket /> }.into_any(),
    };
    view! {
        <ol class="stepper" tabindex="-1" node_ref=stepper>
            {STEPS.map(marker)}
        </ol>
        <Show when=move || step.get() == Step::Quantities>
            <ArticleSearch draft />
        </Show>
        <Body label=Text::OrderSupplies reading>
            <Changes basket />
            {content}
        </Body>
        <Footer form basket placing go_to=move |step: Step| go_to(step) />
    }
}

#[component]
fn Review(basket: Memo<Basket>) -> impl IntoView {
    move || {
        let Basket { lines, cost_center, deliver_to, note, currency, .. } = basket.get();
        let center = cost_center.map(|center| dotted(&[&center.id, &center.name])).unwrap_or_default();
        view! {
            <p class="name">{format!("{}: {center}", Text::CostCenter.get())}</p>
            <CenterBudget basket />
            <Delivery deliver_to note />
            <Lines total_cents=total_cents(&lines) lines currency />
        }
    }
}

#[component]
fn Footer(
    form: Memo<OrderForm>,
    basket: Memo<Basket>,
    placing: Writing<Basket>,
    #[prop(into)] go_to: Callback<(Step,)>,
) -> impl IntoView {
    let (chat, step) = (use_chat(), Memo::new(move |_| basket.read().step));
    let summary = move || {
        let Basket { lines, currency, .. } = &*basket.read();
        dotted(&[&Text::LineCount.count(lines.len() as u32), &format::money(total_cents(lines), currency)])
    };
    let is_blocked = Signal::derive(move || !basket.read().can_go_on() || placing.is_busy.get());
    let back = move || go_to.run((if step.get() == Step::Review { Step::CostCenter } else { Step::Quantities },));
    let next = move || go_to.run((if step.get() == Step::Quantities { Step::CostCenter } else { Step::Review },));
    view! {
        <footer>
            <WriteFailure failure=placing.failure />
            <Show when=move || placing.failure.read().as_ref().is_some_and(Failure::is_unclear)>
                <p class="note">{Text::PlaceAgainIsSafe}</p>
            </Show>
            <Show when=move || chat.can_read() && !chat.can_write()>
                <Notice tone=Tone::Warning text=Text::NoOrdering />
            </Show>
            <Obstacles form basket />
            // Not where Next was, so that one click too many orders nothing.
            <Show when=move || step.get() == Step::Review && chat.can_write()>
                <Button id="place" class="primary" inert=is_blocked on_press=move || placing.send(basket.get())>
                    {Text::PlaceOrder}
                </Button>
            </Show>
            <div class="step-buttons">
                <Show when=move || step.get() != Step::Quantities>
                    <Button id="back" inert=placing.is_busy on_press=back>
                        {Text::Back}
                    </Button>
                </Show>
                <p class="name" role="status">
                    {move || if placing.is_busy.get() { Text::Sending.into() } else { summary() }}
                </p>
                <Show when=move || step.get() != Step::Review>
                    <Button id="next" class="primary" inert=is_blocked on_press=next>
                        {Text::Next}
                    </Button>
                </Show>
            </div>
        </footer>
    }
}
