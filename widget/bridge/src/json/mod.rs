//! A JSON value that costs little code, since the browser does the parsing and printing.

#[cfg(feature = "serde")]
mod decode;
#[cfg(feature = "serde")]
mod encode;
mod js;
#[cfg(feature = "serde")]
mod shape_error;

#[cfg(feature = "serde")]
pub use shape_error::ShapeError;

/// A JSON value.
///
/// Reading never fails: what is absent or of another type reads as null, `None` or empty.
///
/// ```
/// use mcp_app_bridge::Json;
///
/// let order = Json::object([("qty", 2.into()), ("note", None::<&str>.into())]);
/// assert_eq!(order.get("qty").as_f64(), Some(2.0));
/// assert_eq!(order.entries().len(), 1);
/// assert!(order.get("no").get("such").is_null());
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

static NULL: Json = Json::Null;

impl Json {
    /// Builds an object, leaving out the members that are null.
    pub fn object<const N: usize>(mut members: [(&str, Json); N]) -> Json {
        fn build(members: &mut [(&str, Json)]) -> Json {
            let mut object = Json::Object(Vec::new());
            for (key, value) in members {
                object.set(key, std::mem::take(value));
            }
            object
        }
        let object = build(&mut members);
        // Only nulls are left; forgetting them saves a drop function for each length.
        std::mem::forget(members);
        object
    }

    /// The member with this key, or null.
    pub fn get(&self, key: &str) -> &Json {
        let member = self.entries().iter().find(|(name, _)| name == key);
        member.map_or(&NULL, |(_, value)| value)
    }

    /// Removes the member with this key and returns it, or null.
    pub fn take(&mut self, key: &str) -> Json {
        if let Json::Object(members) = self
            && let Some(index) = members.iter().position(|(name, _)| name == key)
        {
            return members.remove(index).1;
        }
        Json::Null
    }

    /// Makes `value` the last member, or removes the member if `value` is null.
    ///
    /// Anything but an object becomes an empty object first.
    pub fn set(&mut self, key: &str, value: Json) {
        self.take(key);
        if !matches!(self, Json::Object(_)) {
            *self = Json::Object(Vec::new());
        }
        if let Json::Object(members) = self
            && !value.is_null()
        {
            members.push((key.to_owned(), value));
        }
    }

    /// Whether this is null.
    pub fn is_null(&self) -> bool {
        matches!(self, Json::Null)
    }

    /// The value of a boolean.
    pub fn as_bool(&self) -> Option<bool> {
        match self {
            Json::Bool(value) => Some(*value),
            _ => None,
        }
    }

    /// The value of a number.
    pub fn as_f64(&self) -> Option<f64> {
        match self {
            Json::Number(value) => Some(*value),
            _ => None,
        }
    }

    /// The text of a string.
    pub fn as_str(&self) -> Option<&str> {
        match self {
            Json::String(value) => Some(value),
            _ => None,
        }
    }

    /// The items of an array.
    pub fn items(&self) -> &[Json] {
        match self {
            Json::Array(items) => items,
            _ => &[],
        }
    }

    /// The members of an object.
    pub fn entries(&self) -> &[(String, Json)] {
        match self {
            Json::Object(members) => members,
            _ => &[],
        }
    }

    pub(crate) fn is_true(&self) -> bool {
        matches!(self, Json::Bool(true))
    }

    pub(crate) fn text(&self, key: &str) -> &str {
        self.get(key).as_str().unwrap_or_default()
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
