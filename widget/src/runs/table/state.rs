//! What the run table knows.

use flowdesk_shared::Run;
use flowdesk_shared::runs::{ListRunsArgs, Phase, RunArgs, RunDetail, RunList};

use crate::ui::parts::numbered;
use crate::ui::progress::{Poll, Request};

/// "Show more" drops rows from the top past this, so that the page stays quick.
const MAX_ROWS: usize = 200;
const READS_AT_ONCE: usize = 4;

pub enum Subject {
    List(ListRunsArgs),
    One(RunArgs),
}

#[derive(Default)]
pub struct Row {
    pub run: Run,
    pub detail: Option<RunDetail>,
    pub reading: Request,
    pub writing: Request,
    pub is_open: bool,
    pub is_selected: bool,
}

pub struct Table {
    pub subject: Subject,
    pub reading: Request,
    /// The last page, whose runs have moved to `rows`. `None` until there is one.
    pub page: Option<RunList>,
    pub rows: Vec<Row>,
    /// Only the rows that can be seen are drawn, until the first frame is out.
    pub is_first_frame: bool,
    /// Resubmissions that have no row of their own.
    followed: Vec<Run>,
    pub poll: Poll,
    watch_turn: usize,
}

impl Table {
    pub fn new(subject: Subject) -> Self {
        let (reading, page, rows, followed, poll, watch_turn) = Default::default();
        Self { subject, reading, page, rows, is_first_frame: false, followed, poll, watch_turn }
    }

    /// Rows that stay keep what the user has opened and selected.
    pub fn show(&mut self, mut page: RunList, append: bool) {
        let mut old = if append { Vec::new() } else { std::mem::take(&mut self.rows) };
        for mut run in std::mem::take(&mut page.runs) {
            if run.id.is_empty() {
                run.id = numbered("row", self.rows.len() as u32);
            }
            let mut row =
                old.iter().position(|row| row.run.id == run.id).map(|index| old.swap_remove(index)).unwrap_or_default();
            row.update(run);
            self.rows.push(row);
        }
        if append {
            self.rows.drain(..self.rows.len().saturating_sub(MAX_ROWS));
        }
        (self.page, self.is_first_frame) = (Some(page), false);
    }

    pub fn row(&mut self, id: &str) -> Option<&mut Row> {
        self.rows.iter_mut().find(|row| row.run.id == id)
    }

    pub fn has_row(&self, id: &str) -> bool {
        self.rows.iter().any(|row| row.run.id == id)
    }

    pub fn find(&self, id: &str) -> Option<&Run> {
        self.rows.iter().map(|row| &row.run).chain(&self.followed).find(|run| run.id == id)
    }

    /// Takes in news of one run.
    pub fn learn(&mut self, run: Run) {
        self.followed.retain(|known| known.id != run.id);
        match self.row(&run.id) {
            Some(row) => row.update(run),
            None => self.followed.push(run),
        }
    }

    /// The newest known run of the chain.
    pub fn tip<'a>(&'a self, run: &'a Run) -> &'a Run {
        let chain = std::iter::successors(Some(run), |run| self.find(run.resubmitted_as.as_ref()?));
        chain.take(MAX_ROWS).last().unwrap_or(run)
    }

    /// The run that a row's buttons act on: its own, or a resubmission that has no row.
    pub fn target<'a>(&'a self, row: &'a Row) -> &'a Run {
        Some(self.tip(&row.run)).filter(|tip| !self.has_row(&tip.id)).unwrap_or(&row.run)
    }

    /// Failed rows whose real cause is to be read next.
    pub fn undiagnosed(&self) -> Vec<String> {
        let room = READS_AT_ONCE.saturating_sub(self.rows.iter().filter(|row| row.reading.busy).count());
        let wanted =
            self.rows.iter().filter(|row| row.run.needs_diagnosis() && !row.reading.was_made() && row.detail.is_none());
        wanted.take(room).map(|row| row.run.id.clone()).collect()
    }

    /// A few of the runs whose end is awaited; the others get their turn next time.
    pub fn awaited(&mut self) -> Vec<RunArgs> {
        let mut awaited = Vec::<RunArgs>::new();
        for row in &self.rows {
            let tip = self.tip(&row.run);
            let is_loading = row.detail.as_ref().is_some_and(|detail| detail.incomplete.iter().any(|gap| gap.loading));
            let args = match &tip.resubmitted_as {
                Some(_) if row.run.recovered && tip.id == row.run.id => continue,
                Some(unread) => RunArgs { run_id: unread.clone(), ..RunArgs::of(tip) },
                None if tip.phase() == Phase::Running || tip.resubmission.is_some() => RunArgs::of(tip),
                None if is_loading => RunArgs::of(&row.run),
                None => continue,
            };
            if !awaited.iter().any(|known| known.run_id == args.run_id) {
                awaited.push(args);
            }
        }
        self.watch_turn += READS_AT_ONCE;
        (0..awaited.len().min(READS_AT_ONCE))
            .map(|index| awaited[(self.watch_turn + index) % awaited.len()].clone())
            .collect()
    }

    pub fn selected(&self) -> Vec<&Run> {
        self.rows.iter().filter(|row| row.is_selected && row.run.can_run_again()).map(|row| &row.run).collect()
    }
}

impl Row {
    /// An answer that was under way during a write must not take back what the write has shown.
    fn update(&mut self, mut run: Run) {
        if self.run.status != run.status {
            self.detail = None;
        } else if run.needs_diagnosis() && self.detail.is_some() {
            run.error = self.run.error.take();
        }
        run.resubmitted_as = run.resubmitted_as.or(self.run.resubmitted_as.take());
        self.run = run;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn run(id: &str, status: &str, resubmitted_as: Option<&str>) -> Run {
        Run { id: id.into(), status: status.into(), resubmitted_as: resubmitted_as.map(Into::into), ..Run::default() }
    }

    fn table(runs: Vec<Run>) -> Table {
        let mut table = Table::new(Subject::List(ListRunsArgs::default()));
        table.show(RunList { runs, ..RunList::default() }, false);
        table
    }

    #[test]
    fn a_new_run_is_followed_until_it_ends_and_may_then_be_run_again() {
        let mut table = table(vec![run("a", "Failed", Some("b"))]);
        assert_eq!(table.awaited()[0].run_id, "b");
        table.learn(run("b", "Running", None));
        assert_eq!(table.awaited()[0].run_id, "b");
        table.learn(run("b", "Failed", None));
        assert!(table.awaited().is_empty());
        assert!(table.target(&table.rows[0]).can_run_again());
    }

    #[test]
    fn a_new_run_is_followed_to_its_end_even_if_the_old_one_tells_of_it_first() {
        let mut table = table(vec![Run { recovered: true, ..run("a", "Failed", Some("b")) }]);
        assert!(table.awaited().is_empty());
        table.learn(run("b", "Running", None));
        assert_eq!(table.awaited()[0].run_id, "b");
    }

    #[test]
    fn a_late_list_does_not_offer_a_resubmitted_run_again() {
        let mut table = table(vec![run("a", "Failed", Some("b"))]);
        table.show(RunList { runs: vec![run("a", "Failed", None)], ..RunList::default() }, false);
        assert!(!table.rows[0].run.can_run_again());
    }

    #[test]
    fn many_running_runs_take_turns() {
        let mut table = table((0..7).map(|id| run(&id.to_string(), "Running", None)).collect());
        let asked: std::collections::HashSet<_> =
            [table.awaited(), table.awaited()].concat().into_iter().map(|args| args.run_id).collect();
        assert_eq!((table.awaited().len(), asked.len()), (READS_AT_ONCE, 7));
    }
}
