//! Approving, rejecting, cancelling and repeating an order.

use flowdesk_shared::Order;
use flowdesk_shared::orders::{
    CancelOrder, CancelOrderArgs, DecideOrder, DecideOrderArgs, Decision, OrderAnswer, OrderStatus,
};
use leptos::ev;
use leptos::prelude::*;

use crate::chat::{Chat, Failure, quoted, use_chat};
use crate::nav::{Screen, use_nav};
use crate::orders::whole::whole_order;
use crate::requests::{use_repeatable_writing, use_writing};
use crate::ui::{Button, Confirmation, Show, WriteFailure, use_questions};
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

    fn aim(self) -> OrderStatus {
        match self {
            Self::Approve => OrderStatus::Approved,
            Self::Reject => OrderStatus::Rejected,
            Self::Cancel => OrderStatus::Cancelled,
        }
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
    let read_order = move |_: &()| whole_order(chat, order.get_untracked().number);
    let rereading = use_writing(read_order, move |order| on_answer.run((order,)));
    let changing = use_repeatable_writing(
        move |&change: &Change| send(chat, order.get_untracked().number, change, comment.get_untracked()),
        // After an error, reading shows who was quicker.
        move |changed| if changed.is_some() { on_answer.run((changed,)) } else { rereading.send(()) },
    );
    let repeating = use_repeatable_writing(read_order, move |order| {
        order.into_iter().for_each(|order| nav.open(Screen::order_again(order)));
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
                {(change != Change::Cancel).then(|| view! { <CommentField comment attr:id="comment" /> })}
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
    // A change without a clear answer has worked if the order has the status that it aimed at.
    let still_holds = move |failure: &Failure| {
        !failure.is_unclear() || commented.get_value().is_some_and(|change| change.aim() != order.read().status)
    };
    let failure = Memo::new(move |_| changing.failure.get().filter(still_holds));
    let ask_again = move |event: ev::KeyboardEvent| {
        if let Some(change) = commented.get_value().filter(|_| event.key() == "Enter") {
            event.prevent_default();
            questions.ask(change.button_id(&order.read()));
        }
    };
    let is_comment_unsent =
        Memo::new(move |_| failure.read().is_some() && asked.read().is_none() && !comment.read_untracked().is_empty());
    view! {
        <WriteFailure failure=Signal::derive(move || failure.get().or(repeating.failure.get())) />
        <Show when=move || is_comment_unsent.get()>
            <CommentField comment on:keydown=ask_again />
        </Show>
        {controls}
    }
}

#[component]
fn CommentField(comment: RwSignal<String>) -> impl IntoView {
    let label = Text::Comment.get();
    view! { <input class="comment" type="text" maxlength="500" placeholder=label aria-label=label bind:value=comment /> }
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
