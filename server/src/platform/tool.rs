//! The server's half of a tool. A feature answers its own tools, and knows nothing of the protocol.

use std::sync::Arc;

use flowdesk_shared::{Effect, Tool};
use mcp_app_server::Showing;
use schemars::JsonSchema;

use crate::platform::identity::Caller;
use crate::support::error::Result;
use crate::support::lines::Lines;

/// A tool that is answered from an `S`.
pub trait Serve<S>: Tool<Args: JsonSchema, Output: JsonSchema> {
    const TITLE: &str;
    /// For the model. Hosts cut it at 1,024 characters.
    const DESCRIPTION: &str;
    const SHOWING: Showing = Showing::View;

    fn answer(state: &S, caller: Caller, args: Self::Args) -> impl Future<Output = Answered<Self>> + Send;
}

/// Where a feature adds its tools.
pub trait Tools<S> {
    fn add<T: Serve<S>>(&mut self) -> &mut Self;
}

pub type Answered<T> = Result<Answer<<T as Tool>::Output>>;

/// In both channels, each of which stands alone.
pub struct Answer<T> {
    pub output: Arc<T>,
    pub text: Lines,
    pub refresh: Refresh,
}

impl<T> Answer<T> {
    pub fn new(refresh: Refresh, output: impl Into<Arc<T>>, as_text: impl FnOnce(&T) -> Lines) -> Self {
        let output = output.into();
        Self { text: as_text(&output), output, refresh }
    }
}

/// The read-only call with which a widget gets the current state of what an answer shows.
pub struct Refresh(pub String);

impl Refresh {
    pub fn with<T: Tool>(args: &T::Args) -> Self {
        const { assert!(matches!(T::EFFECT, Effect::Reads), "a widget refreshes without asking") };
        Self(format!("{} {}", T::NAME, serde_json::to_string(args).expect("arguments have only string keys")))
    }
}
