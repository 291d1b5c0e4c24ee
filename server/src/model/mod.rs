//! Runs, definitions, links and ids, as plain data.

pub mod definition;
pub mod expectation;
pub mod flow_key;
pub mod link;
pub mod source_run;
pub mod team;
pub mod twins;
pub mod workflow_id;
