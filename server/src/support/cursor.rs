//! Opaque positions in a list. They hold no rights: each page is authorised anew.

use base64::{Engine, prelude::BASE64_URL_SAFE_NO_PAD};
use serde::{Serialize, de::DeserializeOwned};

use crate::support::error::{Result, refuse};

/// `list` names the list, so that one tool's cursor is refused by another.
pub fn encode(list: &str, position: impl Serialize) -> String {
    BASE64_URL_SAFE_NO_PAD.encode(serde_json::json!([list, position]).to_string())
}

pub fn decode<T: DeserializeOwned>(list: &str, cursor: Option<&str>) -> Result<Option<T>> {
    let Some(cursor) = cursor else { return Ok(None) };
    let bytes = BASE64_URL_SAFE_NO_PAD.decode(cursor).unwrap_or_default();
    match serde_json::from_slice::<(String, T)>(&bytes) {
        Ok((name, position)) if name == list => Ok(Some(position)),
        _ => refuse!("cursor is not a nextCursor of this tool. Leave it out to start at the top."),
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn a_cursor_returns_to_its_own_list_only(position in any::<(i64, String)>()) {
            let cursor = encode("runs", &position);
            prop_assert_eq!(decode("runs", Some(&cursor)).unwrap(), Some(position));
            prop_assert!(decode::<(i64, String)>("orders", Some(&cursor)).is_err());
        }

        #[test]
        fn a_cut_cursor_is_refused(position in any::<i64>(), cut in 1usize..8) {
            let cursor = encode("runs", position);
            prop_assert!(decode::<i64>("runs", Some(&cursor[..cursor.len() - cut])).is_err());
        }
    }
}
