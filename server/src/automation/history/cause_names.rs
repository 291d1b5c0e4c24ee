//! Names causes that are known only by their ids.

use std::collections::{BTreeSet, HashMap};

use super::queries::END_OF_TIME;
use super::{History, Scope};
use crate::support::error::Result;
use crate::support::text::clip;

impl History {
    /// By id: the step and the error of the newest such failure that the scope lets its caller read.
    pub async fn cause_names(&self, scope: &Scope, ids: BTreeSet<&str>) -> Result<HashMap<String, String>> {
        if ids.is_empty() {
            return Ok(HashMap::new());
        }
        let (flows, children) = (scope.readable_flows(), self.readable_children(scope, true).await?);
        let mut groups = self.store.ended_failure_groups(&flows, &(0..END_OF_TIME)).await?;
        groups.sort_by_key(|group| group.example);
        let examples = groups.iter().filter_map(|group| Some((*ids.get(group.cause_id(&children)?)?, group.example)));
        let examples: HashMap<_, _> = examples.collect();
        let runs = self.store.runs_numbered(&flows, &Vec::from_iter(examples.values().copied())).await?;
        let name = |(id, number): (&str, _)| {
            let cause = runs.iter().find(|run| run.number == number)?.explanation.as_ref()?.cause(&children)?;
            let parts = [&*cause.action.replace('_', " "), &cause.code, &cause.message].map(str::to_owned);
            let parts = Vec::from_iter(parts.into_iter().filter(|part| !part.is_empty()));
            Some((id.to_owned(), clip(&parts.join(": "), 120)))
        };
        Ok(examples.into_iter().filter_map(name).collect())
    }
}
