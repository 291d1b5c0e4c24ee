//! A run and its resubmissions, made here or in the portal, are one piece of work.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use flowdesk_shared::runs::{Handled, Outcome, Phase, Resubmission};

use crate::automation::history::Linked;
use crate::automation::records::decisions::Decided;
use crate::automation::records::ledger::{Attempt, AttemptKind, AttemptState};
use crate::automation::sources::SourceRun;

/// The chains of one flow, from the service's links and the ledger's.
#[derive(Default)]
pub struct Chains {
    /// By the id in lower case: the spelling that the other fields have.
    spellings: HashMap<String, String>,
    parents: HashMap<String, String>,
    /// By the id of the first run; oldest first. A run that stands alone has no entry.
    members: HashMap<String, Vec<Arc<SourceRun>>>,
    /// Each run's latest attempt that may have had an effect.
    attempts: HashMap<String, Attempt>,
    /// By the id of the first run.
    handled: HashMap<String, Handled>,
    assignees: HashMap<String, Option<String>>,
}

/// Whether a run may be resubmitted.
#[derive(Debug)]
pub enum Standing<'a> {
    Free,
    Succeeded,
    Running,
    /// A newer run of the chain exists.
    Superseded,
    /// A request went out, and its run has not been seen.
    Sent(&'a Attempt),
    /// An older run of the chain stands in the way.
    Blocked(&'a SourceRun),
}

impl Chains {
    /// Of two versions of a run, the first counts. `attempts` are oldest first.
    pub fn new<'a>(runs: impl IntoIterator<Item = &'a Arc<SourceRun>>, attempts: &[Attempt]) -> Self {
        // A link or the ledger may have an id in another letter case, so each keeps its first spelling.
        let mut spellings = HashMap::new();
        let mut spelt = |id: &String| spellings.entry(id.to_ascii_lowercase()).or_insert_with(|| id.clone()).clone();
        let mut ids = HashSet::new();
        let runs: Vec<_> = runs.into_iter().filter(|run| ids.insert(spelt(&run.id))).collect();
        let mut chains = Self::default();
        chains.parents.extend(runs.iter().filter_map(|run| Some((run.id.clone(), spelt(run.resubmit_of.as_ref()?)))));
        for attempt in attempts.iter().filter(|attempt| attempt.state() != AttemptState::Refused) {
            let run_id = spelt(&attempt.run_id);
            let mut attempt = attempt.clone();
            chains.parents.extend(attempt.new_run_id.as_ref().map(|new| (spelt(new), run_id.clone())));
            // What repeats a success is new work, which that success does not recover.
            if attempt.kind.0 == AttemptKind::Again {
                let repeats = chains.parents.extract_if(|_, parent| *parent == run_id).map(|(id, _)| id).min();
                attempt.new_run_id = attempt.new_run_id.or(repeats);
            }
            chains.attempts.insert(run_id, attempt);
        }
        let roots: HashSet<String> = chains.parents.keys().map(|id| chains.root(id).to_owned()).collect();
        for run in runs {
            if let Some(root) = roots.get(chains.root(&run.id)) {
                chains.members.entry(root.clone()).or_default().push(run.clone());
            }
        }
        // A resubmission is never older than the first run, whatever the clocks say.
        for (root, members) in &mut chains.members {
            members.sort_by(|a, b| (a.id != *root, a.position()).cmp(&(b.id != *root, b.position())));
        }
        Self { spellings, ..chains }
    }

    pub fn of(linked: &Linked) -> Self {
        let runs: Vec<_> = linked.runs.iter().map(|stored| Arc::new(stored.run.clone())).collect();
        Self::new(&runs, &linked.attempts).with_decided(&linked.decided)
    }

    pub fn with_decided(self, runs: &[Decided]) -> Self {
        let root_of = |id: &String| self.root(self.spellings.get(&id.to_ascii_lowercase()).unwrap_or(id)).to_owned();
        let (mut assigned, handled): (Vec<_>, Vec<_>) = runs.iter().partition(|run| run.kind.0.is_assignment());
        assigned.sort_by_key(|run| run.at);
        let assignees = assigned.iter().map(|run| (root_of(&run.target), run.assignee.clone())).collect();
        let handled = handled.iter().map(|run| (root_of(&run.target), run.handled())).collect();
        Self { handled, assignees, ..self }
    }

    /// Whose turn it is, or that it is nobody's, if any run of the chain was assigned.
    pub fn assignment(&self, id: &str) -> Option<&Option<String>> {
        self.assignees.get(self.root(id))
    }

    /// Whichever run of the chain was marked.
    pub fn handled(&self, id: &str) -> Option<&Handled> {
        self.handled.get(self.root(id))
    }

    pub fn parent(&self, id: &str) -> Option<&str> {
        self.parents.get(id).map(String::as_str)
    }

    pub fn root<'a>(&'a self, id: &'a str) -> &'a str {
        // Bounded, in case the links run in a circle.
        std::iter::successors(Some(id), |id| self.parent(id)).take(self.parents.len() + 1).last().unwrap_or(id)
    }

    fn members(&self, id: &str) -> &[Arc<SourceRun>] {
        self.members.get(self.root(id)).map_or(&[], Vec::as_slice)
    }

    /// The next newer run of the chain.
    pub fn successor(&self, id: &str) -> Option<&Arc<SourceRun>> {
        let members = self.members(id);
        match members.iter().position(|member| member.id == id) {
            Some(index) => members.get(index + 1),
            None => members.iter().find(|member| self.parent(&member.id) == Some(id)),
        }
    }

    /// Also knows a new run that the service has named but does not list yet.
    pub fn successor_id(&self, id: &str) -> Option<&str> {
        self.successor(id).map(|run| &*run.id).or_else(|| self.attempt(id)?.new_run_id.as_deref())
    }

    pub fn attempt(&self, id: &str) -> Option<&Attempt> {
        self.attempts.get(id)
    }

    pub fn has_succeeded(&self, id: &str) -> bool {
        self.members(id).iter().any(|member| member.phase() == Phase::Succeeded)
    }

    /// Whether the chain's newest run was cancelled, and has not been sent again.
    pub fn is_cancelled(&self, id: &str) -> bool {
        self.members(id).last().is_some_and(|run| run.phase() == Phase::Cancelled && self.attempt(&run.id).is_none())
    }

    pub fn standing(&self, run: &SourceRun) -> Standing<'_> {
        match run.phase() {
            Phase::Succeeded => Standing::Succeeded,
            Phase::Running => Standing::Running,
            _ => self.standing_unless(run, &[Phase::Succeeded, Phase::Running]),
        }
    }

    /// For somebody who wants a success repeated too.
    pub fn standing_again(&self, run: &SourceRun) -> Standing<'_> {
        if run.phase() == Phase::Succeeded { self.standing_unless(run, &[Phase::Running]) } else { self.standing(run) }
    }

    fn standing_unless(&self, run: &SourceRun, in_the_way: &[Phase]) -> Standing<'_> {
        let is_in_the_way = |member: &&Arc<SourceRun>| in_the_way.contains(&member.phase());
        (self.successor_id(&run.id).map(|_| Standing::Superseded))
            .or_else(|| self.members(&run.id).iter().find(is_in_the_way).map(|member| Standing::Blocked(member)))
            .or_else(|| self.attempt(&run.id).map(Standing::Sent))
            .unwrap_or(Standing::Free)
    }

    /// A request for the run whose new run has not been seen.
    pub fn open_resubmission(&self, id: &str) -> Option<Resubmission> {
        let attempt = self.attempt(id).filter(|_| self.successor_id(id).is_none())?;
        let outcome = if attempt.state() == AttemptState::Accepted { Outcome::Accepted } else { Outcome::Unknown };
        Some(Resubmission { run_id: id.into(), attempt: attempt.attempt as u32, outcome, new_run_id: None })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Runs from oldest to newest, each an id, a status and the id that it repeats.
    fn flow(runs: &[(&str, &str, &str)]) -> (Vec<Arc<SourceRun>>, Chains) {
        let run = |(second, &(id, status, parent)): (usize, &(&str, &str, &str))| SourceRun {
            id: id.into(),
            status: status.into(),
            started: jiff::Timestamp::from_second(second as i64).unwrap(),
            resubmit_of: Some(parent.to_owned()).filter(|parent| !parent.is_empty()),
            ..SourceRun::default()
        };
        let runs: Vec<_> = runs.iter().enumerate().map(run).map(Arc::new).collect();
        let chains = Chains::new(&runs, &[]);
        (runs, chains)
    }

    #[test]
    fn only_the_newest_is_free_whether_links_name_the_parent_or_the_first_run() {
        for parent in ["a", "b"] {
            let (runs, chains) = flow(&[("a", "Failed", ""), ("b", "Failed", "a"), ("c", "Failed", parent)]);
            assert_eq!([chains.successor_id("a"), chains.successor_id("b")], [Some("b"), Some("c")]);
            assert!(matches!(chains.standing(&runs[1]), Standing::Superseded));
            assert!(matches!(chains.standing(&runs[2]), Standing::Free));
        }
    }

    #[test]
    fn an_older_sibling_that_succeeded_or_runs_blocks_the_newest() {
        for status in ["Succeeded", "Running"] {
            let (runs, chains) = flow(&[("b", status, "gone"), ("c", "Failed", "gone")]);
            assert!(matches!(chains.standing(&runs[1]), Standing::Blocked(member) if member.id == "b"));
        }
    }

    #[test]
    fn links_in_a_circle_come_to_an_end() {
        let (_, chains) = flow(&[("a", "Failed", "b"), ("b", "Failed", "a")]);
        assert!(["a", "b"].contains(&chains.root("a")));
    }
}
