//! The ways in which a run is started.

use std::sync::Arc;

use super::{Link, SourceRun};

pub enum Start {
    Resubmission(Arc<SourceRun>),
    /// With the step's name.
    FromStep(Arc<SourceRun>, String),
    /// With the trigger's name.
    Schedule(String),
    /// To an HTTP trigger's address.
    Request(Link, TriggerRequest),
}

/// What an HTTP trigger is sent. Not `Debug`, since it has a run's data with all its secrets.
#[derive(Clone, Default)]
pub struct TriggerRequest {
    pub method: reqwest::Method,
    /// JSON.
    pub body: Option<String>,
    pub headers: Vec<(String, String)>,
    pub query: Vec<(String, String)>,
}
