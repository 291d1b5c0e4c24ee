//! The form's frame: its steps, and the way from one to the next.

use flowdesk_shared::orders::{OrderAnswer, OrderForm, OrderFormArgs, OrderOfficeSupplies, total_cents};
use leptos::html;
use leptos::prelude::*;

use super::articles::{ArticleSearch, Articles};
use super::basket::{Basket, Step};
use super::cost_center::CostCenterStep;
use super::draft::{Draft, FormPlace};
use crate::chat::use_chat;
use crate::nav::{Screen, use_nav};
use crate::orders::lines::Lines;
use crate::requests::{Reading, Writing, use_reading, use_writing};
use crate::ui::{Body, Button, Card, Notice, Tone, WriteFailure, scroll, when_some};
use crate::words::{Text, dotted, format};

const STEPS: [(Step, Text); 3] =
    [(Step::Quantities, Text::Articles), (Step::CostCenter, Text::CostCenter), (Step::Review, Text::Review)];

#[component]
pub fn OrderFormScreen(place: FormPlace) -> impl IntoView {
    let (chat, nav, draft) = (use_chat(), use_nav(), Draft::open(place));
    let query = move || OrderFormArgs { cursor: place.pages.read().cursor(), ..place.args.get() };
    let reading = use_reading(place.data, query, move |args| chat.call::<OrderOfficeSupplies>(&draft.form_args(args)));
    let show_order = move |placed| {
        draft.forget();
        nav.replace(Screen::placed_order(placed));
    };
    let on_form = move |form: &Option<OrderForm>, _: Option<&_>, _| match form {
        Some(OrderForm { order: Some(order), .. }) => show_order(OrderAnswer { order: order.clone(), duplicate: true }),
        Some(form) => draft.learn(form),
        None => {}
    };
    Effect::watch(move || place.data.get(), on_form, true);
    // After an error, reading finds the new prices, or the order if only its answer was lost.
    let placing = use_writing(
        move |basket: &Basket| draft.place_order(chat, basket),
        move |placed| placed.map_or_else(|| reading.read_again(), show_order),
    );

    let is_sample = move || place.data.read().as_ref().is_some_and(|form| form.sample);
    let both = Signal::derive(move || place.data.get().zip(draft.basket.get()));
    let steps = move |both: Memo<(OrderForm, Basket)>| {
        let (form, basket) = (Memo::new(move |_| both.read().0.clone()), Memo::new(move |_| both.read().1.clone()));
        view! { <Steps draft form basket reading placing /> }
    };
    view! {
        <Card
            title=Text::OrderSupplies
            subtitle=Signal::derive(move || if is_sample() { Text::SampleCatalog.into() } else { String::new() })
            reading
            class:form=true
        >
            <Show when=move || draft.basket.read().is_none() || !reading.has_data.get()>
                <Body label=Text::OrderSupplies reading />
            </Show>
            {when_some(both, steps)}
        </Card>
    }
}

#[component]
fn Steps(
    draft: Draft,
    form: Memo<OrderForm>,
    basket: Memo<Basket>,
    reading: Reading,
    placing: Writing<Basket>,
) -> impl IntoView {
    let (step, stepper) = (Memo::new(move |_| basket.read().step), NodeRef::<html::Ol>::new());
    let marker = move |(own, text): (Step, Text)| view! { <li aria-current=move || (step.get() == own).then_some("step")>{text}</li> };
    let go_to = move |step| {
        placing.failure.set(None);
        draft.edit(|basket| basket.step = step);
        scroll::to_top();
        stepper.get().inspect(|stepper| scroll::focus_in_place(stepper));
    };
    let unknown = Memo::new(move |_| form.read().unknown_skus.join(", "));
    let unknown = move || {
        let skus = Some(unknown.get()).filter(|skus| !skus.is_empty())?;
        Some(view! { <Notice tone=Tone::Warning text=Text::NoLongerSold.with(&[&skus]) /> })
    };
    let content = move || match step.get() {
        Step::Quantities => view! { <Articles draft form basket /> }.into_any(),
        Step::CostCenter => view! { <CostCenterStep draft form basket /> }.into_any(),
        Step::Review => view! { <Review form basket /> }.into_any(),
    };
    view! {
        <ol class="stepper" tabindex="-1" node_ref=stepper>
            {STEPS.map(marker)}
        </ol>
        <Show when=move || step.get() == Step::Quantities>
            <ArticleSearch draft />
        </Show>
        <Body label=Text::OrderSupplies reading>
            {unknown}
            {content}
        </Body>
        <Footer form basket placing go_to=move |step: Step| go_to(step) />
    }
}

#[component]
fn Review(form: Memo<OrderForm>, basket: Memo<Basket>) -> impl IntoView {
    move || {
        let Basket { lines, cost_center, .. } = basket.get();
        let center = cost_center.map(|center| dotted(&[&center.id, &center.name])).unwrap_or_default();
        view! {
            <p class="name">{format!("{}: {center}", Text::CostCenter.get())}</p>
            <Lines total_cents=total_cents(&lines) lines currency=form.read().currency.clone() />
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
    let problem = Memo::new(move |_| basket.read().problem());
    let summary = move || {
        let lines = &basket.read().lines;
        dotted(&[&Text::LineCount.count(lines.len() as u32), &format::money(total_cents(lines), &form.read().currency)])
    };
    let is_blocked = Signal::derive(move || !basket.read().can_go_on() || placing.is_busy.get());
    let back = move || go_to.run((if step.get() == Step::Review { Step::CostCenter } else { Step::Quantities },));
    let next = move || go_to.run((if step.get() == Step::Quantities { Step::CostCenter } else { Step::Review },));
    view! {
        <footer class="spread">
            <WriteFailure failure=placing.failure />
            <Show when=move || chat.can_read() && !chat.can_write()>
                <Notice tone=Tone::Warning text=Text::NoOrdering />
            </Show>
            {move || problem.get().map(|text| view! { <Notice tone=Tone::Bad text /> })}
            <p class="name" role="status">
                {summary}
            </p>
            <div class="actions">
                <Show when=move || step.get() != Step::Quantities>
                    <Button id="back" inert=placing.is_busy on_press=back>
                        {Text::Back}
                    </Button>
                </Show>
                <Show when=move || step.get() != Step::Review>
                    <Button id="next" class="primary" inert=is_blocked on_press=next>
                        {Text::Next}
                    </Button>
                </Show>
                <Show when=move || step.get() == Step::Review && chat.can_write()>
                    <Button id="place" class="primary" inert=is_blocked on_press=move || placing.send(basket.get())>
                        {Text::PlaceOrder}
                    </Button>
                </Show>
            </div>
        </footer>
    }
}
