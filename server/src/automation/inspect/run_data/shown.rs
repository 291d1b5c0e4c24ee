//! Data as an answer shows it: scrubbed, an object, and no larger than its room.

use flowdesk_shared::runs::{Trigger, Withheld};
use serde_json::{Map, Value};

use super::contents::{Fetched, TriggerOutputs};
use super::fields::Fields;
use super::scrub::{Purpose, Scrubber};
use crate::automation::sources::SourceRun;
use crate::support::secrets::KnownSecrets;
use crate::support::size::json_len;
use crate::support::text::{clip, tidy};

/// Of a step's inputs, and of its outputs.
const STEP_BYTES: usize = 16_000;
/// A cut that leaves less of each text loses more than the choice of the fields does.
const READABLE_CHARS: usize = 200;
/// A list keeps one item for so many characters that a text keeps.
const CHARS_AN_ITEM: usize = 40;

/// A run's trigger, before it is known how much room the answer has for it.
#[derive(Clone, Default)]
pub struct TriggerData {
    name: String,
    data: Option<Value>,
    withheld: Option<Withheld>,
    is_id_only: bool,
    pub fields: Fields,
}

impl TriggerData {
    pub(super) fn new(run: &SourceRun, outputs: &TriggerOutputs) -> Self {
        let read = outputs.fields(run);
        let data = match &outputs.content {
            Fetched::Text(text) => Some(scrubber(KnownSecrets::NONE).trigger_data(text, &outputs.secret_inputs)),
            _ => None,
        };
        let data = data.filter(|data| !data.is_empty()).map(Value::Object);
        Self {
            data,
            is_id_only: outputs.item.is_some() || read.fields.is_id_only(),
            fields: read.fields,
            ..Self::without_data(run, read.withheld)
        }
    }

    pub fn without_data(run: &SourceRun, withheld: Option<Withheld>) -> Self {
        Self { name: tidy(run.trigger.as_deref().unwrap_or_default(), 80), withheld, ..Self::default() }
    }

    /// The stored fields stand in for data that the service no longer hands out.
    pub fn stored(run: &SourceRun, fields: Fields) -> Self {
        let withheld = fields.is_empty().then_some(Withheld::Expired);
        let data = (!fields.is_empty()).then(|| first_fields(&fields, usize::MAX));
        Self { data, is_id_only: fields.is_id_only(), fields, ..Self::without_data(run, withheld) }
    }

    pub fn has_expired(&self) -> bool {
        self.withheld == Some(Withheld::Expired)
    }

    pub(super) fn bytes(&self) -> usize {
        json_len(&self.data) + json_len(&&*self.fields)
    }

    /// With at most `room` bytes of data.
    pub fn shown(&self, room: usize) -> Trigger {
        let (data, withheld) = match &self.data {
            Some(data) if json_len(data) > room => {
                let short = cuts(data, room, READABLE_CHARS).find(|cut| json_len(cut) <= room);
                (Some(short.unwrap_or_else(|| first_fields(&self.fields, room))), Some(Withheld::Cut))
            }
            whole => (whole.clone(), self.withheld),
        };
        Trigger { name: self.name.clone(), data, withheld, id_only: self.is_id_only, ..Trigger::default() }
    }

    /// As the outputs of a step, which have more room.
    pub(super) fn as_step_outputs(&self) -> (Option<Value>, Option<Withheld>) {
        self.data.clone().map_or((None, self.withheld), within_step_bytes)
    }
}

fn scrubber(known: &KnownSecrets) -> Scrubber<'_> {
    Scrubber::new(Purpose::Showing, 2 * STEP_BYTES, known)
}

/// A step's inputs or outputs.
pub(super) fn step_content(content: Fetched, known: &KnownSecrets) -> (Option<Value>, Option<Withheld>) {
    let data = match content {
        Fetched::Nothing => return (None, None),
        Fetched::Withheld(reason) => return (None, Some(reason)),
        Fetched::Text(text) => match scrubber(known).content(&text) {
            object @ Value::Object(_) => object,
            other => Value::from_iter([("value", other)]),
        },
    };
    within_step_bytes(data)
}

