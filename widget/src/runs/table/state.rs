//! What the table knows of one run, and of its resubmissions.

use flowdesk_shared::Run;
use flowdesk_shared::problem::Code;
use flowdesk_shared::runs::{Outcome, Phase, RunArgs, RunDetail, Status};

use flowdesk_shared::source::Source;

use crate::chat::Failure;

#[derive(Clone, Default, PartialEq)]
pub struct Request {
    pub is_busy: bool,
    pub failure: Option<Failure>,
}

/// The write that a row offers.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Offer {
    RunAgain,
    /// Of a run that succeeded. It is seldom wanted, so it stands in the details.
    Repeat,
    /// After a resubmission without a clear answer.
    SendAnyway,
    Cancel,
}

#[derive(Clone, Default, PartialEq)]
pub struct Row {
    pub run: Run,
    /// The resubmissions that followed, as far as they are known. Oldest first.
    later: Vec<Run>,
    /// The newest of them has a row of its own, with its own buttons.
    pub newest_is_listed: bool,
    pub detail: Option<RunDetail>,
    pub is_detail_current: bool,
    pub is_open: bool,
    pub is_ticked: bool,
    pub reading: Request,
    pub writing: Request,
    /// A resubmission got no answer, and the run has not been read since.
    pub may_have_sent: bool,
}

impl Row {
    pub fn new(run: Run) -> Self {
        Self { run, ..Self::default() }
    }

    /// The newest known run of the chain.
    pub fn newest(&self) -> &Run {
        self.later.last().unwrap_or(&self.run)
    }

    /// The run that the row's button acts on: its own, or a resubmission that has no row.
    pub fn target(&self) -> &Run {
        if self.newest_is_listed { &self.run } else { self.newest() }
    }

    pub fn offer(&self) -> Option<Offer> {
        let target = self.target();
        match &target.resubmission {
            _ if self.writing.is_busy || self.may_have_sent || target.forgotten || target.source.only_records() => None,
            _ if target.can_run_again() => Some(Offer::RunAgain),
            Some(open) if open.outcome == Outcome::Unknown => Some(Offer::SendAnyway),
            _ if target.phase() == Phase::Running && target.status != Status::Cancelling => Some(Offer::Cancel),
            _ => None,
        }
    }

    pub fn can_be_repeated(&self) -> bool {
        let Run { resubmitted_as, resubmission, forgotten, .. } = &self.run;
        let is_untried = resubmitted_as.is_none() && resubmission.is_none() && !self.may_have_sent;
        self.run.phase() == Phase::Succeeded
            && is_untried
            && !forgotten
            && !self.run.source.only_records()
            && !self.writing.is_busy
    }

    /// The detail is of the row's own run, and a resubmission may have got further.
    pub fn target_detail(&self) -> Option<&RunDetail> {
        self.detail.as_ref().filter(|detail| detail.run.id == self.target().id)
    }

    pub fn may_have_step(&self) -> bool {
        self.run.source == Source::LogicApps && self.run.phase() == Phase::Failed
    }

    /// Why the work may be done already. A person who confirms in sight of that has checked.
    pub fn doubt(&self) -> Option<Code> {
        let refusal = self.writing.failure.as_ref().and_then(Failure::code).filter(|code| code.asks_for_check());
        let Run { superseded_by, redelivered_as, .. } = self.target();
        refusal
            .or(superseded_by.as_ref().map(|_| Code::Superseded))
            .or(redelivered_as.as_ref().map(|_| Code::Redelivered))
    }

    /// Whether the work is still undone, and nothing is under way to do it.
    pub fn can_be_handled(&self) -> bool {
        let has_failed = self.newest().phase() == Phase::Failed && self.run.phase() == Phase::Failed;
        has_failed && !self.run.recovered && self.run.handled.is_none() && !self.writing.is_busy
    }

    /// The id of the resubmission that would come after those that are known.
    pub fn next_id(&self) -> Option<&str> {
        self.newest().resubmitted_as.as_deref().filter(|id| self.known(id).is_none())
    }

    pub fn known(&self, id: &str) -> Option<&Run> {
        [&self.run].into_iter().chain(&self.later).find(|run| run.id == id)
    }

    pub fn is_about(&self, id: &str) -> bool {
        self.known(id).is_some() || self.next_id() == Some(id)
    }

    /// Takes in news of a run. Answers overtake one another, so nothing that is known to have happened is taken back.
    /// Only `handled` can be, so no answer from before a mark may come here.
    pub fn learn(&mut self, mut news: Run) {
        if self.next_id() == Some(&news.id) {
            return self.later.push(news);
        }
        let is_own = news.id == self.run.id;
        let Some(known) = [&mut self.run].into_iter().chain(&mut self.later).find(|run| run.id == news.id) else {
            return;
        };
        let was_ending = matches!(known.phase(), Phase::Succeeded | Phase::Failed | Phase::Cancelled)
            || known.status == Status::Cancelling;
        if was_ending && news.phase() == Phase::Running {
            return;
        }
        if known.status == news.status && news.needs_diagnosis() && !known.needs_diagnosis() {
            news.error = known.error.take();
        }
        news.subject = news.subject.or(known.subject.take());
        news.matched = news.matched.or(known.matched.take());
        news.forgotten |= known.forgotten;
        news.resubmitted_as = news.resubmitted_as.or(known.resubmitted_as.clone());
        let attempts = [known.resubmission.clone(), news.resubmission.take()].into_iter().flatten();
        news.resubmission = attempts.max_by_key(|open| open.attempt).filter(|_| news.resubmitted_as.is_none());

        self.is_detail_current &= !is_own || known.status == news.status;
        let has_moved_on = (&known.status, &known.resubmitted_as, &known.resubmission)
            != (&news.status, &news.resubmitted_as, &news.resubmission);
        self.writing.failure.take_if(|failure| has_moved_on && failure.is_unclear());
        let mark = (news.phase() == Phase::Failed).then(|| news.handled.clone());
        *known = news;
        // A mark holds for the whole chain.
        if let Some(handled) = mark {
            let failed = [&mut self.run].into_iter().chain(&mut self.later).filter(|run| run.phase() == Phase::Failed);
            failed.for_each(|run| run.handled.clone_from(&handled));
        }
    }

