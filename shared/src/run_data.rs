//! The business data of one run: what its trigger and its steps received and gave.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::is_default;

/// Stands in the place of a secret.
pub const HIDDEN: &str = "[hidden]";

#[cfg(feature = "schemars")]
type Object = serde_json::Map<String, Value>;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
pub struct Trigger {
    pub name: String,
    /// Always an object: the trigger's body, or `{body}` if that is no object. Of a forgotten run, its stored fields.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[cfg_attr(feature = "schemars", schemars(with = "Option<Object>"))]
    pub data: Option<Value>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub withheld: Option<Withheld>,
    /// The trigger carries only an id. A later step fetches the item.
    #[serde(default, skip_serializing_if = "is_default")]
    pub id_only: bool,
    /// Of a failure: whether `run_flow` can send its data again with corrections.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub correctable: Option<bool>,
    /// If it can: the fields of the trigger's schema that have no value in `data`.
    #[serde(default, skip_serializing_if = "is_default")]
    pub unset: Vec<UnsetField>,
    /// If it cannot: where the item itself can be corrected, if the trigger names that.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub item_url: Option<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
pub struct UnsetField {
    /// Its name, after those of the objects around it.
    pub path: Vec<String>,
    /// As in JSON Schema, such as `string`.
    #[serde(rename = "type")]
    pub kind: String,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
pub struct StepData {
    pub name: String,
    /// The loop iteration that this is about, such as `Apply_to_each[3]`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub iteration: Option<String>,
    /// How many there are, if that is known.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub iterations: Option<u32>,
    /// The iterations before and after this one, through all its loops.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub previous: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub next: Option<String>,
    /// The step, or this iteration of it, did not run, and so has no data.
    #[serde(default, skip_serializing_if = "is_default")]
    pub skipped: bool,
    /// Why, in the service's words, if it says.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub skip_reason: Option<String>,
    /// Always an object; anything else stands in `{value}`.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[cfg_attr(feature = "schemars", schemars(with = "Option<Object>"))]
    pub inputs: Option<Value>,
    /// Always an object; anything else stands in `{value}`.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[cfg_attr(feature = "schemars", schemars(with = "Option<Object>"))]
    pub outputs: Option<Value>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub inputs_withheld: Option<Withheld>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub outputs_withheld: Option<Withheld>,
}

/// Why data is not shown, or not all of it.
// As with `Code`, a schema lists none of these.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema), schemars(with = "String"))]
#[serde(rename_all = "camelCase")]
pub enum Withheld {
    /// The flow's maker has secured it.
    Secured,
    /// It is larger than 256 KiB, and was not read.
    TooLarge,
    /// It is shown in part.
    Cut,
    /// The operator has turned it off, for the server or for the flow.
    Off,
    /// The service no longer hands it out.
    Expired,
    /// It could not be read, and `incomplete` says why. Also stands for a reason of a later release.
    #[serde(other)]
    Unknown,
}

/// The child flow's run from which a run has its cause.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
pub struct FailedChild {
    /// The parent's step that called it.
    pub step: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub iteration: Option<String>,
    pub run_id: String,
    pub flow: String,
    pub flow_id: String,
}
