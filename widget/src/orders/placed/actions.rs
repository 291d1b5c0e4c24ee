//! Approving, rejecting, cancelling and repeating an order.

use flowdesk_shared::Order;
use flowdesk_shared::orders::{
    CancelOrder, CancelOrderArgs, DecideOrder, DecideOrderArgs, Decision, GetOrderStatus, Item, OrderAnswer,
    OrderFormArgs, OrderStatusArgs,
};
use leptos::prelude::*;

use crate::chat::{Chat, Failure, quoted, use_chat};
use crate::nav::{Screen, use_nav};
use crate::requests::use_writing;
use crate::ui::{Button, Confirmation, WriteFailure, use_questions};
use crate::words::Text;

#[derive(Clone, Copy, Debug, PartialEq)]
enum Change {
    Approve,
    Reject,
    Cancel,
}

impl Change {
    const ALL: [Self; 3] = [Self::Approve, Self::Reject, Self::Cancel];

    fn is_open_for(self, order: &Order) -> bool {
        if self == Self::Cancel { order.can_cancel } else { order.can_decide }
    }

    fn button_id(self, order: &Order) -> String {
        format!("{}-{}", format!("{self:?}").to_lowercase(), order.number)
    }

    /// The button's label, and its question.
    fn texts(self) -> (Text, Text) {
        match self {
            Self::Approve => (Text::Approve, Text::AskApprove),
            Self::Reject => (Text::Reject, Text::AskReject),
            Self::Cancel => (Text::CancelOrder, Text::AskCancelOrder),
        }
    }
}

/// `on_answer` gets the order as it is after a change, or after a failed one if that can be read.
/// Its children are further buttons.
#[component]
pub fn OrderActions(
    order: Memo<Order>,
    #[prop(into)] on_answer: Callback<(Option<Order>,)>,
    #[prop(optional)] children: Option<ChildrenFn>,
) -> impl IntoView {
    let (chat, nav, questions) = (use_chat(), use_nav(), use_questions());
    // A comment outlasts a failed call, but does not go out with another decision than it was written for.
    let (comment, commented) = (RwSignal::new(String::new()), StoredValue::new(None));
    let read_order = move |_: &()| chat.call::<GetOrderStatus>(&OrderStatusArgs::of(&order.read_untracked().number));
    let rereading = use_writing(read_order, move |answer| on_answer.run((answer.map(|answer| answer.order),)));
    let changing = use_writing(
        move |&change: &Change| send(chat, order.get_untracked().number, change, comment.get_untracked()),
        // After an error, reading shows who was quicker.
        move |changed| if changed.is_some() { on_answer.run((changed,)) } else { rereading.send(()) },
    );
    let repeating = use_writing(read_order, move |answer| {
        answer.into_iter().for_each(|answer| nav.open(Screen::order_form(same_again(answer.order))));
    });

    let offered = Memo::new(move |_| {
        Change::ALL
            .into_iter()
            .filter(|change| change.is_open_for(&order.read()) && chat.can_write())
            .collect::<Vec<_>>()
    });
    let asked = Memo::new(move |_| {
        offered.get().into_iter().find(|change| questions.is_open(&change.button_id(&order.read())))
    });
    let button = move |change: Change| {
        let ask = move || {
            if commented.write_value().replace(change) != Some(change) {
                comment.set(String::new());
            }
            questions.ask(change.button_id(&order.read()));
        };
        view! {
            <Button id=change.button_id(&order.read_untracked()) inert=changing.is_busy on_press=ask>
                {change.texts().0}
            </Button>
        }
    };
    let controls = move || match asked.get() {
        Some(change) => view! {
            <Confirmation question=String::from(change.texts().1) on_confirm=move || changing.send(change)>
                {(change != Change::Cancel).then(|| view! { <CommentField comment /> })}
            </Confirmation>
        }
        .into_any(),
        None => view! {
            {children.as_ref().map(|children| children())}
            <For each=move || offered.get() key=|change| *change as u8 children=button />
            <Show when=move || chat.can_write()>
                <Button inert=repeating.is_busy on_press=move || repeating.send(())>
                    {Text::OrderAgain}
                </Button>
            </Show>
        }
        .into_any(),
    };
    // A change without a clear answer has worked if it is no longer on offer.
    let still_holds = move |failure: &Failure| {
        !failure.is_unclear() || commented.get_value().is_some_and(|change| offered.read().contains(&change))
    };
    view! {
        <WriteFailure failure=Signal::derive(move || {
            changing.failure.get().filter(still_holds).or(repeating.failure.get())
        }) />
        {controls}
    }
}

#[component]
fn CommentField(comment: RwSignal<String>) -> impl IntoView {
    let label = Text::Comment.get();
    view! { <input id="comment" type="text" maxlength="500" placeholder=label aria-label=label bind:value=comment /> }
}

async fn send(chat: Chat, order_number: String, change: Change, comment: String) -> Result<Order, Failure> {
    let comment = Some(comment).filter(|comment| !comment.is_empty());
    let decide =
        |order_number, decision| chat.call::<DecideOrder>(&DecideOrderArgs { order_number, decision, comment });
    let (what, OrderAnswer { order, .. }) = match change {
        Change::Approve => ("approved", decide(order_number, Decision::Approve).await?),
        Change::Reject => ("rejected", decide(order_number, Decision::Reject).await?),
        Change::Cancel => ("cancelled", chat.call::<CancelOrder>(&CancelOrderArgs { order_number }).await?),
    };
    chat.tell_model(format!("The user {what} order {}.", quoted(&order.number)));
    Ok(order)
}

fn same_again(order: Order) -> OrderFormArgs {
    let items = order.items.into_iter().map(|line| Item { sku: line.sku, qty: line.qty }).collect();
    OrderFormArgs { items: Some(items), cost_center: Some(order.cost_center), ..OrderFormArgs::default() }
}
