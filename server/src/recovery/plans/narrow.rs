//! Leaves out of a plan what its cause, its advice or a later success rules out.

use flowdesk_shared::answer::{Omission, Part};
use flowdesk_shared::plans::SkipReason;
use flowdesk_shared::problem::Code;

use super::candidate::{Candidate, examine};
use super::selection::Selection;
use super::subjects;
use crate::diagnosis::{Diagnoses, cause_id};
use crate::history::History;
use crate::omission::Missing;
use crate::sources::Access;
use crate::text::counted;

pub struct Narrowing<'a> {
    pub history: &'a History,
    pub diagnoses: &'a Diagnoses,
    pub access: &'a Access,
    pub selection: &'a Selection,
    pub candidates: Vec<Candidate>,
    pub omissions: Vec<Omission>,
}

impl Narrowing<'_> {
    /// Runs with another cause are none of the plan's affair, so they do not count as skipped.
    pub async fn by_cause(&mut self) {
        let Some(wanted) = &self.selection.cause else { return };
        examine(self.candidates.iter_mut().filter(|each| each.is_unread).collect(), self.diagnoses, self.access).await;
        let has_it = |each: &Candidate| each.cause.as_ref().is_some_and(|cause| cause_id(cause) == *wanted);
        self.note_unread(self.candidates.iter().filter(|each| each.is_unread && !has_it(each)).count());
        self.candidates.retain(has_it);
        if self.candidates.is_empty() && self.omissions.is_empty() {
            let why = "No failure of this period has it; by default that is the last 24 hours. Give the since and \
                       environment of the flow_health call that named it.";
            self.omissions
                .push(Missing::new(Part::Causes, format!("The cause {wanted}")).because(Code::CauseNotFound, why));
        }
    }

    pub async fn by_advice(&mut self) {
        let Some(wanted) = &self.selection.advice else { return };
        let unread = self.candidates.iter_mut().filter(|each| each.is_taken() && each.is_unread);
        examine(unread.collect(), self.diagnoses, self.access).await;
        let mut unread = 0;
        for candidate in self.candidates.iter_mut().filter(|each| each.is_taken() && !wanted.contains(&each.advice())) {
            candidate.skip = Some(SkipReason::OtherAdvice);
            unread += usize::from(candidate.cause.is_none() && candidate.is_unread);
        }
        self.note_unread(unread);
    }

    pub async fn by_later_success(&mut self) {
        let taken: Vec<_> = self.candidates.iter().filter(|each| each.is_taken()).collect();
        let found = subjects::superseded(self.history, self.access, &taken).await;
        let (superseded, omissions) = found.unwrap_or_else(|_| (Default::default(), vec![subjects::unchecked()]));
        if self.selection.takes_superseded() {
            return;
        }
        self.omissions.extend(omissions);
        for candidate in self.candidates.iter_mut().filter(|each| superseded.contains(&each.run.id)) {
            candidate.skip.get_or_insert(SkipReason::Superseded);
        }
    }

    fn note_unread(&mut self, count: usize) {
        if count > 0 {
            let missing = Missing::new(Part::Causes, counted(count, "failed run")).count(count);
            self.omissions
                .push(missing.because(Code::ServiceError, "Their causes could not be read, so they are left out."));
        }
    }
}
