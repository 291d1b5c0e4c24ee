//! The methods of [`Json`] that `serde_json` has replaced.
#![expect(deprecated)]

use std::cell::Cell;
use std::fmt::{self, Display};

use serde::de::value::{BorrowedStrDeserializer, MapAccessDeserializer, MapDeserializer, SeqDeserializer};
use serde::de::{IntoDeserializer, Visitor};
use serde::{Deserialize, Deserializer, Serialize, forward_to_deserialize_any};
use serde_json::Value;

use super::Json;

static NULL: Json = Json::Null;

#[deprecated(note = "use `Json::of` and `Json::read`, or convert to and from `serde_json::Value`")]
impl Json {
    /// Builds an object, leaving out the members that are null.
    pub fn object<const N: usize>(members: [(&str, Json); N]) -> Json {
        let mut object = Json::Object(Vec::new());
        members.into_iter().for_each(|(key, value)| object.set(key, value));
        object
    }

    /// Parses JSON text. Returns `None` if it is not JSON.
    pub fn parse(text: &str) -> Option<Json> {
        serde_json::from_str::<Value>(text).ok().map(Json::from)
    }

    /// Prints JSON text.
    pub fn stringify(&self) -> String {
        Value::from(self.clone()).to_string()
    }

    /// Writes a value as JSON.
    ///
    /// # Errors
    ///
    /// If JSON cannot hold it.
    pub fn encode<T: Serialize + ?Sized>(value: &T) -> Result<Json, ShapeError> {
        Json::of(value).map_err(|_| ShapeError::default())
    }

    /// Reads this as a `T`, which may borrow from it.
    ///
    /// # Errors
    ///
    /// If it has another shape.
    pub fn decode<'de, T: Deserialize<'de>>(&'de self) -> Result<T, ShapeError> {
        T::deserialize(Borrowed(self))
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
}

/// A value does not fit a type.
#[deprecated(note = "`Json::of` and `Json::read` give a `serde_json::Error`")]
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct ShapeError {
    /// The innermost struct field that was missing or wrong.
    pub field: Option<&'static str>,
}

impl Display for ShapeError {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "unexpected data in {}", self.field.unwrap_or("the value"))
    }
}

impl std::error::Error for ShapeError {}

impl serde::ser::Error for ShapeError {
    fn custom<T: Display>(_: T) -> Self {
        Self::default()
    }
}

impl serde::de::Error for ShapeError {
    fn custom<T: Display>(_: T) -> Self {
        Self::default()
    }

    fn missing_field(field: &'static str) -> Self {
        Self { field: Some(field) }
    }
}

/// Lets [`Json::decode`] lend its strings, which a temporary `Value` could not.
struct Borrowed<'de>(&'de Json);

impl<'de> Borrowed<'de> {
    fn members(&self) -> impl Iterator<Item = (&'de str, Self)> + use<'de> {
        self.0.entries().iter().map(|(key, value)| (key.as_str(), Borrowed(value)))
    }
}

impl<'de> IntoDeserializer<'de, ShapeError> for Borrowed<'de> {
    type Deserializer = Self;

    fn into_deserializer(self) -> Self {
        self
    }
}

impl<'de> Deserializer<'de> for Borrowed<'de> {
    type Error = ShapeError;

    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, ShapeError> {
        match self.0 {
            Json::String(text) => visitor.visit_borrowed_str(text),
            Json::Array(items) => visitor.visit_seq(SeqDeserializer::new(items.iter().map(Borrowed))),
            Json::Object(_) => {
                let members = self.members().map(|(key, value)| (BorrowedStrDeserializer::new(key), value));
                visitor.visit_map(MapDeserializer::new(members))
            }
            plain => Value::from(plain.clone()).deserialize_any(visitor).map_err(|_| ShapeError::default()),
        }
    }

    fn deserialize_option<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, ShapeError> {
        if self.0.is_null() { visitor.visit_none() } else { visitor.visit_some(self) }
    }

    fn deserialize_newtype_struct<V: Visitor<'de>>(self, _: &str, visitor: V) -> Result<V::Value, ShapeError> {
        visitor.visit_newtype_struct(self)
    }

    fn deserialize_struct<V: Visitor<'de>>(
        self,
        _: &str,
        fields: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, ShapeError> {
        let Json::Object(_) = self.0 else { return self.deserialize_any(visitor) };
        let current = Cell::new("");
        let members = MapDeserializer::new(self.members().inspect(|(key, _)| current.set(key)));
        let wrong = || fields.iter().copied().find(|field| *field == current.get());
        visitor.visit_map(members).map_err(|error: ShapeError| ShapeError { field: error.field.or_else(wrong) })
    }

    fn deserialize_enum<V: Visitor<'de>>(self, _: &str, _: &[&str], visitor: V) -> Result<V::Value, ShapeError> {
        match self.0 {
            Json::String(name) => visitor.visit_enum(BorrowedStrDeserializer::new(name)),
            _ => visitor.visit_enum(MapAccessDeserializer::new(MapDeserializer::new(self.members()))),
        }
    }

    forward_to_deserialize_any! {
        bool i8 i16 i32 i64 i128 u8 u16 u32 u64 u128 f32 f64 char str string bytes byte_buf unit unit_struct seq tuple
        tuple_struct map identifier ignored_any
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[derive(Debug, PartialEq, Serialize, Deserialize)]
    struct Line<'a> {
        sku: &'a str,
        qty: u32,
        unit: Option<Unit>,
    }

    #[derive(Debug, PartialEq, Serialize, Deserialize)]
    enum Unit {
        Each,
        Box(u8),
    }

    #[test]
    fn a_value_comes_back_with_its_strings_borrowed() {
        let lines = [None, Some(Unit::Each), Some(Unit::Box(12))].map(|unit| Line { sku: "PEN", qty: 2, unit });
        let json = Json::parse(&Json::encode(&lines).unwrap().stringify()).unwrap();
        assert_eq!(json.items()[0].get("qty").as_f64(), Some(2.0));
        assert_eq!(json.decode::<Vec<Line>>().unwrap(), lines);
    }

    #[test]
    fn an_error_names_the_field_that_is_missing_or_wrong() {
        for qty in [Json::Null, 1.5.into(), "2".into()] {
            let json = Json::object([("qty", qty), ("sku", "PEN".into())]);
            assert_eq!(json.decode::<Line>().unwrap_err().field, Some("qty"));
        }
    }
}
