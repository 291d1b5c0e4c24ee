//! Schemas in the small subset that every host accepts: no `$schema`, `$ref`, unions or number formats.

use rmcp::model::JsonObject;
use schemars::generate::SchemaSettings;
use schemars::transform::RecursiveTransform;
use schemars::{JsonSchema, Schema};
use serde_json::Value;

pub fn input<T: JsonSchema>() -> JsonObject {
    root(settings().into_generator().into_root_schema_for::<T>())
}

/// Only the shape. Comments and bounds would triple the size of `tools/list`, which hosts give to the model.
pub fn output<T: JsonSchema>() -> JsonObject {
    let shape_only = RecursiveTransform(|schema: &mut Schema| remove(schema, &["description", "minimum", "maximum"]));
    root(settings().for_serialize().with_transform(shape_only).into_generator().into_root_schema_for::<T>())
}

fn settings() -> SchemaSettings {
    SchemaSettings::draft07()
        .with(|settings| (settings.inline_subschemas, settings.meta_schema) = (true, None))
        .with_transform(RecursiveTransform(simplify))
}

fn root(mut schema: Schema) -> JsonObject {
    // A type's own comment is for programmers.
    schema.remove("description");
    std::mem::take(schema.ensure_object())
}

fn simplify(schema: &mut Schema) {
    drop_null(schema);
    list_choices(schema);
    remove(schema, &["title", "format", "default"]);
    if let Some(Value::String(description)) = schema.get_mut("description") {
        *description = description.split_whitespace().collect::<Vec<_>>().join(" ");
    }
}

/// What is optional is left out, never null.
fn drop_null(schema: &mut Schema) {
    if let Some([Value::Object(some), none]) = schema.get("anyOf").and_then(Value::as_array).map(Vec::as_slice)
        && none["type"] == "null"
    {
        for (key, value) in some.clone() {
            schema.ensure_object().entry(key).or_insert(value);
        }
        schema.remove("anyOf");
    }
    if let Some(Value::Array(types)) = schema.get("type") {
        let only = types.iter().find(|name| *name != "null").cloned().unwrap_or_default();
        schema.insert("type".into(), only);
    }
    if let Some(Value::Array(choices)) = schema.get_mut("enum") {
        choices.retain(|choice| !choice.is_null());
    }
}

/// An enum whose variants have comments comes as a union of constants.
fn list_choices(schema: &mut Schema) {
    let Some(Value::Array(variants)) = schema.get("oneOf") else { return };
    let names =
        |variant: &Value| variant["enum"].as_array().cloned().or_else(|| Some(vec![variant.get("const")?.clone()]));
    if let Some(names) = variants.iter().map(names).collect::<Option<Vec<_>>>() {
        schema.remove("oneOf");
        schema.insert("type".into(), "string".into());
        schema.insert("enum".into(), names.concat().into());
    }
}

fn remove(schema: &mut Schema, keys: &[&str]) {
    for key in keys {
        schema.remove(*key);
    }
}
