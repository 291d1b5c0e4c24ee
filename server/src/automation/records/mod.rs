//! What people have done through Flowdesk. Several features write and read these tables.

pub mod activity;
mod cancellations;
pub mod decisions;
pub mod ledger;
pub mod text;
