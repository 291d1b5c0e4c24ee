//! Input schemas in the small subset that every host accepts: no `$schema`, `$ref`, unions or number formats.

use rmcp::model::JsonObject;
use schemars::generate::SchemaSettings;
use schemars::transform::RecursiveTransform;
use schemars::{JsonSchema, Schema};
use serde_json::Value;

use crate::text::one_line;

pub fn of<T: JsonSchema>() -> JsonObject {
    let settings =
        SchemaSettings::draft07().with(|settings| (settings.inline_subschemas, settings.meta_schema) = (true, None));
    let mut schema = settings.with_transform(RecursiveTransform(flatten)).into_generator().into_root_schema_for::<T>();
    // A type's own comment is for programmers.
    schema.remove("description");
    std::mem::take(schema.ensure_object())
}

/// An optional argument is left out, never null.
fn flatten(schema: &mut Schema) {
    for key in ["title", "format", "default"] {
        schema.remove(key);
    }
    if let Some(Value::Array(types)) = schema.get("type") {
        let only = types.iter().find(|name| *name != "null").cloned().unwrap_or_default();
        schema.insert("type".into(), only);
    }
    if let Some(Value::Array(choices)) = schema.get_mut("enum") {
        choices.retain(|choice| !choice.is_null());
    }
    if let Some(Value::String(description)) = schema.get_mut("description") {
        *description = one_line(description);
    }
}
