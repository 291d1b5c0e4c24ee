//! The flows that earlier pages of a list had to do without.
//!
//! A later page begins below those flows' newest runs, so it cannot deliver them. It must go on saying so.

use flowdesk_shared::answer::{Omission, Part};
use flowdesk_shared::problem::Code;
use flowdesk_shared::runs::Flow;
use serde::{Deserialize, Serialize};

use crate::automation::inspect::diagnosis::short_hash;
use crate::support::omission::OmissionBuilder;

/// A cursor has little room.
const FLOWS_NAMED: usize = 4;
const WHY: &str = "Earlier pages were made without them. Start again without cursor to get them.";

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Missed {
    /// A hash of each flow's id, and why it was missed.
    flows: Vec<(String, Code)>,
    others: Option<Code>,
}

impl Missed {
    /// `flow` is `None` where the flows themselves could not be listed.
    pub fn add(&mut self, flow: Option<&Flow>, omission: &Omission) {
        let code = omission.code.unwrap_or(Code::Slow);
        match flow {
            Some(flow) if self.code_for(flow).is_some() => {}
            Some(flow) if self.flows.len() < FLOWS_NAMED => self.flows.push((short_hash(&flow.id), code)),
            _ => self.others = self.others.or(Some(code)),
        }
    }

    pub fn of_flow(&self, flow: &Flow) -> Option<Omission> {
        self.code_for(flow)
            .map(|code| OmissionBuilder::runs_of(&flow.name).because(code, format!("Newer runs may be missing. {WHY}")))
    }

    pub fn of_others(&self) -> Option<Omission> {
        self.others.map(|code| OmissionBuilder::new(Part::Runs, "Newer runs of some flows").because(code, WHY))
    }

    fn code_for(&self, flow: &Flow) -> Option<Code> {
        self.flows.iter().find(|(hash, _)| *hash == short_hash(&flow.id)).map(|(_, code)| *code)
    }
}
