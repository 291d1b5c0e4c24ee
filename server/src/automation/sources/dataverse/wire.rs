//! The rows of the tables `workflow`, `flowrun`, `flowsession` and `flowevent`, after Microsoft's entity reference.

use flowdesk_shared::runs::{Flow, Status};
use flowdesk_shared::status::FlowState;
use serde::Deserialize;
use serde_json::Value;

use crate::automation::sources::engine::wire::{NAME_CHARS, read_time};
use crate::automation::sources::power_automate::read_connections;
use crate::automation::sources::{Failure, FlowDetails, Gap, SourceRun};
use crate::support::secrets::showable;
use crate::support::text::tidy;

pub const FLOW_COLUMNS: &str = "workflowid,name,category,statecode,modifiedon,_ownerid_value";
pub const CLOUD: i64 = 5;
pub const DESKTOP: i64 = 6;

/// One table of runs.
pub struct RunTable {
    pub set: &'static str,
    pub privilege: &'static str,
    pub columns: &'static str,
    pub started: &'static str,
    pub ended: &'static str,
    pub has_failed: &'static str,
}

pub const CLOUD_RUNS: RunTable = RunTable {
    set: "flowruns",
    privilege: "prvReadflowrun",
    columns: "name,status,starttime,endtime,errorcode,errormessage,workflowid,_workflow_value",
    started: "starttime",
    ended: "endtime",
    has_failed: "status eq 'Failed'",
};
pub const DESKTOP_RUNS: RunTable = RunTable {
    set: "flowsessions",
    privilege: "prvReadflowsession",
    columns: "flowsessionid,statuscode,startedon,completedon,errorcode,errormessage,_regardingobjectid_value",
    started: "startedon",
    ended: "completedon",
    has_failed: "statuscode ge 8",
};

#[derive(Deserialize)]
pub struct Workflow {
    pub workflowid: String,
    name: Option<String>,
    category: Option<i64>,
    statecode: Option<i64>,
    modifiedon: Option<String>,
    #[serde(rename = "_ownerid_value@OData.Community.Display.V1.FormattedValue")]
    owner_name: Option<String>,
    #[serde(rename = "_ownerid_value")]
    owner: Option<String>,
    /// JSON.
    clientdata: Option<String>,
}

/// Of either table.
#[derive(Deserialize)]
pub struct Run {
    name: Option<String>,
    flowsessionid: Option<String>,
    status: Option<String>,
    statuscode: Option<i64>,
    #[serde(alias = "startedon")]
    starttime: Option<String>,
    #[serde(alias = "completedon")]
    endtime: Option<String>,
    errorcode: Option<String>,
    errormessage: Option<String>,
    #[serde(rename = "_workflow_value", alias = "_regardingobjectid_value")]
    flow: Option<String>,
    workflowid: Option<String>,
}

#[derive(Deserialize)]
pub struct Event {
    eventcode: Option<String>,
    createdon: Option<String>,
}

impl Workflow {
    pub fn flow(&self) -> Flow {
        let id = self.workflowid.to_lowercase();
        Flow {
            name: tidy(self.name.as_ref().unwrap_or(&id), NAME_CHARS),
            state: match self.statecode {
                Some(0) => FlowState::Stopped,
                Some(2) => FlowState::Suspended,
                _ => FlowState::Started,
            },
            cannot_switch: true,
            desktop: self.category == Some(DESKTOP),
            owner: self.owner.clone(),
            owner_name: self.owner_name.as_ref().map(|name| tidy(name, NAME_CHARS)),
            modified: read_time(self.modifiedon.clone()),
            workflow_id: Some(id.clone()),
            id,
            ..Flow::default()
        }
    }

    /// A desktop flow's `clientdata` is no definition.
    pub fn into_details(self) -> FlowDetails {
        let flow = self.flow();
        let data = self.clientdata.filter(|_| !flow.desktop).and_then(|json| serde_json::from_str::<Value>(&json).ok());
        let mut properties = data.and_then(|mut data| data.get_mut("properties").map(Value::take)).unwrap_or_default();
        FlowDetails {
            connections: read_connections(&properties["connectionReferences"]),
            definition: properties.get_mut("definition").map(Value::take).unwrap_or_default(),
            last_modified: flow.modified,
            workflow_entity_id: flow.workflow_id.clone(),
            ..flow.into()
        }
    }
}

impl Run {
    /// With its flow's id. A desktop run that is still queued has no start.
    pub fn into_run(self) -> Option<(String, SourceRun)> {
        let status = match (self.status.as_deref(), self.statuscode) {
            (Some("Success"), _) | (None, Some(4)) => Status::Succeeded,
            (Some(name), _) => tidy(name, 40).into(),
            (None, Some(2)) => Status::Running,
            (None, Some(3)) => "Waiting".into(),
            (None, Some(7)) => Status::Cancelled,
            (None, Some(8 | 9)) => Status::Failed,
            (None, Some(10)) => "TimedOut".into(),
            (None, _) => Status::NotSpecified,
        };
        let run = SourceRun {
            id: self.flowsessionid.or(self.name)?,
            status,
            started: read_time(self.starttime)?,
            ended: read_time(self.endtime),
            error: failure(self.errorcode.unwrap_or_default(), self.errormessage.unwrap_or_default()),
            ..SourceRun::default()
        };
        Some((self.flow.or(self.workflowid)?.to_lowercase(), run))
    }
}

/// A cloud run's message may be the engine's error as JSON.
fn failure(code: String, message: String) -> Option<Failure> {
    let json: Value = serde_json::from_str(&message).unwrap_or_default();
    let error = json.get("error").unwrap_or(&json);
    let (code, message) = (error["code"].as_str().unwrap_or(&code), error["message"].as_str().unwrap_or(&message));
    (!code.is_empty() || !message.is_empty()).then(|| Failure { code: tidy(code, 80), message: showable(message) })
}

impl Event {
    /// Some events say that recording is on again.
    pub fn into_gap(self) -> Option<Gap> {
        let code = self.eventcode.filter(|code| !code.contains("NotEqual") && !code.contains("Enabled"))?;
        Some(Gap { code: tidy(&code, 80), at: read_time(self.createdon)?.as_millisecond() })
    }
}
