//! Badges and notices: what has gone well or wrong, beside what it is about.

use flowdesk_shared::answer::{Omission, Part};
use flowdesk_shared::problem::Code;
use leptos::html;
use leptos::prelude::*;

use super::button::Button;
use super::scroll;
use crate::chat::{Failure, use_chat};
use crate::requests::use_refreshes;
use crate::words::{Text, problems};

const OMISSIONS_SHOWN: usize = 3;

/// Each tone has a colour and an icon of its own.
#[derive(Clone, Copy, PartialEq)]
pub enum Tone {
    Good,
    Bad,
    Busy,
    Waiting,
    Warning,
    Off,
    Info,
}

impl Tone {
    pub fn class(self) -> &'static str {
        match self {
            Self::Good => "good",
            Self::Bad => "bad",
            Self::Busy => "busy",
            Self::Waiting => "waiting",
            Self::Warning => "warning",
            Self::Off => "off",
            Self::Info => "info",
        }
    }
}

#[component]
pub fn Badge(tone: Tone, #[prop(into)] text: String, #[prop(optional)] small: bool) -> impl IntoView {
    view! { <span class=format!("badge {}{}", tone.class(), if small { " small" } else { "" })>{text}</span> }
}

/// A line of small print, left out if it is empty.
pub fn note(text: String) -> impl IntoView {
    (!text.is_empty()).then(|| view! { <p class="note">{text}</p> })
}

pub fn and_more(count: usize) -> impl IntoView {
    note(if count == 0 { String::new() } else { Text::AndMore.count(count as u32) })
}

#[component]
pub fn Notice(tone: Tone, #[prop(into)] text: String, #[prop(optional)] children: Option<Children>) -> impl IntoView {
    view! {
        <div class=format!("notice {}", tone.class()) role=if tone == Tone::Bad { "alert" } else { "status" }>
            <p>{text}</p>
            {children.map(|children| children())}
        </div>
    }
}

#[component]
pub fn FailureNotice(failure: Failure, #[prop(optional)] children: Option<Children>) -> impl IntoView {
    let (text, detail, original) = match failure {
        Failure::NoAnswer => (Text::NoAnswer.get(), None, None),
        Failure::Overdue => (Text::Overdue.get(), None, None),
        Failure::NoTools => (Text::NoTools.get(), None, None),
        Failure::Unreadable => (Text::Unreadable.get(), None, None),
        Failure::Refused { problem, text } => {
            let says_little =
                matches!(problem.code, Code::Unknown | Code::InvalidArguments | Code::InvalidField | Code::CannotFeed)
                    && !text.is_empty();
            let way_on = problem.code.asks_for_check().then(|| Text::SentOnlyIfAsked.into());
            (problems::of_code(problem.code), problem.detail.or(way_on), says_little.then_some(text))
        }
    };
    let original = original.map(|original| {
        view! {
            <details class="note">
                <summary>{Text::TechnicalDetails}</summary>
                {original}
            </details>
        }
    });
    view! {
        <Notice tone=Tone::Bad text>
            {detail.map(note)}
            {original}
            {children.map(|children| children())}
        </Notice>
    }
}

#[component]
pub fn ReadFailure(#[prop(into)] failure: Signal<Option<Failure>>) -> impl IntoView {
    // A poll that fails in the same way must not announce it again.
    let (failure, refreshes) = (Memo::new(move |_| failure.get()), use_refreshes());
    move || {
        let failure = failure.get()?;
        Some(view! {
            <FailureNotice failure>
                <Button id="retry" on_press=move || refreshes.refresh()>
                    {Text::TryAgain}
                </Button>
            </FailureNotice>
        })
    }
}

/// Belongs right beside the control that made the write.
#[component]
pub fn WriteFailure(#[prop(into)] failure: Signal<Option<Failure>>) -> impl IntoView {
    let failure = Memo::new(move |_| failure.get());
    move || {
        let failure = failure.get()?;
        let frame = NodeRef::<html::Div>::new();
        Effect::new(move |_| frame.get().map(|frame| scroll::reveal(&frame, &frame)));
        Some(view! {
            <div class="failure" node_ref=frame>
                <FailureNotice failure />
            </div>
        })
    }
}

/// What an answer lacks.
#[component]
pub fn Omissions(
    #[prop(into)] omissions: Signal<Vec<Omission>>,
    /// In place of Refresh.
    #[prop(optional, into)]
    on_retry: Option<Callback<()>>,
) -> impl IntoView {
    let (chat, refreshes, omissions) = (use_chat(), use_refreshes(), Memo::new(move |_| omissions.get()));
    let retry = move || on_retry.map_or_else(|| refreshes.refresh(), |retry| retry.run(()));
    move || {
        let all = Some(omissions.get()).filter(|all| !all.is_empty())?;
        let is_loading = all.iter().all(|omission| omission.loading);
        let (tone, text) =
            if is_loading { (Tone::Busy, Text::StillLoading) } else { (Tone::Warning, Text::Incomplete) };
        let offers_retry = all.iter().any(Omission::may_mend) && chat.can_read();
        let shown = if all.len() > OMISSIONS_SHOWN + 1 { OMISSIONS_SHOWN } else { all.len() };
        let lines =
            |some: &[Omission]| some.iter().map(|omission| note(problems::of_omission(omission))).collect_view();
        let stands_for = |omission: &Omission| match omission.part {
            Part::Other => omission.count.unwrap_or(1),
            _ => 1,
        };
        let rest = (shown < all.len()).then(|| {
            let count = all[shown..].iter().map(stands_for).sum();
            view! {
                <details class="note">
                    <summary>{Text::AndMore.count(count)}</summary>
                    {lines(&all[shown..])}
                </details>
            }
        });
        let lines = lines(&all[..shown]);
        Some(view! {
            <Notice tone text>
                {lines}
                {rest}
                {offers_retry.then(|| view! { <Button on_press=retry>{Text::TryAgain}</Button> })}
            </Notice>
        })
    }
}
