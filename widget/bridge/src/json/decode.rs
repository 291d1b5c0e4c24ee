//! A deserializer that calls one visitor method for each type, so that the linker drops the rest.

use serde::de::value::BorrowedStrDeserializer;
use serde::de::{Deserialize, DeserializeSeed, Deserializer, EnumAccess, MapAccess, SeqAccess, VariantAccess, Visitor};
use serde::forward_to_deserialize_any;

use super::{Json, NULL, ShapeError};

type Result<T> = std::result::Result<T, ShapeError>;

const MISFIT: ShapeError = ShapeError { field: None };
const MAX_EXACT: f64 = 9_007_199_254_740_991.0;

impl Json {
    /// Reads this value as a `T`.
    ///
    /// A struct is handed its fields in order, which takes half the code of matching names. So
    /// unknown members are always ignored, null counts as absent, and `#[serde(alias)]` must not
    /// be used.
    ///
    /// # Errors
    ///
    /// When a required field is absent, a value has another type, an enum variant is unknown, or
    /// an integer has a fraction, is out of range, or is too large to be exact.
    ///
    /// ```
    /// use mcp_app_bridge::Json;
    ///
    /// #[derive(Debug, serde::Deserialize)]
    /// struct Line { qty: u32 }
    ///
    /// assert_eq!(Json::object([("qty", 2.into())]).decode::<Line>().unwrap().qty, 2);
    /// assert_eq!(Json::object([]).decode::<Line>().unwrap_err().field, Some("qty"));
    /// ```
    pub fn decode<'de, T: Deserialize<'de>>(&'de self) -> Result<T> {
        T::deserialize(Reader(self))
    }

    fn as_integer(&self) -> Option<i64> {
        let number = self.as_f64().filter(|number| number.abs() <= MAX_EXACT)?;
        Some(number as i64).filter(|whole| *whole as f64 == number)
    }
}

#[derive(Clone, Copy)]
struct Reader<'de>(&'de Json);

macro_rules! forward {
    ($target:ident: $($method:ident)*) => {$(
        fn $method<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
            self.$target(visitor)
        }
    )*};
}

impl<'de> Deserializer<'de> for Reader<'de> {
    type Error = ShapeError;

    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        match self.0 {
            Json::Null => visitor.visit_unit(),
            Json::Bool(value) => visitor.visit_bool(*value),
            Json::Number(value) => match self.0.as_integer() {
                Some(whole) => visitor.visit_i64(whole),
                None => visitor.visit_f64(*value),
            },
            Json::String(value) => visitor.visit_borrowed_str(value),
            Json::Array(_) => self.deserialize_seq(visitor),
            Json::Object(members) => visitor.visit_map(Members(members.iter(), &NULL)),
        }
    }

    fn deserialize_bool<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        visitor.visit_bool(self.0.as_bool().ok_or(MISFIT)?)
    }

    fn deserialize_i64<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        visitor.visit_i64(self.0.as_integer().ok_or(MISFIT)?)
    }

    fn deserialize_f64<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        visitor.visit_f64(self.0.as_f64().ok_or(MISFIT)?)
    }

    fn deserialize_str<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        visitor.visit_borrowed_str(self.0.as_str().ok_or(MISFIT)?)
    }

    fn deserialize_option<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        match self.0 {
            Json::Null => visitor.visit_none(),
            _ => visitor.visit_some(self),
        }
    }

    fn deserialize_seq<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        match self.0 {
            Json::Array(items) => visitor.visit_seq(Items(items.iter())),
            _ => Err(MISFIT),
        }
    }

    fn deserialize_newtype_struct<V: Visitor<'de>>(self, _: &str, visitor: V) -> Result<V::Value> {
        visitor.visit_newtype_struct(self)
    }

    fn deserialize_struct<V: Visitor<'de>>(
        self,
        _: &str,
        names: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value> {
        let Json::Object(_) = self.0 else {
            return Err(MISFIT);
        };
        let mut fields = Fields { object: self.0, names: names.iter(), current: None };
        visitor.visit_seq(&mut fields).map_err(|error| ShapeError { field: error.field.or(fields.current) })
    }

    fn deserialize_enum<V: Visitor<'de>>(self, _: &str, _: &[&str], visitor: V) -> Result<V::Value> {
        visitor.visit_enum(self)
    }

    forward!(deserialize_i64: deserialize_i8 deserialize_i16 deserialize_i32);
    forward!(deserialize_i64: deserialize_u8 deserialize_u16 deserialize_u32 deserialize_u64);
    forward!(deserialize_f64: deserialize_f32);
    forward!(deserialize_str: deserialize_string deserialize_char deserialize_identifier);
    forward_to_deserialize_any!(bytes byte_buf unit unit_struct tuple tuple_struct map ignored_any);
}