fn within_step_bytes(data: Value) -> (Option<Value>, Option<Withheld>) {
    if json_len(&data) <= STEP_BYTES {
        return (Some(data), None);
    }
    (cuts(&data, STEP_BYTES, 0).find(|cut| json_len(cut) <= STEP_BYTES), Some(Withheld::Cut))
}

/// Ever shorter forms of the data, from texts of `most` characters down to texts of `least`.
fn cuts(data: &Value, most: usize, least: usize) -> impl Iterator<Item = Value> {
    let sizes = std::iter::successors(Some(most), |&chars| (chars > 0).then_some(chars * 3 / 4));
    sizes.take_while(move |&chars| chars >= least).map(|chars| shortened(data, chars))
}

/// Each cut leaves a mark.
fn shortened(value: &Value, chars: usize) -> Value {
    match value {
        Value::String(text) => clip(text, chars).into(),
        Value::Array(items) => {
            let kept = items.len().min(1 + chars / CHARS_AN_ITEM);
            let mark = (kept < items.len()).then(|| format!("… {} more", items.len() - kept).into());
            items[..kept].iter().map(|item| shortened(item, chars)).chain(mark).collect()
        }
        Value::Object(members) => {
            let mark = (chars < members.len()).then(|| ("…".into(), format!("{} more", members.len() - chars).into()));
            let kept =
                members.iter().take(chars).map(|(name, value)| (clip(name, READABLE_CHARS), shortened(value, chars)));
            kept.chain(mark).collect()
        }
        plain => plain.clone(),
    }
}

fn first_fields(fields: &Fields, room: usize) -> Value {
    let mut data = Map::new();
    for field in fields.iter() {
        if json_len(&data) + json_len(field) <= room {
            data.insert(field.name.clone(), field.value.clone().into());
        }
    }
    data.into()
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn of_step(data: &Value) -> (Value, Option<Withheld>) {
        let (shown, withheld) = step_content(Fetched::Text(data.to_string()), KnownSecrets::NONE);
        (shown.unwrap(), withheld)
    }

    #[test]
    fn what_is_no_object_stands_in_one() {
        assert_eq!(of_step(&json!([1, 2])), (json!({"value": [1, 2]}), None));
    }

    #[test]
    fn long_texts_and_lists_are_cut_and_their_neighbours_stay() {
        let rows: Vec<_> = (0..900).map(|n| json!({"row": n, "text": "ü \"".repeat(9)})).collect();
        let (shown, withheld) = of_step(&json!({"a": "word ".repeat(9000), "rows": rows, "z": 4711}));
        assert!((STEP_BYTES / 2..=STEP_BYTES).contains(&json_len(&shown)));
        assert_eq!((withheld, &shown["z"]), (Some(Withheld::Cut), &json!(4711)));
        assert!(shown["rows"].as_array().unwrap().last().unwrap().as_str().unwrap().ends_with(" more"));
    }

    #[test]
    fn a_trigger_too_wide_for_its_room_shows_its_most_telling_fields() {
        let mut body: Map<_, _> = (0..150).map(|n| (format!("a{n}"), json!("some text"))).collect();
        body.insert("zInvoiceNo".into(), json!(4711));
        let text = json!({"body": body}).to_string();
        let outputs = TriggerOutputs {
            read: Fields::read(&text, None, &[]),
            content: Fetched::Text(text),
            secret_inputs: vec![],
            item: None,
        };
        let Trigger { data, withheld, .. } = TriggerData::new(&SourceRun::default(), &outputs).shown(300);
        assert!(json_len(&data) <= 300);
        assert_eq!((withheld, &data.unwrap()["zInvoiceNo"]), (Some(Withheld::Cut), &json!("4711")));
    }
}
