//! A trigger's data as fields, and what has been typed into them as a merge patch.

use flowdesk_shared::run_data::{HIDDEN, UnsetField, Withheld};
use flowdesk_shared::runs::RunDetail;
use serde_json::{Map, Value};

use crate::nav::Edit;

/// These stand beside the body's own fields in a trigger's data.
const NOT_OF_BODY: [&str; 3] = ["queries", "relativePathParameters", "{FileName}"];
/// A host would round a longer number.
const EXACT_DIGITS: usize = 15;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Kind {
    Text,
    Number,
    YesOrNo,
    /// An empty list or object.
    Json,
    /// It is not shown as it is, or stands in a list with such a value, which a patch could only replace whole.
    Locked,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Field {
    pub path: Vec<String>,
    pub before: Value,
    pub kind: Kind,
}

#[derive(Clone, Default, PartialEq)]
pub struct Form {
    data: Value,
    /// Those that the error names come first, then the empty ones.
    pub fields: Vec<Field>,
}

impl Field {
    /// As the server names it.
    pub fn name(&self) -> String {
        self.path.join(".")
    }

    pub fn text(&self) -> String {
        match &self.before {
            Value::Null => String::new(),
            Value::String(text) => text.clone(),
            other => other.to_string(),
        }
    }

    /// `None` if the text is no value of its kind. `decimal_mark` is that of the person's language.
    pub fn read(&self, text: &str, decimal_mark: &str) -> Option<Value> {
        match self.kind {
            _ if text == self.text() => Some(self.before.clone()),
            Kind::Text => Some(text.trim().into()),
            _ if text.trim().is_empty() => Some(Value::Null),
            Kind::Number => number(text.trim(), decimal_mark),
            _ => serde_json::from_str(text).ok(),
        }
    }
}

/// Either mark is taken, unless it may part thousands.
fn number(text: &str, decimal_mark: &str) -> Option<Value> {
    let may_part_thousands = !text.contains(decimal_mark) && text.split([',', '.']).skip(1).any(|part| part.len() == 3);
    let number = serde_json::from_str::<Value>(&text.replace(',', ".")).ok().filter(Value::is_number)?;
    (!may_part_thousands && text.len() <= EXACT_DIGITS).then_some(number)
}

impl Form {
    /// `detail` has the trigger as its step, which shows more of its data.
    pub fn new(detail: &RunDetail, edits: &[Edit]) -> Self {
        let outputs = detail.step_data.clone().unwrap_or_default();
        let (mut data, mut fields) = (outputs.outputs.unwrap_or_default(), Vec::new());
        if let Some(members) = data.as_object_mut() {
            members.retain(|name, _| !NOT_OF_BODY.contains(&&**name));
        }
        flatten(Vec::new(), &data, outputs.outputs_withheld == Some(Withheld::Cut), false, &mut fields);
        let unset = detail.trigger.iter().flat_map(|trigger| &trigger.unset);
        let unset = unset.map(|UnsetField { path, kind }| (path, kind_named(kind)));
        for (path, kind) in unset.chain(edits.iter().map(|edit| (&edit.path, Kind::Text))) {
            match fields.iter_mut().find(|field| field.path == *path) {
                Some(field) if field.before.is_null() && field.kind == Kind::Text => field.kind = kind,
                Some(_) => {}
                None => fields.push(Field { path: path.clone(), before: Value::Null, kind }),
            }
        }
        let message = detail.cause.as_ref().map_or("", |cause| &cause.message);
        let words: Vec<_> = message.split(|c: char| !c.is_alphanumeric() && c != '_').collect();
        fields.sort_by_key(|field| {
            (!field.path.last().is_some_and(|name| words.contains(&&**name)), !field.before.is_null())
        });
        Self { data, fields }
    }

    pub fn patch(&self, changes: &[(Field, Value)]) -> Map<String, Value> {
        let mut after = self.data.clone();
        for (field, value) in changes {
            *field.path.iter().fold(&mut after, member) = value.clone();
        }
        difference(&self.data, after).as_object().cloned().unwrap_or_default()
    }
}

fn member<'a>(value: &'a mut Value, name: &String) -> &'a mut Value {
    match name.parse::<usize>().ok().filter(|&index| value.get(index).is_some()) {
        Some(index) => &mut value[index],
        None => {
            if !value.is_object() {
                *value = Map::new().into();
            }
            &mut value[name]
        }
    }
}

