//! JSON where it enters and leaves this crate. All reading and writing is `serde_json`'s.

mod deprecated;

#[expect(deprecated)]
pub use deprecated::ShapeError;
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

/// JSON that is yet to be read as a type. It converts to and from [`serde_json::Value`].
///
/// ```
/// use mcp_app_bridge::Json;
///
/// #[derive(serde::Serialize, serde::Deserialize)]
/// struct Roll {
///     pips: u8,
/// }
///
/// let json = Json::of(&Roll { pips: 4 })?;
/// assert_eq!(json, serde_json::json!({"pips": 4}).into());
/// assert_eq!(json.read::<Roll>()?.pips, 4);
/// # Ok::<(), serde_json::Error>(())
/// ```
#[derive(Clone, Debug, Default, PartialEq)]
pub enum Json {
    /// `null`, or an absent member.
    #[default]
    Null,
    /// `true` or `false`.
    Bool(bool),
    /// A number. Whole numbers are exact up to 2<sup>53</sup>.
    Number(f64),
    /// A string.
    String(String),
    /// An array.
    Array(Vec<Json>),
    /// An object's members, in order.
    Object(Vec<(String, Json)>),
}

impl Json {
    /// Writes a value as JSON.
    ///
    /// # Errors
    ///
    /// As [`serde_json::to_value`].
    pub fn of<T: Serialize + ?Sized>(value: &T) -> serde_json::Result<Json> {
        serde_json::to_value(value).map(Json::from)
    }

    /// Reads this as a `T`.
    ///
    /// # Errors
    ///
    /// As [`serde_json::from_value`].
    pub fn read<T: DeserializeOwned>(self) -> serde_json::Result<T> {
        serde_json::from_value(self.into())
    }
}

impl From<Value> for Json {
    fn from(value: Value) -> Json {
        match value {
            Value::Null => Json::Null,
            Value::Bool(flag) => Json::Bool(flag),
            Value::Number(number) => number.as_f64().into(),
            Value::String(text) => Json::String(text),
            Value::Array(items) => Json::Array(items.into_iter().map(Json::from).collect()),
            Value::Object(members) => {
                Json::Object(members.into_iter().map(|(key, value)| (key, value.into())).collect())
            }
        }
    }
}

impl From<Json> for Value {
    fn from(json: Json) -> Value {
        match json {
            Json::Null => Value::Null,
            Json::Bool(flag) => flag.into(),
            // serde reads no integer from a float.
            Json::Number(number) if number as i64 as f64 == number => json!(number as i64),
            Json::Number(number) => number.into(),
            Json::String(text) => text.into(),
            Json::Array(items) => items.into_iter().collect(),
            Json::Object(members) => members.into_iter().collect(),
        }
    }
}

impl From<bool> for Json {
    fn from(value: bool) -> Json {
        Json::Bool(value)
    }
}

impl From<f64> for Json {
    fn from(value: f64) -> Json {
        Json::Number(value)
    }
}

impl From<i32> for Json {
    fn from(value: i32) -> Json {
        Json::Number(value.into())
    }
}

impl From<u32> for Json {
    fn from(value: u32) -> Json {
        Json::Number(value.into())
    }
}

impl From<&str> for Json {
    fn from(value: &str) -> Json {
        Json::String(value.to_owned())
    }
}

impl From<String> for Json {
    fn from(value: String) -> Json {
        Json::String(value)
    }
}

impl From<Vec<Json>> for Json {
    fn from(items: Vec<Json>) -> Json {
        Json::Array(items)
    }
}

impl<T: Into<Json>> From<Option<T>> for Json {
    fn from(value: Option<T>) -> Json {
        value.map_or(Json::Null, Into::into)
    }
}
