//! An MCP tool as a type. The server's listing, both schemas and the view's calls all come from it.
#![warn(missing_docs)]

use serde::Serialize;
use serde::de::DeserializeOwned;

/// Usually declared with [`tool!`].
pub trait Tool: 'static {
    /// As hosts call it.
    const NAME: &'static str;
    /// What a call does to the world.
    const EFFECT: Effect;
    /// A struct. It is also the input schema, whose descriptions are the fields' comments.
    type Args: Clone + PartialEq + Serialize + DeserializeOwned + Send + Sync + 'static;
    /// A struct. It is `structuredContent` and the output schema.
    type Output: Clone + Serialize + DeserializeOwned + Send + Sync + 'static;
}

/// What a call does to the world.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Effect {
    /// Changes nothing.
    Reads,
    /// Hosts ask the user before the model may call it.
    Writes,
    /// Writes, and cannot be undone.
    Destroys,
}

/// Declares a unit struct that implements [`Tool`].
///
/// ```
/// # #[derive(Clone, PartialEq, serde::Serialize, serde::Deserialize)] pub struct Die {}
/// # #[derive(Clone, serde::Serialize, serde::Deserialize)] pub struct Rolled {}
/// use mcp_app_tool::{Tool, tool};
///
/// tool!(Roll = "roll", Reads, Die => Rolled);
/// assert_eq!(Roll::NAME, "roll");
/// ```
#[macro_export]
macro_rules! tool {
    ($(#[$doc:meta])* $tool:ident = $name:literal, $effect:ident, $args:ty => $output:ty) => {
        $(#[$doc])*
        #[doc = concat!("The tool `", $name, "`.")]
        #[derive(Clone, Copy, Debug)]
        pub struct $tool;

        impl $crate::Tool for $tool {
            const NAME: &'static str = $name;
            const EFFECT: $crate::Effect = $crate::Effect::$effect;
            type Args = $args;
            type Output = $output;
        }
    };
}
