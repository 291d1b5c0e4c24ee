use serde_json::{Value, json};

use super::*;
use crate::automation::sources::{ConnectionReference, FlowVersion};

fn flow() -> Value {
    let after = |step: &str| json!({step: ["Succeeded"]});
    json!({
        "parameters": {"Site": {"type": "String", "defaultValue": "https://a.test"}},
        "triggers": {"New_item": {"type": "OpenApiConnection", "splitOn": "@triggerOutputs()?['body/value']"}},
        "actions": {
            "Look_up": {
                "type": "OpenApiConnection", "runAfter": {}, "metadata": {"operationMetadataId": "1"},
                "inputs": {
                    "host": {"connectionName": "sp", "operationId": "GetItem"},
                    "parameters": {"dataset": "@parameters('Site')", "id": "@triggerBody()?['ID']"},
                },
            },
            "Keep": {"type": "SetVariable", "runAfter": after("Look_up"), "inputs": {"name": "v", "value": "@body('Look_up')"}},
            "Post": {"type": "Http", "runAfter": after("Keep"), "inputs": {"uri": "https://b.test", "body": "@variables('v')"}},
            "Tell": {"type": "Compose", "runAfter": after("Post"), "inputs": "Done\nat last"},
        },
    })
}

fn outline(definition: Value, connections: &[(&str, &str)]) -> Outline {
    let reference = |&(key, name): &(&str, &str)| ConnectionReference {
        key: key.into(),
        connector: "sharepoint".into(),
        connection_name: Some(name.into()),
        ..ConnectionReference::default()
    };
    let settings = Some((connections.iter().map(reference).collect(), Value::Null));
    Outline::of(&FlowVersion { definition, saved: None, settings }).unwrap()
}

/// Each as a line, with `!` before a suspect for a failure in `Post`.
fn lines(old: &Outline, new: &Outline) -> Vec<String> {
    let line = |it: flowdesk_shared::changes::Change| {
        let [step, before, after] = [it.step, it.before, it.after].map(Option::unwrap_or_default);
        format!("{}{:?} {step}/{}: {before} > {after}", if it.suspect { "!" } else { "" }, it.kind, it.path)
    };
    compare(old, new, Some("Post")).into_iter().map(line).collect()
}

fn after(edit: impl FnOnce(&mut Value)) -> Vec<String> {
    let mut edited = flow();
    edit(&mut edited);
    lines(&outline(flow(), &[]), &outline(edited, &[]))
}

#[test]
fn editors_noise_is_no_change_and_no_new_version() {
    let mut noisy = flow();
    noisy["metadata"] = json!({"workflowEntityId": null});
    noisy["parameters"]["$authentication"] = json!({"type": "SecureObject", "defaultValue": {}});
    let step = &mut noisy["actions"]["Look_up"];
    step.as_object_mut().unwrap().remove("runAfter");
    step["metadata"]["operationMetadataId"] = "2".into();
    step["inputs"]["authentication"] = "@parameters('$authentication')".into();
    step["inputs"]["host"]["connectionName"] = "sp_1".into();
    noisy["actions"]["Keep"]["runAfter"]["Look_up"] = json!(["SUCCEEDED"]);
    noisy["actions"]["Tell"]["inputs"] = "Done\r\nat last".into();
    let (old, new) = (outline(flow(), &[("sp", "anna")]), outline(noisy, &[("sp_1", "anna")]));
    assert_eq!((lines(&old, &new), old.id()), (Vec::new(), new.id()));
}

#[test]
fn the_failing_step_comes_first_and_then_what_it_reads_through_variables_and_parameters() {
    let changes = after(|flow| {
        flow["actions"]["Tell"]["inputs"] = 5.into();
        flow["actions"]["Post"]["inputs"]["body"] = "@{variables('v')}".into();
        flow["parameters"]["Site"]["defaultValue"] = "https://c.test".into();
        flow["triggers"]["New_item"].as_object_mut().unwrap().remove("splitOn");
    });
    assert_eq!(
        changes,
        [
            "!Changed Post/inputs.body: @variables('v') > @{variables('v')}",
            "!Removed New_item/trigger.splitOn: @triggerOutputs()?['body/value'] > ",
            "!Changed /parameters.Site.defaultValue: https://a.test > https://c.test",
            "Changed Tell/inputs: Done\nat last > 5",
        ]
    );
}

#[test]
fn a_rename_is_one_change_with_or_without_the_designers_id() {
    for id in ["1", "another"] {
        let changes = after(|flow| {
            *flow = flow.to_string().replace("Look_up", "Find").parse().unwrap();
            flow["actions"]["Find"]["metadata"]["operationMetadataId"] = id.into();
        });
        assert_eq!(changes, ["!Renamed Find/: Look_up > Find"]);
    }
}

