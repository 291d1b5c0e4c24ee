//! Resubmitting many runs: planned first, sent by the server, watched from the chat.

mod candidate;
mod collect;
mod dispatch;
mod fresh;
mod group;
mod item;
mod lease;
mod narrow;
mod observe;
mod report;
mod runner;
mod selection;
mod service;
mod setbacks;
mod subjects;
mod summary;

use std::time::Duration;

pub use collect::Collector;
pub use dispatch::Dispatcher;
pub use group::Grouper;
pub use item::ItemSender;
pub use observe::Observer;
pub use report::PlanReports;
pub use runner::PlanRunner;
pub use service::Plans;

#[derive(Clone, Copy)]
pub struct Settings {
    /// Between two resubmissions, of all plans together.
    pub resubmit_interval: Duration,
    pub trial_timeout: Duration,
}
