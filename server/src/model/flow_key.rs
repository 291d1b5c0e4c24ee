//! What the ledger and the history know a flow by.

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct FlowKey {
    pub source: &'static str,
    pub environment: String,
    pub flow_id: String,
}

impl FlowKey {
    /// The service ignores the letter case of these ids, so the guard must too.
    pub fn new(source: &'static str, environment: &str, flow_id: &str) -> Self {
        Self { source, environment: environment.to_lowercase(), flow_id: flow_id.to_lowercase() }
    }
}
