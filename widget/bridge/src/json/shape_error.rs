use std::fmt::{self, Display};

use serde::de::{Expected, Unexpected};

/// A value does not fit a type.
///
/// It carries no message, because serde's messages link in tens of kilobytes of formatting code.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct ShapeError {
    /// The innermost struct field that was missing or wrong.
    pub field: Option<&'static str>,
}

impl Display for ShapeError {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str("unexpected data in ")?;
        out.write_str(self.field.unwrap_or("the value"))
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

    fn invalid_type(_: Unexpected, _: &dyn Expected) -> Self {
        Self::default()
    }

    fn invalid_value(_: Unexpected, _: &dyn Expected) -> Self {
        Self::default()
    }

    fn invalid_length(_: usize, _: &dyn Expected) -> Self {
        Self::default()
    }

    fn unknown_variant(_: &str, _: &'static [&'static str]) -> Self {
        Self::default()
    }
}
