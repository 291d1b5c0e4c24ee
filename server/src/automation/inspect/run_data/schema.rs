//! Checks a body against its trigger's JSON Schema.

use boon::{Compiler, Draft, ErrorKind, Schemas, SchemeUrlLoader, ValidationError};
use serde_json::Value;

use crate::support::error::{Result, refuse};
use crate::support::text::{quoted, tidy};

const ADDRESS: &str = "urn:trigger";

/// The error quotes no value, since the body and the schema may both hold secrets. A schema that cannot be read leaves
/// the judgement to the service.
pub fn check(schema: &Value, body: &Value) -> Result<()> {
    let (mut compiler, mut schemas) = (Compiler::new(), Schemas::new());
    // With no loader, a `$ref` opens no file.
    compiler.use_loader(Box::new(SchemeUrlLoader::new()));
    compiler.set_default_draft(Draft::V4);
    let Ok(()) = compiler.add_resource(ADDRESS, schema.clone()) else { return Ok(()) };
    let Ok(compiled) = compiler.compile(ADDRESS, &mut schemas) else { return Ok(()) };
    let Err(error) = schemas.validate(body, compiled) else { return Ok(()) };
    let ValidationError { instance_location, kind, .. } = innermost(&error);
    let (member, why) = match kind {
        ErrorKind::Required { want } => (want.first().map(ToString::to_string), "is required".into()),
        ErrorKind::AdditionalProperties { got } => (got.first().map(ToString::to_string), "is not allowed".into()),
        ErrorKind::Type { want, .. } => {
            (None, format!("must be of the type {}", Vec::from_iter(want.iter().map(|it| it.to_string())).join(" or ")))
        }
        _ => (None, format!("breaks the rule {}", kind.keyword_path().map_or("", |path| path.keyword))),
    };
    let pointer = instance_location.to_string();
    let names = pointer.split('/').skip(1).map(|name| name.replace("~1", "/").replace("~0", "~"));
    let field = tidy(&Vec::from_iter(names.chain(member)).join("."), 200);
    let name = if field.is_empty() { "The body".into() } else { format!("The field {}", quoted(&field)) };
    refuse!(InvalidField(field), "{name} {why}, by the trigger's schema. Nothing was sent.")
}

fn innermost<'e, 's, 'v>(error: &'e ValidationError<'s, 'v>) -> &'e ValidationError<'s, 'v> {
    error.causes.first().map_or(error, innermost)
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn the_field_is_named_and_its_value_is_not() {
        let line = json!({"type": "object", "properties": {"unit": {"enum": ["kg"]}}, "required": ["unit"]});
        let schema = json!({"type": "object", "properties": {"a/b": {"type": "number"}, "lines": {"items": line}}});
        for (body, field) in [
            (json!({"a/b": "secret"}), "a/b"),
            (json!({"lines": [{"unit": "kg"}, {}]}), "lines.1.unit"),
            (json!({"lines": [{"unit": "secret"}]}), "lines.0.unit"),
        ] {
            let error = check(&schema, &body).unwrap_err();
            assert_eq!((error.problem.detail.unwrap(), error.message.contains("secret")), (field.into(), false));
        }
        assert!(check(&schema, &json!({"a/b": 1})).is_ok() && check(&Value::Null, &json!(1)).is_ok());
    }
}
