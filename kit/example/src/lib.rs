//! The tool, as the server and the view both know it.

use mcp_app_tool::tool;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

tool!(Roll = "roll", Reads, Die => Rolled);

#[derive(Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Die {
    /// Six, unless given.
    pub sides: Option<u8>,
}

#[derive(Clone, Serialize, Deserialize, JsonSchema)]
pub struct Rolled {
    pub pips: u8,
}