struct Items<'de>(std::slice::Iter<'de, Json>);

impl<'de> SeqAccess<'de> for Items<'de> {
    type Error = ShapeError;

    fn next_element_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<Option<S::Value>> {
        let item = self.0.next();
        item.map(|item| seed.deserialize(Reader(item))).transpose()
    }
}

struct Fields<'de> {
    object: &'de Json,
    names: std::slice::Iter<'static, &'static str>,
    current: Option<&'static str>,
}

impl<'de> Fields<'de> {
    fn advance(&mut self) -> &'de Json {
        self.current = self.names.next().copied();
        self.current.map_or(&NULL, |name| self.object.get(name))
    }
}

impl<'de> SeqAccess<'de> for Fields<'de> {
    type Error = ShapeError;

    fn next_element_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<Option<S::Value>> {
        let member = self.advance();
        match seed.deserialize(Reader(member)) {
            Ok(value) => Ok(Some(value)),
            // The struct now takes the field's default, or fails if it has none.
            Err(_) if member.is_null() => Ok(None),
            Err(error) => Err(error),
        }
    }
}

/// The members yet to be read, and the value of the one whose key was read last.
struct Members<'de>(std::slice::Iter<'de, (String, Json)>, &'de Json);

impl<'de> MapAccess<'de> for Members<'de> {
    type Error = ShapeError;

    fn next_key_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<Option<S::Value>> {
        let Some((key, value)) = self.0.next() else {
            return Ok(None);
        };
        self.1 = value;
        seed.deserialize(BorrowedStrDeserializer::new(key)).map(Some)
    }

    fn next_value_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<S::Value> {
        seed.deserialize(Reader(self.1))
    }
}

impl<'de> EnumAccess<'de> for Reader<'de> {
    type Error = ShapeError;
    type Variant = Self;

    fn variant_seed<S: DeserializeSeed<'de>>(self, seed: S) -> Result<(S::Value, Self)> {
        let (name, content) = match (self.0, self.0.entries()) {
            (Json::String(name), _) => (name, &NULL),
            (_, [(name, content)]) => (name, content),
            _ => return Err(MISFIT),
        };
        let variant = seed.deserialize(BorrowedStrDeserializer::<ShapeError>::new(name))?;
        Ok((variant, Reader(content)))
    }
}

impl<'de> VariantAccess<'de> for Reader<'de> {
    type Error = ShapeError;

    fn unit_variant(self) -> Result<()> {
        Ok(())
    }

    fn newtype_variant_seed<S: DeserializeSeed<'de>>(self, seed: S) -> Result<S::Value> {
        seed.deserialize(self)
    }

    fn tuple_variant<V: Visitor<'de>>(self, _: usize, visitor: V) -> Result<V::Value> {
        self.deserialize_seq(visitor)
    }

    fn struct_variant<V: Visitor<'de>>(self, names: &'static [&'static str], visitor: V) -> Result<V::Value> {
        self.deserialize_struct("", names, visitor)
    }
}
