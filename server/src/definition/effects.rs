//! Whether a step changes something outside its run. Definitions have no flag for that, so the unknown counts as a change.

use serde_json::Value;

use super::lower_case;
use crate::text::{is_among, words_of_name};

const INSIDE_THE_RUN: &str = "scope|if|switch|foreach|until|compose|parsejson|query|select|join|table|wait|expression|\
    terminate|response|liquid|xslt|xmlvalidation|javascriptcode";
const READING_VERBS: &str = "get|list|search|query|find|read";
const OTHER_READS: &str = "myprofile|userprofile|manager|directreports";
/// An operation that begins as a read may go on to write, as `GetOrCreateFolder` does.
const WRITING_VERBS: &str = "create|update|delete|send|set|add|remove|post|patch";

pub fn has_side_effect(action: &Value) -> bool {
    let (kind, inputs) = (lower_case(&action["type"]), &action["inputs"]);
    if is_among(&kind, INSIDE_THE_RUN) || kind.ends_with("variable") {
        return false;
    }
    let operation = inputs["host"]["operationId"].as_str();
    let operation = operation.or(action["metadata"]["flowSystemMetadata"]["swaggerOperationId"].as_str());
    let parameters = &inputs["parameters"];
    match operation {
        // The connector passes a request on, whose own method counts.
        Some("HttpRequest") => {
            let methods = [&parameters["parameters/method"], &parameters["Method"], &inputs["body"]["method"]];
            !methods.into_iter().any(is_reading_method)
        }
        Some(operation) => !is_read(operation),
        None => !is_reading_method(&inputs["method"]),
    }
}

fn is_reading_method(method: &Value) -> bool {
    is_among(&lower_case(method), "get|head")
}

fn is_read(operation: &str) -> bool {
    let mut words = words_of_name(operation);
    words.retain(|word| word != "v");
    let begins_as_read = words.first().is_some_and(|verb| is_among(verb, READING_VERBS));
    begins_as_read && !words.iter().any(|word| is_among(word, WRITING_VERBS)) || is_among(&words.concat(), OTHER_READS)
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn reads_and_the_engines_own_steps_have_no_side_effect() {
        let call = |id: &str| json!({"type": "OpenApiConnection", "inputs": {"host": {"operationId": id}}});
        let passed_on = |method: &str| {
            let metadata = json!({"flowSystemMetadata": {"swaggerOperationId": "HttpRequest"}});
            json!({"type": "ApiConnection", "metadata": metadata, "inputs": {"method": "post", "body": {"method": method}}})
        };
        let http = |method: &str| json!({"type": "Http", "inputs": {"method": method}});
        let kind = |name: &str| json!({"type": name});
        for step in [call("GetItems"), call("MyProfile_V2"), passed_on("GET"), http("get"), kind("SetVariable")] {
            assert!(!has_side_effect(&step), "{step}");
        }
        for step in [call("SendEmailV2"), call("GetOrCreateFolder"), passed_on("POST"), http("@{x}"), kind("Workflow")]
        {
            assert!(has_side_effect(&step), "{step}");
        }
    }
}
