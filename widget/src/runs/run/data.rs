//! A trigger's or a step's data as a list of names and values, which reads better in a side bar than JSON.

use flowdesk_shared::runs::Withheld;
use leptos::prelude::*;
use serde_json::Value;

use crate::ui::{Facts, note};
use crate::words::{Text, joined};

#[component]
pub fn Data(data: Option<Value>, withheld: Option<Withheld>) -> impl IntoView {
    let mut facts = Vec::new();
    data.into_iter().for_each(|data| flatten(String::new(), data, &mut facts));
    let remark = withheld.map(reason).or(facts.is_empty().then_some(Text::NoData));
    view! {
        <Facts facts />
        {remark.map(|text| note(text.into()))}
    }
}

fn reason(withheld: Withheld) -> Text {
    match withheld {
        Withheld::Secured => Text::DataSecured,
        Withheld::TooLarge => Text::DataTooLarge,
        Withheld::Cut => Text::DataCut,
        Withheld::Off => Text::DataOff,
        Withheld::Expired => Text::DataExpired,
        Withheld::Unknown => Text::DataUnread,
    }
}

fn flatten(path: String, value: Value, facts: &mut Vec<(String, String)>) {
    match value {
        Value::Object(members) if !members.is_empty() || path.is_empty() => {
            members.into_iter().for_each(|(name, member)| flatten(joined(".", &[&path, &name]), member, facts));
        }
        Value::Array(items) if !items.is_empty() => {
            items.into_iter().enumerate().for_each(|(index, item)| flatten(format!("{path}[{index}]"), item, facts));
        }
        Value::String(text) if !text.is_empty() => facts.push((path, text)),
        // A null or an empty text is often the cause of a failure, so each is shown as what it is.
        other => facts.push((path, other.to_string())),
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn each_value_stands_under_its_path_and_empty_ones_show() {
        let mut facts = Vec::new();
        flatten(String::new(), json!({"approver": null, "lines": [{"sku": "A"}], "note": "", "tags": []}), &mut facts);
        let lines: Vec<_> = facts.iter().map(|(name, value)| format!("{name}={value}")).collect();
        assert_eq!(lines, ["approver=null", "lines[0].sku=A", "note=\"\"", "tags=[]"]);
    }
}
