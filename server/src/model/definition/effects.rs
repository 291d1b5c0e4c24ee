//! What a step does outside its run: whether it changes something, fetches the item, and whether it reaches a key vault.

use serde_json::Value;

use super::lower_case;
use crate::support::secrets::names_secret;
use crate::support::text::{is_among, words_of_name};

const INSIDE_THE_RUN: &str = "scope|if|switch|foreach|until|compose|parsejson|query|select|join|table|wait|expression|\
    terminate|response|liquid|xslt|xmlvalidation|javascriptcode";
const READING_VERBS: &str = "get|list|search|query|find|read";
const OTHER_READS: &str = "myprofile|userprofile|manager|directreports|htmltotext|exportemail|convertfile";
/// An operation that reads may also write, as `GetOrCreateFolder` and `ExecuteQuery` do.
const WRITING_VERBS: &str = "create|update|delete|send|set|add|remove|post|patch|execute|insert|upload";
const VAULT_MARKS: &str = "keyvault|vault.azure.|vault.usgovcloudapi.|getsecret|variablesecret";
const VAULT_WORDS: &str = "secret|vault|geheim|tresor";

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum VaultUse {
    /// By what it calls, or by its name.
    Likely,
    /// Only the shape of its answer can tell, as when its address is worked out while it runs.
    Possible,
    None,
}

impl VaultUse {
    /// For a step that the definition lacks, `action` is null.
    pub fn of(name: &str, action: &Value) -> Self {
        let name = name.to_lowercase().replace("secretar", "");
        let inputs = &action["inputs"];
        let address = [&inputs["uri"], &inputs["parameters"]["request/url"], &inputs["body"]["url"]];
        let address = address.map(lower_case).concat();
        let called = [&inputs["host"], &inputs["serviceProviderConfiguration"], &inputs["authentication"]["audience"]];
        // Dataverse hands out the secret behind an environment variable.
        let called = called.into_iter().chain([&inputs["parameters"]["actionName"]]).map(Value::to_string);
        let called = called.collect::<String>().to_lowercase() + &address;
        let host = address.trim_start_matches("https://").split('/').next().unwrap_or_default();
        let has = |text: &str, marks: &str| marks.split('|').any(|mark| text.contains(mark));
        if has(&called, VAULT_MARKS) || has(&name, VAULT_WORDS) {
            Self::Likely
        } else if action.is_null()
            || host.contains('@') && is_reading_method(&inputs["method"])
            || (address.clone() + &lower_case(&inputs["path"])).contains("secrets/")
        {
            Self::Possible
        } else {
            Self::None
        }
    }
}

/// Definitions have no flag for it, so the unknown counts as a change.
pub fn has_side_effect(action: &Value) -> bool {
    let (kind, inputs) = (lower_case(&action["type"]), &action["inputs"]);
    if is_among(&kind, INSIDE_THE_RUN) || kind.ends_with("variable") {
        return false;
    }
    let operation =
        inputs["host"]["operationId"].as_str().or(inputs["serviceProviderConfiguration"]["operationId"].as_str());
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

/// For a step that the definition lacks, `action` is null.
pub fn fetches_item(name: &str, action: &Value) -> bool {
    let address = action["inputs"]["uri"].as_str().or(action["inputs"]["path"].as_str()).unwrap_or_default();
    let last_segment = address.split('?').next().and_then(|path| path.rsplit('/').next());
    if [Some(name), action["inputs"]["host"]["operationId"].as_str(), last_segment]
        .into_iter()
        .flatten()
        .any(names_secret)
    {
        return false;
    }
    let (name, inputs) = (words_of_name(name).concat(), action["inputs"].to_string().to_lowercase());
    let is_call = lower_case(&action["type"]).contains("apiconnection")
        || is_among(&lower_case(&action["type"]), "http|serviceprovider");
    let reads_trigger = ["triggerbody(", "triggeroutputs("].iter().any(|call| inputs.contains(call));
    let reads_one = !words_of_name(action["inputs"]["host"]["operationId"].as_str().unwrap_or_default())
        .iter()
        .any(|word| is_among(word, "list|search|items|rows"));
    // Forms' older trigger is followed by a loop, and the step reads that.
    let is_of_forms = name.starts_with("getresponsedetails")
        || inputs.contains("getformresponsebyid")
        || inputs.contains("/formapi/");
    is_of_forms
        || action["inputs"]["parameters"].is_null() && name.starts_with("getarow")
        || is_call
            && reads_trigger
            && reads_one
            && !has_side_effect(action)
            && VaultUse::of(&name, action) == VaultUse::None
}

fn is_reading_method(method: &Value) -> bool {
    is_among(&lower_case(method), "get|head")
}

fn is_read(operation: &str) -> bool {
    let mut words = words_of_name(operation);
    words.retain(|word| word != "v");
    // Further on, as in `V4CalendarGetItems`, the other verbs may be nouns.
    let reads = words.first().is_some_and(|verb| is_among(verb, READING_VERBS))
        || words.iter().any(|word| is_among(word, "get|search|exists"));
    reads && !words.iter().any(|word| is_among(word, WRITING_VERBS)) || is_among(&words.concat(), OTHER_READS)
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_step_that_fetches_a_secret_fetches_no_item() {
        let get = |path: &str| json!({"type": "Http", "inputs": {"method": "GET", "uri": format!("https://a.test/{path}?id=@{{triggerBody().id}}")}});
        assert!(fetches_item("HTTP", &get("orders")));
        assert!(!fetches_item("HTTP", &get("token")) && !fetches_item("Get_password", &get("users")));
    }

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
        let built_in = |id: &str| json!({"type": "ServiceProvider", "inputs": {"serviceProviderConfiguration": {"operationId": id}}});
        for id in [
            "V4CalendarGetItems",
            "AdminGetFlow",
            "HtmlToText",
            "ExportEmail_V2",
            "readBlob",
            "blobExists",
            "vectorSearch",
        ] {
            assert!(!has_side_effect(&call(id)) && !has_side_effect(&built_in(id)), "{id}");
        }
        assert!(["executeQuery", "MarkAsRead", "AddToList", "callRfc"].iter().all(|id| has_side_effect(&built_in(id))));
        for step in [call("SendEmailV2"), call("GetOrCreateFolder"), passed_on("POST"), http("@{x}"), kind("Workflow")]
        {
            assert!(has_side_effect(&step), "{step}");
        }
    }
}
