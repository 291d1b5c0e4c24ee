//! A tool as a type, from which the server's router, both schemas and the widget's calls all come.

use serde::Serialize;
use serde::de::DeserializeOwned;

pub trait Tool: 'static {
    const NAME: &'static str;
    const EFFECT: Effect;
    /// Also the input schema, whose descriptions are the fields' comments.
    type Args: Clone + PartialEq + Serialize + DeserializeOwned + Send + Sync + 'static;
    /// With the [`Envelope`](crate::answer::Envelope)'s fields beside it, `structuredContent` and the output schema.
    type Output: Clone + Serialize + DeserializeOwned + Send + Sync + 'static;
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Effect {
    Reads,
    /// Hosts ask the user before the model may call it.
    Writes,
    /// Also cannot be undone.
    Destroys,
}

/// Declares a unit struct that implements [`Tool`].
macro_rules! tool {
    ($(#[$doc:meta])* $tool:ident = $name:literal, $effect:ident, $args:ty => $output:ty) => {
        $(#[$doc])*
        #[doc = concat!("The tool `", $name, "`.")]
        #[derive(Clone, Copy, Debug)]
        pub struct $tool;

        impl $crate::tool::Tool for $tool {
            const NAME: &'static str = $name;
            const EFFECT: $crate::tool::Effect = $crate::tool::Effect::$effect;
            type Args = $args;
            type Output = $output;
        }
    };
}
pub(crate) use tool;
