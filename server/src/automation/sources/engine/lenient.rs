//! Reads JSON so that one odd value costs only itself.

use std::borrow::Cow;
use std::sync::LazyLock;

use regex_lite::{Captures, Regex};
use serde::{Deserialize, Deserializer};
use serde_json::value::RawValue;

/// An escaped backslash, a whole surrogate pair, or, in the group, half of one.
static ESCAPE: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"\\\\|\\u(?i:d[89ab][\da-f]{2})\\u(?i:d[c-f][\da-f]{2})|(\\u(?i:d[89a-f][\da-f]{2}))")
        .expect("a valid pattern")
});

/// .NET cuts text in the middle of a surrogate pair, and `serde_json` refuses the half that is left.
pub fn without_half_pairs(json: &str) -> Cow<'_, str> {
    if !json.contains(r"\ud") && !json.contains(r"\uD") {
        return json.into();
    }
    ESCAPE.replace_all(json, |found: &Captures| found.get(1).map_or(&found[0], |_| "\u{FFFD}").to_owned())
}

/// `None` if the value is absent or of another type.
pub struct Lenient<T>(pub Option<T>);

impl<T> Default for Lenient<T> {
    fn default() -> Self {
        Self(None)
    }
}

impl<'de, T: Deserialize<'de>> Deserialize<'de> for Lenient<T> {
    fn deserialize<D: Deserializer<'de>>(json: D) -> Result<Self, D::Error> {
        let raw = Option::<&RawValue>::deserialize(json)?;
        Ok(Self(raw.and_then(|raw| serde_json::from_str(raw.get()).ok())))
    }
}

pub fn or_default<'de, D: Deserializer<'de>, T: Default + Deserialize<'de>>(json: D) -> Result<T, D::Error> {
    Ok(Lenient::deserialize(json)?.0.unwrap_or_default())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_half_a_pair_is_replaced() {
        let json = without_half_pairs(r#""\ud83d \uDE00 \ud83d\ud83d\ude00 \\ud83d \\\ud83d""#);
        assert_eq!(serde_json::from_str::<String>(&json).unwrap(), "\u{FFFD} \u{FFFD} \u{FFFD}😀 \\ud83d \\\u{FFFD}");
    }
}
