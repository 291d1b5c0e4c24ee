//! JSON-RPC messages.

use serde_json::{Value, json};

/// A request, or a notification if `id` is null.
pub fn call(id: Value, method: &str, params: Value) -> Value {
    without_nulls(json!({"jsonrpc": "2.0", "id": id, "method": method, "params": params}))
}

pub fn response(id: Value, answer: Result<Value, (i32, &str)>) -> Value {
    let mut response = json!({"jsonrpc": "2.0", "id": id});
    match answer {
        Ok(result) => response["result"] = result,
        Err((code, message)) => response["error"] = json!({"code": code, "message": message}),
    }
    response
}

/// Hosts refuse a null where a member is optional.
pub fn without_nulls(mut object: Value) -> Value {
    if let Some(members) = object.as_object_mut() {
        members.retain(|_, value| !value.is_null());
    }
    object
}

/// A member, or null. Unlike mutable indexing, this does not panic if the host has sent something else than an object.
pub fn take(object: &mut Value, key: &str) -> Value {
    object.get_mut(key).map(Value::take).unwrap_or_default()
}
