//! Counts one flow's runs in a period.

use std::collections::HashSet;
use std::sync::Arc;

use flowdesk_shared::health::{TIMELINE_SLICES, Timeline};
use flowdesk_shared::runs::Phase;
use jiff::Timestamp;

use crate::recovery::chains::Chains;
use crate::sources::SourceRun;
use crate::store::ledger::Attempt;

#[derive(Clone, Copy)]
pub struct Period {
    pub since: Timestamp,
    pub until: Timestamp,
}

pub struct Tally {
    pub runs: u32,
    /// Chains with a failure.
    pub failed: u32,
    /// The latest failure of each chain in which nothing has succeeded.
    pub unrecovered: Vec<Arc<SourceRun>>,
    pub last_success: Option<Timestamp>,
    pub trigger: Option<String>,
    pub timeline: Timeline,
}

pub fn empty_timeline() -> Timeline {
    Timeline { succeeded: vec![0; TIMELINE_SLICES], failed: vec![0; TIMELINE_SLICES] }
}

impl Tally {
    /// `runs` are newest first, and may go back further than the period.
    pub fn new(runs: &[Arc<SourceRun>], attempts: &[Attempt], period: Period) -> Self {
        let chains = Chains::new(runs, attempts);
        let (mut timeline, mut roots, mut unrecovered) = (empty_timeline(), HashSet::new(), Vec::new());
        let within = &runs[..runs.partition_point(|run| run.started >= period.since)];
        for run in within {
            let share =
                run.started.duration_since(period.since).div_duration_f64(period.until.duration_since(period.since));
            let slice = ((share * TIMELINE_SLICES as f64) as usize).min(TIMELINE_SLICES - 1);
            match run.phase() {
                Phase::Succeeded => timeline.succeeded[slice] += 1,
                Phase::Failed => {
                    timeline.failed[slice] += 1;
                    if roots.insert(chains.root(&run.id)) && !chains.has_succeeded(&run.id) {
                        unrecovered.push(run.clone());
                    }
                }
                _ => {}
            }
        }
        Self {
            runs: within.len() as u32,
            failed: roots.len() as u32,
            unrecovered,
            last_success: last_success(runs),
            trigger: runs.first().and_then(|run| run.trigger.clone()),
            timeline,
        }
    }

    /// One character for each slice of time.
    pub fn strip(&self) -> String {
        let mark = |counts| match counts {
            (&0, &0) => '.',
            (_, &0) => 'o',
            (&0, _) => 'x',
            _ => 'm',
        };
        self.timeline.succeeded.iter().zip(&self.timeline.failed).map(mark).collect()
    }
}

pub fn last_success(runs: &[Arc<SourceRun>]) -> Option<Timestamp> {
    runs.iter().find(|run| run.phase() == Phase::Succeeded).map(|run| run.started)
}
