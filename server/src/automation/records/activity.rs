//! Who did what: a table of its own, read together with the ledger and the plans' events.

use flowdesk_shared::decisions::ActivityKind;
use flowdesk_shared::findings::FindingKind;
use uuid::Uuid;

use crate::model::flow_key::FlowKey;
use crate::platform::store::{Store, Write, name_of};
use crate::support::error::Result;
use crate::support::time::now_ms;

/// Stands for a person in what the server does by itself.
pub const BY_SERVER: &str = "Flowdesk";

/// And for whoever has the command line.
pub const BY_OPERATOR: &str = "Operator";

pub struct NewActivity {
    pub flow: FlowKey,
    pub what: ActivityKind,
    pub by: String,
    pub run_id: Option<String>,
    pub finding: Option<FindingKind>,
    /// Its id.
    pub cause: Option<String>,
    pub note: Option<String>,
    pub muted_from: Option<i64>,
    pub muted_until: Option<i64>,
    pub assignee: Option<String>,
}

impl NewActivity {
    pub fn new(flow: FlowKey, what: ActivityKind, by: &str) -> Self {
        Self {
            flow,
            what,
            by: by.into(),
            run_id: None,
            finding: None,
            cause: None,
            note: None,
            muted_from: None,
            muted_until: None,
            assignee: None,
        }
    }
}

impl Store {
    pub async fn add_activity(&self, activity: NewActivity) -> Result<()> {
        let mut write = self.write().await?;
        write.add_activity(&[activity]).await?;
        write.commit().await
    }
}

impl Write {
    pub async fn add_activity(&mut self, all: &[NewActivity]) -> Result<()> {
        let columns = [
            "source",
            "environment",
            "flow_id",
            "id",
            "run_id",
            "what",
            "finding",
            "note",
            "muted_until",
            "by_name",
            "at",
            "cause",
            "muted_from",
            "assignee",
        ];
        let at = now_ms();
        self.insert_all("activity", &columns, all, |row, _, new| {
            let row = new.flow.bound_to(row).bind(Uuid::new_v4().simple().to_string()).bind(new.run_id.clone());
            let row = row.bind(name_of(new.what)).bind(new.finding.map(name_of)).bind(new.note.clone());
            row.bind(new.muted_until)
                .bind(&new.by)
                .bind(at)
                .bind(new.cause.clone())
                .bind(new.muted_from)
                .bind(new.assignee.clone())
        })
        .await
    }
}
