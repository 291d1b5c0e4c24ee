//! A screen's calls of `mark_failures`. The screen makes them, since a mark may take away its own control.

use flowdesk_shared::decisions::{Mark, MarkArgs, MarkFailures, Marked};
use leptos::prelude::*;

use crate::chat::{Failure, quoted, use_chat};
use crate::nav::{MarkingState, use_nav};
use crate::requests::{Writing, use_writing};

const RUNS_NAMED: usize = 10;

#[derive(Clone, Copy)]
pub struct Marker {
    pub(super) marks: RwSignal<MarkingState>,
    writing: Writing<MarkArgs>,
    /// The control that made the last call.
    sender: RwSignal<String>,
    answers: Trigger,
}

pub fn use_marker() -> Marker {
    expect_context()
}

impl Marker {
    pub fn new() -> Self {
        let (chat, marks, answers) = (use_chat(), use_nav().marks(), Trigger::new());
        let kept = marks.clone();
        let mark = move |args: &MarkArgs| {
            let (answer, args, kept) = (chat.call::<MarkFailures>(args), args.clone(), kept.clone());
            async move {
                let marked = answer.await?;
                chat.tell_model(news(&args, &marked));
                kept.set(MarkingState { last: Some(marked), ..MarkingState::default() });
                Ok::<_, Failure>(())
            }
        };
        // Even after an error: the request may have had its effect.
        let writing = use_writing(mark, move |_| answers.notify());
        Self { marks: marks.into(), writing, sender: RwSignal::default(), answers }
    }

    /// Runs `then` whenever a mark may have changed.
    pub fn on_answer(self, then: impl Fn() + 'static) {
        let then: Box<dyn Fn()> = Box::new(then);
        Effect::watch(move || self.answers.track(), move |_, _, _| then(), false);
    }

    pub(super) fn is_busy(self) -> Memo<bool> {
        self.writing.is_busy
    }

    pub(super) fn send(self, sender: String, args: MarkArgs) {
        if !self.writing.is_busy.get_untracked() {
            self.sender.set(sender);
            self.writing.send(args);
        }
    }

    pub(super) fn failure_of(self, sender: &str) -> Option<Failure> {
        self.writing.failure.get().filter(|_| *self.sender.read() == sender)
    }

    /// What the control is about has changed, which says more than the error.
    pub(super) fn forget_failure_of(self, sender: &str) {
        if *self.sender.read_untracked() == sender {
            self.writing.failure.set(None);
        }
    }
}

fn news(args: &MarkArgs, marked: &Marked) -> String {
    let what = match args {
        MarkArgs { run_ids: Some(ids), .. } if ids.len() > RUNS_NAMED => format!("{} runs", ids.len()),
        MarkArgs { run_ids: Some(ids), .. } => {
            format!("the runs {}", ids.iter().map(quoted).collect::<Vec<_>>().join(", "))
        }
        MarkArgs { cause: Some(id), .. } => format!("the cause {}", quoted(id)),
        MarkArgs { finding: Some(id), .. } => format!("the finding {}", quoted(id)),
        MarkArgs { decision: None, .. } => format!("{} flows", marked.flows),
        _ => format!("what the decision {} was about", quoted(args.decision.as_deref().unwrap_or_default())),
    };
    let mark = match marked.mark {
        _ if marked.reassigned => format!("assigned to {}", quoted(marked.assignee.as_deref().unwrap_or("nobody"))),
        Mark::Assigned => "assigned as it was".into(),
        Mark::Handled => "handled".into(),
        Mark::Muted => format!("muted for {}", args.until.as_deref().unwrap_or_default()),
        Mark::Open if marked.muted_until.is_some() => "muted as it was before".into(),
        Mark::Open if marked.unmuted => "no longer muted".into(),
        Mark::Open => "open again".to_owned(),
    };
    let note = args.note.as_ref().map(|note| format!(" Their note: {}.", quoted(note))).unwrap_or_default();
    format!("The user marked {what} as {mark}; {} changed.{note}", marked.marked)
}