fn difference(before: &Value, after: Value) -> Value {
    let Value::Object(members) = after else { return after };
    let changed = members.into_iter().filter(|(name, value)| before[name] != *value);
    changed.map(|(name, value)| (name.clone(), difference(&before[&name], value))).collect()
}

fn kind_named(name: &str) -> Kind {
    match name {
        "number" | "integer" => Kind::Number,
        "boolean" => Kind::YesOrNo,
        "array" | "object" => Kind::Json,
        _ => Kind::Text,
    }
}

fn flatten(path: Vec<String>, value: &Value, is_cut: bool, is_locked: bool, fields: &mut Vec<Field>) {
    let below = |name: String| [path.clone(), vec![name]].concat();
    let is_masked = || [HIDDEN, "[binary, "].iter().any(|mask| value.to_string().contains(mask));
    let kind = match value {
        Value::Object(members) if !members.is_empty() || path.is_empty() => {
            let shown = members.iter().filter(|(name, _)| !(is_cut && *name == "…"));
            return shown.for_each(|(name, member)| flatten(below(name.clone()), member, is_cut, is_locked, fields));
        }
        Value::Array(items) if !items.is_empty() => {
            let is_locked = is_locked || is_cut || is_masked();
            let items = items.iter().enumerate();
            return items.for_each(|(index, item)| flatten(below(index.to_string()), item, is_cut, is_locked, fields));
        }
        _ if is_locked || is_masked() || is_cut && value.as_str().is_some_and(|text| text.ends_with('…')) => {
            Kind::Locked
        }
        Value::Number(_) => Kind::Number,
        Value::Bool(_) => Kind::YesOrNo,
        Value::Array(_) | Value::Object(_) => Kind::Json,
        Value::Null | Value::String(_) => Kind::Text,
    };
    fields.push(Field { path, before: value.clone(), kind });
}

#[cfg(test)]
mod tests {
    use flowdesk_shared::runs::StepData;
    use serde_json::json;

    use super::*;

    fn form(data: Value) -> Form {
        let step_data = Some(StepData { outputs: Some(data), ..StepData::default() });
        Form::new(&RunDetail { step_data, ..RunDetail::default() }, &[])
    }

    #[test]
    fn a_patch_has_the_changed_fields_and_their_whole_lists() {
        let form = form(json!({"a": {"b": 1, "c": 2}, "key": HIDDEN, "lines": [{"n": 1}, {"n": 2}]}));
        let change = |name, value| (form.fields.iter().find(|field| field.name() == name).unwrap().clone(), value);
        let patch = form.patch(&[change("a.b", json!(null)), change("lines.1.n", json!(3))]);
        assert_eq!(json!(patch), json!({"a": {"b": null}, "lines": [{"n": 1}, {"n": 3}]}));
    }

    #[test]
    fn a_hidden_value_locks_its_list() {
        let form = form(json!({"free": 1, "rows": [{"n": 1, "pin": HIDDEN}]}));
        assert_eq!(Vec::from_iter(form.fields.iter().map(|it| it.kind)), [Kind::Number, Kind::Locked, Kind::Locked]);
    }

    #[test]
    fn a_number_that_may_mean_two_things_is_not_taken() {
        for (text, mark, read) in [
            ("1249,5", ".", Some(json!(1249.5))),
            ("1,249", ",", Some(json!(1.249))),
            ("1,249", ".", None),
            ("1.249", ",", None),
            ("1.249,50", ",", None),
            ("12345678901234567890", ".", None),
        ] {
            assert_eq!(number(text, mark), read, "{text}");
        }
    }
}
