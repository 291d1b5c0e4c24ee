//! A serializer that builds a [`Json`].

use serde::ser::{self, Serialize, Serializer};

use super::{Json, ShapeError};

type Result<T = Json> = std::result::Result<T, ShapeError>;

impl Json {
    /// Turns a value into JSON. Members that are null are left out.
    ///
    /// # Errors
    ///
    /// When a map's key is not a string, an integer is too large to be exact, or the value's own
    /// `Serialize` fails.
    ///
    /// ```
    /// use mcp_app_bridge::Json;
    ///
    /// assert_eq!(Json::encode(&["pen"]), Ok(Json::Array(vec!["pen".into()])));
    /// assert!(Json::encode(&u64::MAX).is_err());
    /// ```
    pub fn encode<T: Serialize + ?Sized>(value: &T) -> Result {
        value.serialize(Writer)
    }
}

struct Writer;

/// An array or object under construction.
struct Compound {
    value: Json,
    variant: Option<&'static str>,
    key: Json,
}

impl Compound {
    fn new(value: Json, variant: Option<&'static str>) -> Result<Compound> {
        Ok(Compound { value, variant, key: Json::Null })
    }

    fn push(&mut self, item: Result) -> Result<()> {
        if let Json::Array(items) = &mut self.value {
            items.push(item?);
        }
        Ok(())
    }

    fn insert(&mut self, key: &str, value: Result) -> Result<()> {
        self.value.set(key, value?);
        Ok(())
    }

    fn finish(self) -> Result {
        Ok(match self.variant {
            Some(name) => Json::Object(vec![(name.to_owned(), self.value)]),
            None => self.value,
        })
    }
}

macro_rules! scalars {
    ($($method:ident($type:ty) as $wide:ty),*) => {$(
        fn $method(self, value: $type) -> Result {
            Ok(<$wide>::from(value).into())
        }
    )*};
}

macro_rules! compounds {
    ($($method:ident($($name:ident: $type:ty),*) => $kind:ident, $variant:expr;)*) => {$(
        fn $method(self, $($name: $type),*) -> Result<Compound> {
            Compound::new(Json::$kind(Vec::new()), $variant)
        }
    )*};
}

impl Serializer for Writer {
    type Ok = Json;
    type Error = ShapeError;
    type SerializeSeq = Compound;
    type SerializeTuple = Compound;
    type SerializeTupleStruct = Compound;
    type SerializeTupleVariant = Compound;
    type SerializeMap = Compound;
    type SerializeStruct = Compound;
    type SerializeStructVariant = Compound;

    scalars! {
        serialize_bool(bool) as bool, serialize_char(char) as String, serialize_str(&str) as String,
        serialize_i8(i8) as f64, serialize_i16(i16) as f64, serialize_i32(i32) as f64,
        serialize_u8(u8) as f64, serialize_u16(u16) as f64, serialize_u32(u32) as f64,
        serialize_f32(f32) as f64, serialize_f64(f64) as f64
    }

    compounds! {
        serialize_seq(_len: Option<usize>) => Array, None;
        serialize_tuple(_len: usize) => Array, None;
        serialize_tuple_struct(_name: &str, _len: usize) => Array, None;
        serialize_tuple_variant(_name: &str, _index: u32, variant: &'static str, _len: usize) => Array, Some(variant);
        serialize_map(_len: Option<usize>) => Object, None;
        serialize_struct(_name: &str, _len: usize) => Object, None;
        serialize_struct_variant(_name: &str, _index: u32, variant: &'static str, _len: usize) => Object, Some(variant);
    }

    fn serialize_i64(self, value: i64) -> Result {
        let exact = value.unsigned_abs() < 1 << f64::MANTISSA_DIGITS;
        exact.then_some(Json::Number(value as f64)).ok_or(ShapeError::default())
    }

    fn serialize_u64(self, value: u64) -> Result {
        self.serialize_i64(value.try_into().unwrap_or(i64::MAX))
    }

    fn serialize_bytes(self, bytes: &[u8]) -> Result {
        self.collect_seq(bytes)
    }

    fn serialize_none(self) -> Result {
        Ok(Json::Null)
    }

    fn serialize_some<T: Serialize + ?Sized>(self, value: &T) -> Result {
        Json::encode(value)
    }

    fn serialize_unit(self) -> Result {
        Ok(Json::Null)
    }

    fn serialize_unit_struct(self, _: &str) -> Result {
        Ok(Json::Null)
    }

    fn serialize_unit_variant(self, _: &str, _: u32, variant: &str) -> Result {
        Ok(variant.into())
    }

    fn serialize_newtype_struct<T: Serialize + ?Sized>(self, _: &str, value: &T) -> Result {
        Json::encode(value)
    }

    fn serialize_newtype_variant<T: Serialize + ?Sized>(
        self,
        _: &str,
        _: u32,
        variant: &'static str,
        value: &T,
    ) -> Result {
        Compound::new(Json::encode(value)?, Some(variant))?.finish()
    }
}

macro_rules! collects {
    ($($trait:ident::$method:ident($($key:ident)?) by $add:ident;)*) => {$(
        impl ser::$trait for Compound {
            type Ok = Json;
            type Error = ShapeError;

            fn $method<T: Serialize + ?Sized>(&mut self, $($key: &str,)? value: &T) -> Result<()> {
                self.$add($($key,)? Json::encode(value))
            }

            fn end(self) -> Result {
                self.finish()
            }
        }
    )*};
}

collects! {
    SerializeSeq::serialize_element() by push;
    SerializeTuple::serialize_element() by push;
    SerializeTupleStruct::serialize_field() by push;
    SerializeTupleVariant::serialize_field() by push;
    SerializeStruct::serialize_field(key) by insert;
    SerializeStructVariant::serialize_field(key) by insert;
}

impl ser::SerializeMap for Compound {
    type Ok = Json;
    type Error = ShapeError;

    fn serialize_key<T: Serialize + ?Sized>(&mut self, key: &T) -> Result<()> {
        self.key = Json::encode(key)?;
        Ok(())
    }

    fn serialize_value<T: Serialize + ?Sized>(&mut self, value: &T) -> Result<()> {
        let key = std::mem::take(&mut self.key);
        self.insert(key.as_str().ok_or(ShapeError::default())?, Json::encode(value))
    }

    fn end(self) -> Result {
        self.finish()
    }
}
