use base64::{Engine, prelude::BASE64_STANDARD};
use proptest::prelude::*;
use serde_json::{Map, Value, json};

use super::*;
use crate::automation::inspect::run_data::columns::FORMATTED;
use crate::automation::inspect::run_data::subject;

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
fn a_mail_loses_its_tags_and_its_attachments_bytes() {
    let mail = json!({
        "From": "Ada <a@b.test>", "Subject": "Hi", "Body": "<html><p>Long</p></html>", "BodyPreview": "Short",
        "Attachments": [{"Name": "4711.pdf", "ContentBytes": "JVBERi0x"}],
    });
    assert_eq!(
        listed(&mail),
        ["From=Ada <a@b.test>", "Subject=Hi", "Attachments.Name=4711.pdf", "Body=Long", "BodyPreview=Short"]
    );
}

#[test]
fn text_pairs_and_json_in_strings_become_fields() {
    assert_eq!(listed(&json!("Order\n12")), ["body=Order 12"]);
    assert_eq!(listed(&json!("<Order><No>12</No><Password>hush</Password></Order>")), ["Order.No=12"]);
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
        (json!({"value": [{"messageId": "1700", "channelId": "19:a@thread.tacv2", "link": "https://a.test/m"}]}), true),
        (json!({"entity": {"ID": 17, "itemUrl": "https://a.test/17"}}), true),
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

#[test]
fn xml_is_read_without_resolving_anything() {
    let order = r#"<?xml version="1.0"?><!DOCTYPE o SYSTEM "http://a.test/o.dtd" [<!ENTITY e SYSTEM "file:///etc/hosts">]>
        <s:o xmlns:s="urn:s" orderID="PO-1&amp;2"><Note>A &#228; &e; <![CDATA[<b>]]></Note><Line n="1"/><Line n="2"/></s:o>"#;
    assert_eq!(listed(&json!(order)), ["o.orderID=PO-1&2", "o.Note=A ä &e;", "o.Line.n=1, 2"]);
}

#[test]
fn a_reference_is_kept_before_boilerplate_in_a_long_text_and_in_a_batch() {
    let names = String::from_iter((0..80).map(|n| format!("<Party{n}><Name>Someone</Name></Party{n}>")));
    let idoc = of_body(&json!(format!("<IDOC>{names}<Z><Y><BELNR>4500018264</BELNR></Y></Z></IDOC>")));
    assert_eq!(subject(&idoc, None).unwrap(), "Document 4500018264");
    let mail = format!(
        "<html><style>{}</style><p>{} order <b>PO</b>-31906.</p>",
        "p {x: 1234} ".repeat(900),
        "Dear all, ".repeat(60)
    );
    assert_eq!(listed(&json!({"body": mail}))[1], "body (2)=PO-31906");
    let item = |n| {
        Value::from_iter(
            (0..60).map(|c| (format!("c{c}"), json!(format!("text {n}")))).chain([("No".into(), json!(70_000 + n))]),
        )
    };
    assert!(
        of_body(&json!({"value": Vec::from_iter((0..99).map(item))}))
            .iter()
            .any(|field| field.value.ends_with("70098"))
    );
}

#[test]
fn what_cannot_be_read_is_known_to_be_missing() {
    let is_whole = |outputs: Value| Fields::read(&outputs.to_string(), None, &[]).1;
    let (zipped, deep) =
        ("H4sIAAAAAAAAA6tWKk4tUrJSMjE3NFSqBQCLr2QRDwAAAAECAwQF", ["<n>".repeat(5000), "</n>".repeat(5000)].concat());
    for body in [
        json!({"ContentData": zipped}),
        json!("<Order><No>12</No><Li"),
        json!(deep),
        json!({"data": &zipped[..24]}),
        json!({"text": "word ".repeat(2100) + "4711"}),
        json!({"userName": "Ada", "file": {"$content": zipped}}),
    ] {
        assert!(!is_whole(json!({"body": body})), "{body}");
    }
    assert!(is_whole(json!({"headers": {"x-ms-file-name": "a.gz"}, "body": {"$content": zipped}})));
}

#[test]
fn business_data_is_kept_under_any_name_and_in_any_encoding() {
    let base64 = |text: &str| BASE64_STANDARD.encode(text);
    let document = base64(r#"{"customer": "Fabrikam", "no": 31906}"#);
    let parties = String::from_iter((0..60).map(|n| format!("<P{n}>Someone</P{n}>")));
    for outputs in [
        json!({"body": "<Claims><Identifier>31906</Identifier></Claims>"}),
        json!({"body": {"PO#No": 31906}}),
        json!({"body": {"line": {"Id": "PO-31906", "value": 3}}}),
        json!({"subject": "Order 31906", "body": {"kind": "mail"}}),
        json!({"body": {"data": format!("{}\r\n{}", &document[..20], &document[20..])}}),
        json!({"body": {"data": base64("Please ship order 31906")}}),
        json!({"body": {"$content-type": "application/octet-stream", "$content": base64("no,qty\n31906,2")}}),
        json!({"body": format!("<IDOC>{parties}<Z><BELNR>31906</BELNR></Z></IDOC>")}),
        json!({"body": "3&#49;906"}),
        json!({"body": "note=a%20b&no=%331906"}),
    ] {
        let fields = Fields::of(&outputs.to_string(), &[]);
        assert!(
            fields.iter().any(|field| field.value.contains("31906") && !field.value.contains('%')),
            "{outputs}: {fields:?}"
        );
    }
}

#[test]
fn a_fetched_value_without_a_name_is_not_kept() {
    for body in [json!("hush"), json!({"value": "hush"})] {
        assert!(Fields::read("{}", Some(&json!({"body": body}).to_string()), &[]).0.is_empty());
    }
}

/// Puts a document into another.
fn carried(text: &str, carrier: u8) -> String {
    let base64 = |bytes: &[u8]| BASE64_STANDARD.encode(bytes);
    let in_content = |kind: &str, bytes: &[u8]| json!({"$content-type": kind, "$content": base64(bytes)}).to_string();
    match carrier {
        0 => json!({"payload": text}).to_string(),
        1 => format!("<Envelope><Payload>{}</Payload></Envelope>", quick_xml::escape::escape(text)),
        2 => format!("<Envelope payload='{}'/>", quick_xml::escape::escape(text)),
        3 => json!({"data": base64(text.as_bytes())}).to_string(),
        4 => {
            let preamble = b"@\x06string\x083http://schemas.microsoft.com/2003/10/Serialization/\x9b";
            json!({"ContentData": base64(&[preamble, &(text.len() as u16).to_le_bytes()[..], text.as_bytes()].concat())}).to_string()
        }
        5 => in_content(
            "application/xml",
            &Vec::from_iter(format!("\u{FEFF}{text}").encode_utf16().flat_map(u16::to_le_bytes)),
        ),
        6 => {
            let (name, line) = ("Content-Disposition: form-data; name=part", format!("--b{}b", text.len()));
            in_content(
                &format!("multipart/form-data; boundary={}", &line[2..]),
                format!("{line}\r\n{name}\r\n\r\n{text}\r\n{line}--").as_bytes(),
            )
        }
        _ => {
            let form = url::form_urlencoded::Serializer::new(String::new()).append_pair("part", text).finish();
            in_content("application/x-www-form-urlencoded", form.as_bytes())
        }
    }
}

proptest! {
    #![proptest_config(crate::seeded())]

    #[test]
    fn in_any_carriers_the_number_is_found_and_the_secret_is_not(
        number in 1000..99_999_999u32,
        secret in "zq[a-z]{3,12}",
        name in prop::sample::select(vec!["password", "Kennwort", "apiKey", "client_secret", "SharedSecret"]),
        shape in 0..20usize,
        carriers in prop::collection::vec(0..8u8, 0..4),
    ) {
        let items = [
            json!({"text": format!("Order {number} came as <{name}>{secret}</{name}>")}).to_string(),
            json!({"cut": format!("<o><no>{number}</no><p name='{name}'>{secret}</p><li")}).to_string(),
            json!({"no": number, name: secret}).to_string(),
            format!("<o no='{number}'><Attribute Name='{name}'><AttributeValue>{secret}</AttributeValue></Attribute></o>"),
            format!("<o no='{number}'><p><ParameterName>{name}</ParameterName><ParameterValue>{secret}</ParameterValue></p></o>"),
            format!("<o no='{number}'><param id='{name}'>{secret}</param></o>"),
            format!("<dict><key>no</key><integer>{number}</integer><key>{name}</key><string>{secret}</string></dict>"),
            format!("<!DOCTYPE o [<!ENTITY {name} '{secret}'>]><o>{number}</o>"),
            json!({"form": format!("f[0][name]=no&f[0][value]={number}&f[1][name]={name}&f[1][value]={secret}")}).to_string(),
            json!({"form": format!("--x\r\nContent-Disposition: form-data; name=no\r\n\r\n{number}\r\n--x\r\nContent-Disposition: form-data; name={name}\r\n\r\n{secret}\r\n--x--")}).to_string(),
            json!({"csv": format!("No;{name}\n{number};{secret}\n")}).to_string(),
            json!({"text": format!("<dl><dt>{name}<dd>{secret}<dt>No<dd>{number}</dl><input type=password value={secret}>")}).to_string(),
            json!({"text": format!("<table><tr><td>Accounts<tr><td>No<td>{name}<tr><td>{number}<td>{secret}</table>")}).to_string(),
            json!({"text": format!("<table><tr><td>{number}<tr><td>{name}<td><table><tr><td>{secret}</table></table>")}).to_string(),
            json!({"text": format!("Came as <{name}><Value>{secret}</Value></{name}> for {number}")}).to_string(),
            format!("<o><no>{number}</no><x:{name} type='text'>{secret}</x:{name}></o>"),
            format!("<o no='{number}' {name}='{secret}'/>"),
            format!("<o><p name='no'>{number}</p><p name='{name}'><![CDATA[{secret}]]></p></o>"),
            json!({"text": format!("<table><tr><td>{number}<tr><td><b>{name}</b><td><td><p>{secret}</table>")}).to_string(),
            json!({"text": format!("<table><tr><th>{name}</th><th></th><th>x</th><th>No</th></tr><tr><td>{secret}</td><td></td><td></td><td>{number}</td></tr></table>")}).to_string(),
        ];
        let text = carriers.iter().fold(items[shape].clone(), |text, &carrier| carried(&text, carrier));
        let outputs = json!({"body": text}).to_string();
        let shown = Scrubber::new(Purpose::Showing, 100_000, KnownSecrets::NONE).content(&outputs).to_string();
        let stored = json!(*Fields::of(&outputs, &[])).to_string();
        prop_assert!(stored.contains(&number.to_string()), "{stored}");
        prop_assert!(!stored.contains(&secret) && !shown.contains(&secret), "{stored} {shown}");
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
