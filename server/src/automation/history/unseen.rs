//! The runs and fields that no reading of a scope's flows can show.

use std::collections::BTreeMap;

use flowdesk_shared::answer::{Omission, Part};
use flowdesk_shared::problem::Code;
use flowdesk_shared::runs::{Phase, Status};

use super::{HOUR_MS, Scope};
use crate::automation::history::queries::Sweep;
use crate::automation::inspect::run_data::RunDataMode;
use crate::automation::sources::{FEED_PAGE, Retention, only_recorded};
use crate::support::omission::OmissionBuilder;
use crate::support::text::{counted, first_names};
use crate::support::time::{from_ms, now_ms};

/// Older runs count as loading if they take no more requests than this.
const FEW_PAGES: i64 = 20;

impl Scope {
    /// No runs must not look like no failures.
    pub fn unseen_runs(&self) -> Vec<Omission> {
        let (sweeps, mut all) = (self.sweeps(), Vec::from_iter(self.stateless_flows()));
        if let Some(time) = sweeps.values().map(|sweep| sweep.settled_until).min() {
            let why = format!(
                "Dataverse records runs up to an hour late, so those since {:.0} may be missing. It shows no failing trigger.",
                from_ms(time)
            );
            all.push(OmissionBuilder::new(Part::Runs, "The latest runs").because(Code::Late, why));
        }
        for ((environment, _), sweep) in sweeps {
            let missing = || OmissionBuilder::runs_of(environment);
            all.extend(sweep.gap.iter().map(|gap| {
                missing().because(
                    Code::Gap,
                    format!(
                        "Dataverse reports that it has not recorded some runs: {} at {:.0}.",
                        gap.code,
                        from_ms(gap.at)
                    ),
                )
            }));
            all.extend(
                sweep
                    .unchecked
                    .iter()
                    .map(|why| missing().because(why.code, format!("Gaps were not looked for. {}", why.message))),
            );
            all.extend((!sweep.is_whole).then(|| self.older_than(environment, sweep)));
        }
        all
    }

    /// Those of the readable flows, by environment and by whether they are the desktop flows'.
    pub fn sweeps(&self) -> BTreeMap<(&str, bool), &Sweep> {
        self.readable()
            .filter_map(|flow| Some(((&*flow.environment, flow.flow.desktop), flow.sweep.as_deref()?)))
            .collect()
    }

    fn older_than(&self, environment: &str, sweep: &Sweep) -> Omission {
        let flows = self.readable().filter(|flow| flow.environment == environment).count();
        let missing =
            OmissionBuilder::new(Part::OlderRuns, format!("Runs before {:.0}", from_ms(sweep.from))).count(flows);
        let hours_left = (sweep.from - now_ms() + Retention::of("dataverse").kept_ms) / HOUR_MS;
        match hours_left * sweep.runs_an_hour <= FEW_PAGES * FEED_PAGE {
            true => missing.loading(),
            false => missing
                .because(Code::TooMany, "They are read bit by bit, within Flowdesk's share of Dataverse's requests."),
        }
    }

    fn stateless_flows(&self) -> Option<Omission> {
        let flows: Vec<_> = self.flows.iter().filter(|flow| flow.flow.stateless && !flow.is_deleted).collect();
        let missing = match flows[..] {
            [] => return None,
            [only] => OmissionBuilder::runs_of(&only.flow.name),
            _ => OmissionBuilder::new(Part::Runs, counted(flows.len(), "stateless workflow")).count(flows.len()),
        };
        Some(
            missing
                .because(Code::Stateless, "A stateless workflow keeps no run history, so its failures cannot be seen."),
        )
    }

    /// For a search among the runs of this status: the flows whose own `runData` leaves some of them out.
    pub fn unstored_fields(&self, status: Option<&Status>) -> Option<Omission> {
        if self.source.only_records() && !self.flows.is_empty() {
            return Some(OmissionBuilder::new(Part::Fields, "The runs' trigger data").after(&only_recorded()));
        }
        let flows = Vec::from_iter(self.readable().filter(|flow| match flow.run_data.unwrap_or_default() {
            RunDataMode::All => false,
            RunDataMode::Failed => status.is_none_or(|status| status.phase() != Phase::Failed),
            RunDataMode::Off => true,
        }));
        let names = first_names(flows.iter().map(|flow| &flow.flow.name), flows.len());
        let missing = OmissionBuilder::new(Part::Fields, format!("Trigger data of {names}")).count(flows.len());
        let why = "The operator has chosen not to store it (runData), so those runs are not found by it.";
        (!flows.is_empty()).then(|| missing.because(Code::NotAvailable, why))
    }
}
