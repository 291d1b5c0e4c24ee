//! Resubmitting or cancelling many runs: planned first, sent by the server, watched from the chat.

mod cancelling;
mod candidate;
mod collect;
mod context;
mod dispatch;
mod filter;
mod find;
mod group;
mod item;
mod lease;
mod narrow;
mod needless;
mod observe;
pub mod queries;
mod report;
mod runner;
mod service;
mod setbacks;
mod stop_all;
mod subjects;
mod summary;
pub mod text;
mod tools;

use context::PlanContext;
pub use service::Plans;
pub use tools::add_tools;
