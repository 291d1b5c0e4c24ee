use proptest::prelude::*;
use serde_json::json;

use super::*;

fn of_body(body: &Value) -> Fields {
    Fields::of(&json!({"headers": {"x-ms-user-name": "hush"}, "body": body}).to_string(), &[])
}

fn listed(body: &Value) -> Vec<String> {
    of_body(body).iter().map(|field| format!("{}={}", field.name, field.value)).collect()
}

#[test]
fn a_sharepoint_item_loses_its_odata() {
    let item = json!({
        "@odata.etag": "\"3\"", "ID": 17, "Title": "Toner", "{IsFolder}": false, "{Link}": "https://a.test/17",
        "Status": {"@odata.type": "#Reference", "Id": 1, "Value": "Open"}, "Status#Id": 1, "Tags": [{"Value": "a"}, {"Value": "b"}],
        "Author": {"Claims": "i:0#.f|m|a", "DisplayName": "Ada", "Picture": "https://a.test/p"},
        "Note": "<div class=\"x\"><p>Two&nbsp;boxes</p></div>",
    });
    let expected = [
        "Title=Toner",
        "Author.DisplayName=Ada",
        "Note=Two boxes",
        "Status=Open",
        "Tags=a, b",
        "{Link}=https://a.test/17",
        "ID=17",
        "{IsFolder}=false",
    ];
    assert_eq!(listed(&item), expected);
    assert_eq!(of_body(&item).named("body/status/Value").unwrap().value, "Open");
    assert_eq!(of_body(&item).named("displayname").unwrap().value, "Ada");
}

#[test]
fn a_mail_loses_its_html_and_its_attachments_bytes() {
    let mail = json!({
        "From": "Ada <a@b.test>", "Subject": "Hi", "Body": "<html><p>Long</p></html>", "BodyPreview": "Short",
        "Attachments": [{"Name": "4711.pdf", "ContentBytes": "JVBERi0x"}],
    });
    assert_eq!(listed(&mail), ["From=Ada <a@b.test>", "Subject=Hi", "Attachments.Name=4711.pdf", "BodyPreview=Short"]);
}

#[test]
fn text_pairs_and_json_in_strings_become_fields() {
    assert_eq!(listed(&json!("Order\n12")), ["body=Order 12"]);
    assert_eq!(listed(&json!("<Order><No>12</No><Password>hush</Password></Order>")), ["body=12 [hidden]"]);
    assert_eq!(listed(&json!({"a": "{\"total\": 12.50, \"token\": \"hush\"}"})), ["a.total=12.50"]);
    assert_eq!(
        listed(&json!({"a": [{"name": "Region", "value": "North"}, {"name": "pwd", "value": "hush"}]})),
        ["a.Region=North"]
    );
    assert!(listed(&Value::Null).is_empty());
}

#[test]
fn of_many_values_the_telling_ones_are_kept() {
    let mut wide: Map<_, _> = (0..80).map(|n| (format!("a{n}"), json!(n % 2 == 0))).collect();
    wide.extend((0..80).map(|n| (format!("b{n}"), json!("some text"))));
    wide.insert("lines".into(), (0..500).map(|n| json!({"sku": format!("S-{n}")})).collect());
    wide.extend([("z_invoicenumber".into(), json!(4711)), ("zz".into(), json!("PO-2231"))]);
    wide.insert(format!("_customerid_value{FORMATTED}"), json!("Fabrikam"));
    let kept = listed(&wide.into());
    assert_eq!(kept.len(), MAX_FIELDS);
    assert!(kept[1].starts_with("lines.sku=S-0, S-1, "), "{kept:?}");
    assert_eq!([&kept[0], &kept[2]], ["z_invoicenumber=4711", "zz=PO-2231"]);
    assert!(
        kept.contains(&"_customerid_value_label=Fabrikam".into()) && !kept.iter().any(|field| field.ends_with("=true"))
    );
}

#[test]
fn a_long_list_goes_on_in_further_fields() {
    let lines: Value = (1000..1300).map(|n| json!({"sku": format!("S-{n}"), "unit": "box"})).collect();
    assert!(of_body(&json!({"lines": lines})).iter().any(|field| field.value.ends_with("S-1299")));
}

#[test]
fn a_trigger_with_only_the_services_ids_is_known() {
    let guid = "7d1c52a4-30be-4f6a-9c11-5be0a7e3d902";
    for (body, is_id_only) in [
        (
            json!({"eventType": "responseAdded", "eventTime": "2026-03-01T08:00:00Z", "resourceData": {"formId": "aB3", "responseId": 17}}),
            true,
        ),
        (json!({"accountid": guid, "ItemInternalId": guid, "SdkMessage": "Delete"}), true),
        (json!({"accountid": guid, "name": "Fabrikam"}), false),
        (json!({"invoiceId": 4711}), false),
        (json!({}), false),
    ] {
        assert_eq!(of_body(&body).is_id_only(), is_id_only, "{body}");
    }
}

#[test]
fn only_a_makers_own_tracking_id_is_a_field() {
    for (id, count) in [("PO-2231", 1), ("run", 0), ("08584113005674743994280434984cU14", 0), ("[hidden]", 0)] {
        let run = SourceRun { id: "run".into(), tracking_id: Some(id.into()), ..SourceRun::default() };
        assert_eq!(Fields::default().with_tracking_id(&run).len(), count, "{id}");
    }
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 40, ..crate::seeded() })]

    #[test]
    fn fields_are_few_short_lines(members in prop::collection::vec(any::<(Vec<char>, Vec<char>)>(), 0..70)) {
        let member = |(name, value): (Vec<char>, Vec<char>)| (String::from_iter(name), String::from_iter(value).repeat(3));
        let fields = of_body(&members.into_iter().map(member).collect());
        prop_assert!(fields.len() <= MAX_FIELDS);
        for Field { name, value } in fields.iter() {
            prop_assert!(value.chars().count() <= VALUE_CHARS && ![&**name, value].concat().contains(char::is_control));
        }
    }
}
