//! Counts one flow's runs in a period.

use std::collections::HashSet;
use std::sync::Arc;

use flowdesk_shared::health::{TIMELINE_SLICES, Timeline};
use flowdesk_shared::plans::SkipReason;
use flowdesk_shared::runs::Phase;
use jiff::Timestamp;

use crate::recovery::{Chains, skips};
use crate::sources::SourceRun;
use crate::store::ledger::Attempt;

#[derive(Clone, Copy)]
pub struct Period {
    pub since: Timestamp,
    pub until: Timestamp,
}

#[derive(Clone)]
pub struct Tally {
    pub runs: u32,
    /// Chains with a failure.
    pub failed: u32,
    pub unrecovered: Vec<Unrecovered>,
    pub last_success: Option<Timestamp>,
    pub trigger: Option<String>,
    pub timeline: Timeline,
    pub as_of: Timestamp,
}

/// The latest failure of a chain in which nothing has succeeded.
#[derive(Clone)]
pub struct Unrecovered {
    pub run: Arc<SourceRun>,
    /// Why a plan would leave it out.
    pub skip: Option<SkipReason>,
}

pub fn empty_timeline() -> Timeline {
    Timeline { succeeded: vec![0; TIMELINE_SLICES], failed: vec![0; TIMELINE_SLICES] }
}

impl Tally {
    /// `runs` are newest first, and may go back further than the period.
    pub fn new(
        runs: &[Arc<SourceRun>],
        attempts: &[Attempt],
        flow_is_on: bool,
        period: Period,
        as_of: Timestamp,
    ) -> Self {
        let chains = Chains::new(runs, attempts);
        let (mut count, mut timeline, mut roots, mut unrecovered) = (0, empty_timeline(), HashSet::new(), Vec::new());
        for run in runs {
            let time = run.failed_at().unwrap_or(run.started);
            if time < period.since {
                continue;
            }
            count += 1;
            let share = time.duration_since(period.since).div_duration_f64(period.until.duration_since(period.since));
            let slice = ((share * TIMELINE_SLICES as f64) as usize).min(TIMELINE_SLICES - 1);
            match run.phase() {
                Phase::Succeeded => timeline.succeeded[slice] += 1,
                Phase::Failed => {
                    timeline.failed[slice] += 1;
                    if roots.insert(chains.root(&run.id)) && !chains.has_succeeded(&run.id) {
                        unrecovered
                            .push(Unrecovered { run: run.clone(), skip: skips::reason(run, &chains, flow_is_on) });
                    }
                }
                _ => {}
            }
        }
        Self {
            runs: count,
            failed: roots.len() as u32,
            unrecovered,
            last_success: runs.iter().find(|run| run.phase() == Phase::Succeeded).map(|run| run.started),
            trigger: runs.first().and_then(|run| run.trigger.clone()),
            timeline,
            as_of,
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
