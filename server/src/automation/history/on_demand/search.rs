//! What a search needs beside the fields of new runs: failures' causes, and what an upgrade has made out of date.

use std::ops::Range;
use std::time::Duration;

use flowdesk_shared::answer::{Omission, Part};

use super::{FlowRead, OnDemand, wait_for};
use crate::automation::history::Scope;
use crate::automation::sources::{Access, PATIENCE};
use crate::support::error::{Kind, Result};
use crate::support::omission::OmissionBuilder;
use crate::support::text::counted;
use crate::support::time::now_ms;

const KEY_PATIENCE: Duration = Duration::from_secs(4);

impl OnDemand {
    /// Names what is still lacking. For many flows it leaves the reading to the reader, which keeps to its rate.
    pub async fn for_search(&self, access: &Access, mut scope: Scope, period: &Range<i64>) -> Result<Vec<Omission>> {
        let (began, mut flow_reads) = (now_ms(), Vec::new());
        let undiagnosed = async |scope: &Scope| {
            let flows = scope.part(|flow| !flow.is_deleted).readable_flows();
            let due = self.fetcher.store.flows_to_diagnose(&flows, period, began).await?;
            Result::<_>::Ok(Vec::from_iter(due.into_iter().filter(|(_, is_new)| *is_new).map(|(flow, _)| flow)))
        };
        let (mut unexplained, is_watching) = (undiagnosed(&scope).await?, self.fetcher.settings.is_watching());
        for flow in scope.readable() {
            let reads_causes = unexplained.contains(&flow.number) && (scope.is_small() || !is_watching);
            let reads_fields = flow.has_outdated_fields() && (scope.is_named || !is_watching);
            if reads_causes || reads_fields {
                let (causes, fields) = (self.causes.clone(), self.fields.clone());
                let (access, own, period) = (access.clone(), flow.clone(), period.clone());
                let work = async move {
                    let has_time = || access.began.elapsed() < PATIENCE;
                    while reads_causes && has_time() && !causes.diagnose_some(&access, &own, &period, began).await? {}
                    while reads_fields && has_time() && !fields.read_outdated(&access, &own).await? {}
                    Ok(())
                };
                flow_reads.push(self.begin(flow, "search", true, Box::pin(work)).await);
            }
        }
        let mut omissions = Vec::from_iter(self.keys(access, &scope, KEY_PATIENCE).await);
        if !flow_reads.is_empty() {
            wait_for(&flow_reads, access, PATIENCE).await;
            self.reload(&mut scope).await?;
            unexplained = undiagnosed(&scope).await?;
        }
        let error = flow_reads.iter().filter_map(FlowRead::error).find(|error| error.kind != Kind::Slow);
        let outdated = scope.readable().filter(|flow| flow.has_outdated_fields()).count();
        for (part, what, flows) in [
            (Part::Causes, "The causes of some failures", unexplained.len()),
            (Part::Fields, "XML, files' names and fetched items of runs from before the upgrade", outdated),
        ] {
            let missing = OmissionBuilder::new(part, format!("{what}, in {}", counted(flows, "flow"))).count(flows);
            match &error {
                _ if flows == 0 => {}
                Some(error) => omissions.push(missing.after(error)),
                None => omissions.push(missing.loading()),
            }
        }
        Ok(omissions)
    }
}
