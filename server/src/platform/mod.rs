//! What any server needs. It knows nothing of runs or orders.

pub mod cache;
pub mod identity;
pub mod jobs;
pub mod net;
pub mod outbox;
pub mod store;
pub mod table;
pub mod tool;
