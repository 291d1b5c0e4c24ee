//! Tells whether the classic API and Dataverse mean the same flow.

use std::collections::HashMap;

use flowdesk_shared::runs::Flow;
use url::Url;

/// The same for an organisation's own address and its API's.
pub fn organisation(url: &Url) -> Option<String> {
    url.domain().map(|host| host.replacen(".api.", ".", 1))
}

/// A solution's flow has the same id in every environment that it is deployed to.
pub fn are_twins(a: &Flow, b: &Flow) -> bool {
    let is_elsewhere = a.organisation.as_ref().zip(b.organisation.as_ref()).is_some_and(|(a, b)| a != b);
    a.workflow_id.is_some() && a.workflow_id == b.workflow_id && !is_elsewhere
}

/// One source's flows, each with a value.
pub struct Twins<'a, T>(HashMap<&'a Option<String>, Vec<(&'a Flow, T)>>);

impl<'a, T> Twins<'a, T> {
    pub fn among(flows: impl IntoIterator<Item = (&'a Flow, T)>) -> Self {
        let mut by_id = HashMap::<_, Vec<_>>::new();
        for (flow, value) in flows.into_iter().filter(|(flow, _)| flow.workflow_id.is_some()) {
            by_id.entry(&flow.workflow_id).or_default().push((flow, value));
        }
        Self(by_id)
    }

    pub fn of(&self, flow: &Flow) -> Option<&T> {
        self.0.get(&flow.workflow_id)?.iter().find(|(other, _)| are_twins(flow, other)).map(|(_, value)| value)
    }
}