#[test]
fn a_step_without_an_id_that_is_renamed_and_edited_shows_both() {
    let changes = after(|flow| {
        *flow = flow.to_string().replace("Keep", "Hold").parse().unwrap();
        flow["actions"]["Hold"]["inputs"]["value"] = 1.into();
    });
    assert_eq!(changes, ["!Renamed Hold/: Keep > Hold", "!Changed Hold/inputs.value: @body('Look_up') > 1"]);
}

#[test]
fn a_new_step_that_fails_shows_its_inputs() {
    let mut old = flow();
    old["actions"].as_object_mut().unwrap().retain(|name, _| name == "Look_up" || name == "Keep");
    let changes = lines(&outline(old, &[]), &outline(flow(), &[]));
    assert_eq!(changes[2..], ["!Added Post/inputs.uri:  > https://b.test", "Added Tell/:  > Compose"]);
}

#[test]
fn a_step_that_is_put_in_moves_no_other_but_a_new_order_shows() {
    let changes = after(|flow| {
        flow["actions"]["Pause"] = json!({"type": "Wait", "runAfter": {"Post": ["Succeeded"]}});
        flow["actions"]["Tell"]["runAfter"] = json!({"Pause": ["Succeeded"]});
    });
    assert_eq!(changes, ["Added Pause/:  > Wait"]);
    let changes = after(|flow| flow["actions"]["Tell"]["runAfter"]["Post"] = json!(["TimedOut", "Failed"]));
    assert_eq!(changes, ["Changed Tell/runAfter: Post succeeded > Post failed or timedout"]);
}

#[test]
fn another_connection_under_the_same_alias_is_a_change() {
    let changes = lines(&outline(flow(), &[("sp", "anna")]), &outline(flow(), &[("sp", "ben")]));
    assert_eq!(changes, ["!Changed Look_up/connection: sharepoint anna > sharepoint ben"]);
}

#[test]
fn no_secret_is_kept_and_a_new_one_is_still_a_change() {
    let with = |secret: &str| {
        let mut flow = flow();
        flow["parameters"]["Shop"] = json!({"type": "SecureString", "defaultValue": secret});
        flow["triggers"]["New_item"]["conditions"] =
            json!([{"expression": format!("@equals(triggerOutputs()['headers']['Shop'], '{secret}')")}]);
        flow["actions"]["Post"]["inputs"] = json!({
            "uri": format!("https://b.test/?code={secret}"), "headers": {"Shop": secret, "Accept": "text/csv"},
            "authentication": {"type": "Basic", "password": secret}, "body": {"apiKey": format!("@concat('{secret}', 1)")},
        });
        flow["actions"]["Keep"]["inputs"] = json!({"name": "dbPassword", "value": secret});
        flow["actions"]["Form"] = json!({"type": "Compose", "inputs": format!("@concat('client_secret=','{secret}')")});
        flow["actions"]["Client_secret"] = json!({"type": "Compose", "inputs": secret});
        flow["actions"]["Tell"] = json!({"type": "Http", "inputs": {"body": secret}, "runtimeConfiguration": {"secureData": {"properties": ["inputs"]}}});
        outline(flow, &[])
    };
    let (old, new) = (with("hush-one"), with("hush-two"));
    let kept = serde_json::to_string(&new).unwrap();
    assert!(!kept.contains("hush") && kept.contains("text/csv"), "{kept}");
    assert_eq!(lines(&old, &new).len(), 10);
}

#[test]
fn of_a_long_text_the_part_that_differs_is_shown_and_a_new_type_too() {
    let with = |inputs: Value| outline(json!({"actions": {"Tell": {"type": "Compose", "inputs": inputs}}}), &[]);
    let long = |end| with(format!("{}{end}", "Dear all, ".repeat(100)).into());
    let changes = lines(&long("on Monday"), &long("on Friday"));
    assert!(changes[0].len() < 200 && changes[0].contains("on Monday > …") && changes[0].ends_with("on Friday"));
    assert_eq!(lines(&with(true.into()), &with("true".into())), ["Changed Tell/inputs: true > \"true\""]);
}

#[test]
fn a_condition_reads_as_one_expression() {
    let with = |expression| outline(json!({"actions": {"Is_due": {"type": "If", "expression": expression}}}), &[]);
    let is_open = json!({"equals": ["@triggerBody()?['Status']", "Open"]});
    let (old, new) =
        (with(json!({"and": [is_open]})), with(json!({"and": [{"not": {"less": ["@variables('n')", 5]}}, is_open]})));
    assert_eq!(
        lines(&old, &new),
        ["Changed Is_due/expression: @and(equals(triggerBody()?['Status'], 'Open')) > \
          @and(not(less(variables('n'), 5)), equals(triggerBody()?['Status'], 'Open'))"]
    );
}
