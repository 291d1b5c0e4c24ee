//! Hides the credentials that services echo in their error messages, and that flows carry in their data.

mod expressions;
mod known;
mod names;
mod values;

use std::borrow::Cow;
use std::sync::LazyLock;

use regex_lite::{Captures, Regex};

use crate::support::text::{clip, tidy};

pub use expressions::{hide_in_expressions, without_texts};
pub use known::KnownSecrets;
pub use names::{is_header_list, names_secret};
pub use values::{hide_in_data, hide_in_member};

pub use flowdesk_shared::run_data::HIDDEN;
pub const MESSAGE_CHARS: usize = 600;

const SECRET_NAMES: [&str; 12] = [
    "header",
    "token",
    "secret",
    "passw",
    "passphrase",
    "pwd",
    "key",
    "auth",
    "cookie",
    "credential",
    "signature",
    "session",
];

/// Each alternative's one group is the secret.
static SECRET: LazyLock<Regex> = LazyLock::new(|| {
    let name = r"(?:token|secret|pass(?:word|wd|phrase)|pwd|(?:api|access|account|subscription|functions|private)[-_ ]?key|signature)";
    let alternatives = [
        // `tidy` hides a signed link whole.
        r#"://[^\s/@'"]*:([^\s/@'"]+)@"#.to_owned(),
        r#"[?&](?:code|key|tempauth|auth|sas)=([^\s&'"]+)"#.to_owned(),
        r#"(?:webhookb2|hooks\.slack\.com/services)/([^\s'"]+)"#.to_owned(),
        r#"(?:authorization|cookie)\\?["']?\s*[:=]\s*\\?["']?((?:basic |bearer |digest )?[^\s"']{8,}(?: [^\s"'=]+=[^\s"']+)*)"#.to_owned(),
        format!(r#"{name}(?:\s*=\s*["']?|\\?["']\s*:\s*\\?["'])([^\s;&"']+)"#),
        r#"(?:password|secret):\s*["']?([^\s"']+)"#.to_owned(),
        format!(r#"{name}(?: provided| is)?:? ["']?([\w+/~.=-]{{16,}})"#),
        r#"basic ["']?([\w+/=]{16,})"#.to_owned(),
    ];
    Regex::new(&format!("(?i){}", alternatives.join("|"))).expect("a valid pattern")
});

/// A service's message: on one line, short, and without credentials.
pub fn showable(message: &str) -> String {
    // Random text stays, since in a message it is mostly a request's id.
    let start = clip(message, 8 * MESSAGE_CHARS);
    tidy(&values::scrub(&start, None), MESSAGE_CHARS)
}

/// For a message that may echo a secret of unknown value: hides random words, and quotations unless they `stay`.
pub fn hide_quoted(message: &str, stays: impl Fn(&str) -> bool) -> String {
    static QUOTED: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r#"\B['"`‘“„«](.+?)['"`’”“»]\B"#).expect("a valid pattern"));
    let hidden =
        |found: &Captures| if stays(&found[1]) { found[0].into() } else { found[0].replace(&found[1], HIDDEN) };
    hide_in_member("key", &QUOTED.replace_all(message, hidden))
}

fn hide(text: &str) -> Cow<'_, str> {
    // Every failed run and skipped step has a message, and few are worth the pattern's time.
    if !has_clue(text, &["@", "code=", "sas=", "webhookb2", "hooks.slack", "basic "]) {
        return text.into();
    }
    SECRET.replace_all(text, |found: &Captures| {
        let mut groups = found.iter().flatten();
        let (whole, secret) = groups.next().zip(groups.next()).expect("each alternative has a group");
        [&text[whole.start()..secret.start()], HIDDEN, &text[secret.end()..whole.end()]].concat()
    })
}

/// Whether a member of this name may hold a secret. Business data is judged by the narrower [`names_secret`].
pub fn is_secret_name(name: &str) -> bool {
    has_clue(name, &[])
}

/// Whether the text has a secret's name or one of `more`, in any letter case.
fn has_clue(text: &str, more: &[&str]) -> bool {
    let text = text.to_lowercase();
    SECRET_NAMES.iter().chain(more).any(|clue| text.contains(clue))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn echoed_credentials_are_hidden() {
        for text in [
            "GET https://app:hush@x.test/a failed",
            "GET https://x.test/api?a=1&code=hush failed",
            "GET https://x.test/api?access_token=hush&a=1 failed",
            "Server=db;User Id=app;Password=hush;",
            "AccountName=a;AccountKey=hush==",
            r#"Sent {"client_secret": "hush"}"#,
            r#"Sent {\"apiKey\":\"hush\"}"#,
            "Authorization: Basic aGVsbG8hush",
            "Cookie: theme=dark; session=hush",
            "Incorrect API key provided: sk-0123456789-hush.",
        ] {
            assert!(!hide(text).contains("hush"), "{text}");
        }
    }

    #[test]
    fn talk_of_credentials_stays() {
        for text in ["Error from token exchange: not found", "Invalid token: expired", "The password has expired."] {
            assert_eq!(hide(text), text);
        }
    }
}