    pub fn learn_detail(&mut self, detail: RunDetail) {
        self.learn(Run { forgotten: detail.forgotten || detail.run.forgotten, ..detail.run.clone() });
        if detail.run.id == self.run.id {
            (self.detail, self.is_detail_current) = (Some(detail), true);
        }
    }

    /// Whether the run's detail is missing or old, and nothing stands in the way of reading it.
    pub fn lacks_detail(&self) -> bool {
        !self.is_detail_current && self.reading == Request::default()
    }

    /// Forgets its errors, so that what has failed or may have changed is read again.
    pub fn refresh(&mut self) {
        self.is_detail_current &= !self.is_open;
        (self.reading.failure, self.writing.failure) = (None, None);
    }

    /// The run to ask about again, since it has not ended or not been seen.
    pub fn awaited(&self) -> Option<RunArgs> {
        let newest = self.newest();
        let is_detail_unfinished = self.detail.as_ref().is_some_and(|detail| {
            detail.run.phase() == Phase::Running || detail.incomplete.iter().any(|omission| omission.loading)
        });
        match self.next_id() {
            Some(id) if !(self.run.recovered && self.later.is_empty()) => {
                Some(RunArgs { run_id: id.into(), ..RunArgs::of(newest) })
            }
            _ if newest.forgotten => None,
            _ if self.may_have_sent => Some(RunArgs::of(self.target())),
            _ if !self.newest_is_listed && (newest.phase() == Phase::Running || newest.resubmission.is_some()) => {
                Some(RunArgs::of(newest))
            }
            _ => is_detail_unfinished.then(|| RunArgs::of(&self.run)),
        }
    }
}

#[cfg(test)]
mod tests {
    use flowdesk_shared::runs::{Handled, Resubmission};

    use super::*;

    fn run(id: &str, status: Status, resubmitted_as: Option<&str>) -> Run {
        Run { id: id.into(), status, resubmitted_as: resubmitted_as.map(Into::into), ..Run::default() }
    }

    fn awaited(row: &Row) -> Option<String> {
        row.awaited().map(|args| args.run_id)
    }

    #[test]
    fn a_new_run_is_followed_until_it_ends_and_may_then_be_run_again() {
        let mut row = Row::new(run("a", Status::Failed, Some("b")));
        assert_eq!((awaited(&row), row.offer()), (Some("b".into()), None));
        row.learn(run("b", Status::Running, None));
        assert_eq!((awaited(&row), row.offer()), (Some("b".into()), Some(Offer::Cancel)));
        row.learn(run("b", Status::Failed, None));
        assert_eq!((awaited(&row), row.offer(), row.target().id.as_str()), (None, Some(Offer::RunAgain), "b"));
    }

    #[test]
    fn a_new_run_is_followed_to_its_end_even_if_the_old_one_tells_of_it_first() {
        let mut row = Row::new(Run { recovered: true, ..run("a", Status::Failed, Some("b")) });
        assert_eq!(awaited(&row), None);
        row.learn(run("b", Status::Running, None));
        assert_eq!(awaited(&row), Some("b".into()));
    }

    #[test]
    fn a_late_answer_does_not_offer_a_resubmitted_run_again() {
        let open = Resubmission { run_id: "a".into(), attempt: 1, outcome: Outcome::Accepted, new_run_id: None };
        let failed = run("a", Status::Failed, None);
        for sent in [run("a", Status::Failed, Some("b")), Run { resubmission: Some(open), ..failed.clone() }] {
            let mut row = Row::new(sent);
            row.learn(failed.clone());
            assert_eq!(row.offer(), None);
        }
    }

    #[test]
    fn a_mark_and_its_undoing_reach_a_resubmission_that_has_no_row() {
        let first = run("a", Status::Failed, Some("b"));
        let mut row = Row::new(first.clone());
        row.learn(run("b", Status::Failed, None));
        row.learn(Run { handled: Some(Handled::default()), ..first.clone() });
        assert_eq!((row.offer(), row.can_be_handled()), (None, false));
        row.learn(first);
        assert_eq!((row.offer(), row.can_be_handled()), (Some(Offer::RunAgain), true));
    }

    #[test]
    fn a_cancellation_never_goes_back_to_running() {
        let mut row = Row::new(run("a", Status::Cancelling, None));
        for (news, shown) in [(Status::Running, Status::Cancelling), (Status::Cancelled, Status::Cancelled)] {
            row.learn(run("a", news, None));
            assert_eq!(row.run.status, shown);
        }
    }

    #[test]
    fn a_run_that_has_ended_is_read_again() {
        let mut row = Row::new(run("a", Status::Running, None));
        row.learn_detail(RunDetail { run: row.run.clone(), ..RunDetail::default() });
        assert!(!row.lacks_detail());
        row.learn(run("a", Status::Failed, None));
        assert!(row.lacks_detail());
    }

    #[test]
    fn links_in_a_circle_come_to_an_end() {
        let mut row = Row::new(run("a", Status::Failed, Some("b")));
        row.learn(run("b", Status::Failed, Some("a")));
        assert_eq!(row.next_id(), None);
    }
}
