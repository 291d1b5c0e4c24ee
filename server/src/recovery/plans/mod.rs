//! Resubmitting many runs: planned first, sent by the server, watched from the chat.

mod candidate;
mod collect;
mod context;
mod dispatch;
mod find;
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

pub use context::{Context, PlanSource, Settings};
pub use service::Plans;
