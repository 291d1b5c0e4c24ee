//! Changing an order's status, and repeating it.

use flowdesk_shared::Order;
use flowdesk_shared::orders::{
    CancelOrder, CancelOrderArgs, DecideOrder, DecideOrderArgs, Decision, OrderAnswer, OrderStatus, Progress,
    UpdateOrder, UpdateOrderArgs,
};
use leptos::ev;
use leptos::prelude::*;

use crate::chat::{Chat, Failure, quoted, use_chat};
use crate::nav::{OrderComment, Screen, use_nav};
use crate::orders::whole::whole_order;
use crate::requests::{use_repeatable_writing, use_writing};
use crate::ui::{Button, Confirmation, Show, WriteFailure, use_questions};
use crate::words::Text;

#[derive(Clone, Copy, Debug, PartialEq)]
enum Change {
    Approve,
    Reject,
    Ordered,
    Delivered,
    Cancel,
}

impl Change {
    const ALL: [Self; 5] = [Self::Approve, Self::Reject, Self::Ordered, Self::Delivered, Self::Cancel];

    /// A closed row of the list offers only the next step.
    fn is_offered(self, order: &Order, is_open: bool) -> bool {
        match self {
            Self::Approve | Self::Reject => order.can_decide,
            Self::Ordered => order.can_update && order.status == OrderStatus::Approved,
            Self::Delivered => order.can_update && (is_open || order.status == OrderStatus::Ordered),
            Self::Cancel => order.can_cancel,
        }
    }

    fn aim(self) -> OrderStatus {
        match self {
            Self::Approve => OrderStatus::Approved,
            Self::Reject => OrderStatus::Rejected,
            Self::Ordered => OrderStatus::Ordered,
            Self::Delivered => OrderStatus::Delivered,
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
            Self::Ordered => (Text::MarkOrdered, Text::AskOrdered),
            Self::Delivered => (Text::MarkDelivered, Text::AskDelivered),
            Self::Cancel => (Text::CancelOrder, Text::AskCancelOrder),
        }
    }
}

/// `on_answer` gets the order as it is after a change, or after a failed one if that can be read.
/// Its children are further buttons.
#[component]
pub fn OrderActions(
    order: Memo<Order>,
    #[prop(into)] is_open: Signal<bool>,
    /// The screen's, which its orders share.
    comment: RwSignal<OrderComment>,
    #[prop(into)] on_answer: Callback<(Option<Order>,)>,
    #[prop(optional)] children: Option<ChildrenFn>,
) -> impl IntoView {
    let (chat, nav, questions) = (use_chat(), use_nav(), use_questions());
    // A comment outlasts a failed call, but does not go out with another decision than it was written for.
    let commented = Memo::new(move |_| {
        Change::ALL.into_iter().find(|change| change.button_id(&order.read()) == comment.read().question)
    });
    let has_comment = move || commented.get().is_some() && !comment.read_untracked().text.is_empty();
    let last_sent = StoredValue::new(None::<Change>);
    let on_changed = move |changed: Option<Order>| {
        if commented.get_untracked().is_some() {
            comment.set(OrderComment::default());
        }
        on_answer.run((changed,));
    };
    let read_order = move |_: &()| whole_order(chat, order.get_untracked().number);
    let rereading = use_writing(read_order, move |order| on_answer.run((order,)));
    let changing = use_repeatable_writing(
        move |&change: &Change| {
            last_sent.set_value(Some(change));
            send(chat, order.get_untracked().number, change, comment.get_untracked().text)
        },
        // After an error, reading shows who was quicker.
        move |changed| if changed.is_some() { on_changed(changed) } else { rereading.send(()) },
    );
    let repeating = use_repeatable_writing(read_order, move |order| {
        order.into_iter().for_each(|order| nav.open(Screen::order_again(order)));
    });

    let offered = Memo::new(move |_| {
        Change::ALL
            .into_iter()
            .filter(|change| change.is_offered(&order.read(), is_open.get()) && chat.can_write())
            .collect::<Vec<_>>()
    });
    let asked = Memo::new(move |_| {
        offered.get().into_iter().find(|change| questions.is_open(&change.button_id(&order.read())))
    });
    let button = move |change: Change| {
        let ask = move || {
            let question = change.button_id(&order.read());
            if commented.get() != Some(change) {
                comment.set(OrderComment { question: question.clone(), text: String::new() });
            }
            questions.ask(question);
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
        !failure.is_unclear() || last_sent.get_value().is_some_and(|change| change.aim() != order.read().status)
    };
    let failure = Memo::new(move |_| changing.failure.get().filter(still_holds));
    let ask_again = move |event: ev::KeyboardEvent| {
        if let Some(change) = commented.get().filter(|_| event.key() == "Enter") {
            event.prevent_default();
            questions.ask(change.button_id(&order.read()));
        }
    };
    // Also when the screen is drawn anew, after a reload or in another language, which closes its question.
    let is_comment_unsent = Memo::new(move |was: Option<&bool>| {
        let is_idle = asked.read().is_none() && !changing.is_busy.get();
        (failure.read().is_some() || was != Some(&false)) && is_idle && has_comment()
    });
    view! {
        <WriteFailure failure=Signal::derive(move || failure.get().or(repeating.failure.get())) />
        <Show when=move || is_comment_unsent.get()>
            <CommentField comment on:keydown=ask_again />
        </Show>
        {controls}
    }
}

#[component]
fn CommentField(comment: RwSignal<OrderComment>) -> impl IntoView {
    let label = Text::Comment.get();
    view! {
        <input
            class="comment"
            type="text"
            maxlength="500"
            placeholder=label
            aria-label=label
            prop:value=move || comment.get().text
            on:input:target=move |event| comment.write().text = event.target().value()
        />
    }
}

async fn send(chat: Chat, order_number: String, change: Change, comment: String) -> Result<Order, Failure> {
    let comment = Some(comment).filter(|comment| !comment.is_empty());
    let decide = |order_number, decision, comment| {
        chat.call::<DecideOrder>(&DecideOrderArgs { order_number, decision, comment })
    };
    let update = |order_number, status, note| chat.call::<UpdateOrder>(&UpdateOrderArgs { order_number, status, note });
    let (what, OrderAnswer { order, .. }) = match change {
        Change::Approve => ("approved", decide(order_number, Decision::Approve, comment).await?),
        Change::Reject => ("rejected", decide(order_number, Decision::Reject, comment).await?),
        Change::Ordered => ("marked as ordered", update(order_number, Progress::Ordered, comment).await?),
        Change::Delivered => ("marked as delivered", update(order_number, Progress::Delivered, comment).await?),
        Change::Cancel => ("cancelled", chat.call::<CancelOrder>(&CancelOrderArgs { order_number }).await?),
    };
    chat.tell_model(format!("The user {what} order {}.", quoted(&order.number)));
    Ok(order)
}
