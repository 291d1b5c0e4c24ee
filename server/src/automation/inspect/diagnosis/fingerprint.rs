//! Gives failures that differ only in their runs' own data one id.

use flowdesk_shared::runs::Cause;
use uuid::Uuid;

use super::gist::gist;
use crate::support::error::{Result, refuse};
use crate::support::text::quoted;

const HASH_DIGITS: usize = 12;
/// Where a long message is clipped depends on the length of its ids, so only its start counts.
const MAX_WORDS: usize = 50;

/// The same on every replica and after a restart, since callers pass it back.
pub fn cause_id(cause: &Cause) -> String {
    // The designer numbers a second step of the same kind.
    let action = cause.action.trim_end_matches(|c: char| c.is_ascii_digit() || c == '_');
    let words: Vec<_> = gist(&cause.message).into_iter().take(MAX_WORDS).collect();
    short_hash(&format!("{action}\n{}\n{:?}\n{}", cause.code, cause.advice, words.join(" ")))
}

/// Reads the argument `cause`.
pub fn read_cause_id(given: &str) -> Result<String> {
    let id = given.trim().to_lowercase();
    if id.len() != HASH_DIGITS || !id.bytes().all(|byte| byte.is_ascii_hexdigit()) {
        refuse!("cause must be a cause's id from flow_health, not {}.", quoted(given));
    }
    Ok(id)
}

pub fn short_hash(text: &str) -> String {
    Uuid::new_v5(&Uuid::NAMESPACE_OID, text.as_bytes()).simple().to_string()[..HASH_DIGITS].to_owned()
}

#[cfg(test)]
mod tests {
    use flowdesk_shared::runs::Advice;
    use proptest::prelude::*;

    use super::*;

    fn id(action: &str, code: &str, message: &str) -> String {
        cause_id(&Cause {
            action: action.into(),
            code: code.into(),
            message: message.into(),
            advice: Advice::Retry,
            iteration: None,
            uncertain: false,
        })
    }

    #[test]
    fn other_words_steps_or_codes_are_other_causes() {
        let base = id("HTTP", "400", "'approverEmail' is required");
        assert_eq!(base, id("HTTP_2", "400", "'approverEmail' is required"));
        assert_ne!(base, id("HTTP", "400", "'amount' is required"));
        assert_ne!(base, id("HTTP", "404", "'approverEmail' is required"));
        assert_ne!(base, id("Send", "400", "'approverEmail' is required"));
    }

    proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn ids_times_and_numbers_make_no_difference(a in any::<(u128, u32)>(), b in any::<(u128, u32)>()) {
            let message = |(request, number): (u128, u32)| {
                let time = jiff::Timestamp::from_second(number.into()).unwrap();
                let date = time.strftime("%a, %d %b %Y %I:%M %p");
                format!("Request '{}' of u{number}@x.test failed at {time} ({date}) after {number} ms.", Uuid::from_u128(request | 1))
            };
            prop_assert_eq!(id("HTTP", "503", &message(a)), id("HTTP", "503", &message(b)));
        }
    }
}
