//! Secrets that their form gives away.

use std::borrow::Cow;
use std::sync::LazyLock;

use percent_encoding::percent_decode_str;
use regex_lite::{Captures, Regex};

use super::{HIDDEN, has_clue, hide, names_secret};
use crate::support::text::{is_among, words_of_name};

/// How the keys of well-known services begin.
const KEY_PREFIXES: &str = "eyJ|sk-|sk_live_|sk_test_|rk_live_|whsec_|ghp_|gho_|ghs_|ghu_|github_pat_|glpat-|xoxb-|\
    xoxp-|xoxa-|xapp-|AKIA|ASIA|AIza|ya29.|SG.|shpat_|npm_";
const PREFIXED_KEY_CHARS: usize = 18;
/// Shorter random text is as likely to be a reference.
const RANDOM_KEY_CHARS: usize = 32;
/// The same under a name such as `key` or `code`.
const SUSPECT_KEY_CHARS: usize = 20;
/// Random text under a name that ends so identifies something.
const ID_ENDINGS: &str = "id|ids|identifier|etag|hash|checksum|sha|commit|number|nummer|reference";

/// The settings that make a connection string a secret.
const CONNECTION_SECRETS: &str = "password|pwd|accountkey|accesskey|sharedaccesskey|sharedaccesssignature|clientsecret";

/// What is hidden whole: a private key, a signed link, a bearer token or basic credential, an XML element's text, and
/// a password in a sentence, a table, a command or quotation marks. The groups are what stays before it.
static WHOLE: LazyLock<Regex> = LazyLock::new(|| {
    let password = "(?:password|passwort|kennwort|wachtwoord|contrase(?:ñ|n)a|mot de passe|passphrase|pwd)";
    let alternatives = [
        r"-----BEGIN [A-Z ]*PRIVATE KEY(?s:.*?)(?:-----END [A-Z ]*-----|$)".to_owned(),
        r#"(?:https?://[^\s"<>]*?[?&;]|%26|%3F|\b)(?:sig|tempauth|x-(?:amz|goog)-signature)(?:=|%3D)[^\s"<>]*"#
            .to_owned(),
        r#"https?://[^\s"<>]*[?&;](?:signature|\w*token)=[^\s"<>]*"#.to_owned(),
        r"(\bbearer\s+)(?:[\w+/~.=-]{16,}|[\w+/~.=-]*[\d_.-][\w+/~.=-]{4,})".to_owned(),
        r"(^basic\s+)[a-z\d+/]{6,}==?$".to_owned(),
        format!(r"(<(?:\w+:)?\w*(?:{password}|secret|token|apikey)(?:\s[^>]*)?>)(?:<!\[CDATA\[)?[^<]+"),
        format!(r#"((?:{password}|secret)\\?["']?\s*[:=]\s*\\?")[^"\n]+"#),
        format!(r"((?:{password}|secret|token|api key):?\s*(?:</\w+>\s*)*</t[dh]>\s*(?:<[^>]*>\s*)+)[^<]+"),
        format!(
            r#"({password}(?: is| ist| lautet)?\s*:\s*(?:<[^>]*>\s*)*|\bpin\s*[:=]\s*|api[-_ ]?key\s*:\s*)[^\s"<]+"#
        ),
        format!(r"({password} (?:is|ist|lautet) )[a-z]*[\d!#$%&*@_][^\s<]*"),
        r#"(token\s*:\s*)[a-z_.-]*\d[^\s"<]{3,}"#.to_owned(),
        r#"(curl\s[^\n]*?(?:-u|--user)\s+["']?[^\s:]+:)[^\s"']+"#.to_owned(),
    ];
    Regex::new(&format!("(?i){}", alternatives.join("|"))).expect("a valid pattern")
});

/// In an address or a URL-encoded form. The groups are what stays before the value, and the name.
static PARAMETER: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r#"((?:^|[?&\s"'])([\w.%+\[\]-]+)=)[^\s&"']+"#).expect("a valid pattern"));

static GUID: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"(?i)[\da-f]{8}(?:-[\da-f]{4}){4}[\da-f]{8}").expect("a valid pattern"));

/// The text as it is, but for the secrets in it.
pub fn hide_in_data(text: &str) -> String {
    hide_in_member("", text)
}

/// The same for the value of a member, whose name says how suspect random text is.
pub fn hide_in_member(name: &str, text: &str) -> String {
    let last_word = words_of_name(name).pop().unwrap_or_default();
    let random_from = match &*last_word {
        "key" | "code" => Some(SUSPECT_KEY_CHARS),
        word if ID_ENDINGS.split('|').any(|ending| word.ends_with(ending)) => None,
        _ => Some(RANDOM_KEY_CHARS),
    };
    // Not for a message, which goes on after the string and has only its password hidden.
    scrub(&text.split_inclusive('\n').map(hide_connection_string).collect::<String>(), random_from)
}

/// The rules for messages and data alike. Random text is hidden from a length of `random_from`.
pub(super) fn scrub(text: &str, random_from: Option<usize>) -> String {
    // Few texts are worth the pattern's time.
    let clues = ["sig=", "sig%", "bearer", "basic", "kennwort", "wachtwoord", "contrase", "de passe", "pin", "curl"];
    let may_match = has_clue(text, &clues);
    let text = if may_match { WHOLE.replace_all(text, "$1$2$3$4$5$6$7$8$9[hidden]") } else { Cow::from(text) };
    hide_keys(&hide_parameters(&hide(&text)), random_from)
}

fn hide_parameters(text: &str) -> Cow<'_, str> {
    if !text.contains('=') {
        return text.into();
    }
    PARAMETER.replace_all(text, |found: &Captures| {
        let is_secret = names_secret(&percent_decode_str(&found[2]).decode_utf8_lossy());
        if is_secret { [&found[1], HIDDEN].concat() } else { found[0].into() }
    })
}

/// From its first setting to the end of the line, since a password may hold any character.
fn hide_connection_string(line: &str) -> Cow<'_, str> {
    let names = || line.split(';').filter_map(|setting| setting.split_once('=')?.0.trim_end().rsplit(' ').next());
    let is_secret = |name: &str| is_among(&name.to_lowercase(), CONNECTION_SECRETS);
    if names().count() < 2 || !names().any(is_secret) {
        return line.into();
    }
    let before = line.split('=').next().unwrap_or_default().trim_end().trim_end_matches(char::is_alphanumeric);
    [before, HIDDEN, &line[line.trim_end().len()..]].concat().into()
}

/// Hides the keys of well-known services and, from a length of `random_from`, random text.
fn hide_keys(text: &str, random_from: Option<usize>) -> String {
    let is_gap = |c: char| !c.is_ascii_alphanumeric() && !"+/_-.~".contains(c);
    let mut shown = String::with_capacity(text.len());
    for piece in text.split_inclusive(is_gap) {
        let word = piece.trim_end_matches(is_gap);
        let is_random = random_from.is_some_and(|chars| word.len() >= chars && looks_random(word, chars));
        let is_key = is_random || word.split('/').any(has_key_prefix);
        shown.extend([if is_key { HIDDEN } else { word }, &piece[word.len()..]]);
    }
    shown
}

fn has_key_prefix(word: &str) -> bool {
    // An Entra client secret has its mark after four characters.
    let is_marked = || KEY_PREFIXES.split('|').any(|prefix| word.starts_with(prefix)) || word.get(4..6) == Some("Q~");
    // `ASIA-PACIFIC-2026-001` is a reference.
    let is_reference = word.contains('-') && !word.contains(|c: char| c.is_ascii_lowercase());
    word.len() >= PREFIXED_KEY_CHARS && !is_reference && is_marked()
}

/// Hexadecimal digits, or small letters, capitals and digits that alternate as they do in no name or path.
fn looks_random(word: &str, min_chars: usize) -> bool {
    let word = word.trim_end_matches('.');
    let has = |is_kind: fn(&u8) -> bool| word.as_bytes().iter().any(is_kind);
    if word.bytes().all(|byte| byte.is_ascii_hexdigit()) {
        return has(u8::is_ascii_alphabetic) && has(u8::is_ascii_digit);
    }
    let rest = GUID.replace_all(word, "");
    let alternates = |pair: &&[u8]| {
        pair.iter().all(u8::is_ascii_alphanumeric)
            && (pair[0].is_ascii_digit() != pair[1].is_ascii_digit()
                || pair[0].is_ascii_lowercase() && pair[1].is_ascii_uppercase())
    };
    let changes = rest.as_bytes().windows(2).filter(alternates).count();
    let is_base64 = has(u8::is_ascii_digit) && !word.contains(['_', '-', '.']) && !word.starts_with('/');
    let chars_a_change = if is_base64 { 6 } else { 4 };
    rest.len() >= min_chars
        && has(u8::is_ascii_lowercase)
        && has(u8::is_ascii_uppercase)
        && changes * chars_a_change > rest.len()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_secret_is_hidden_and_the_words_around_it_stay() {
        for (text, shown) in [
            ("See https://a.test/f.pdf?sv=1&sig=hush%3D today", "See [hidden] today"),
            ("https://a.test/f?X-Amz-Credential=hush&X-Amz-Signature=hush", "[hidden]"),
            ("next=a%3Fsv%3D1%26sig%3Dhush", "next=a%3Fsv%3D1[hidden]"),
            ("Basic YWRhOmh1c2g=", "Basic [hidden]"),
            ("Use Password=hush hush;Server=db", "Use [hidden]"),
            ("sv=1&sig=hush", "sv=1&[hidden]"),
            ("Sent eyJhbGciOiJub25lIn0.eyJzdWIiOiJodXNoIn0.hush, twice", "Sent [hidden], twice"),
            ("Use Bearer hush-1234", "Use Bearer [hidden]"),
            ("Server=db;User Id=app;Password=hush hush;Encrypt=true\nThanks", "[hidden]\nThanks"),
            ("Endpoint=sb://a.test/;SharedAccessKeyName=root;SharedAccessKey=hush", "[hidden]"),
            ("postgres://app:hush@db.test/shop", "postgres://app:[hidden]@db.test/shop"),
            ("-----BEGIN RSA PRIVATE KEY-----\nhush\n-----END RSA PRIVATE KEY-----", "[hidden]"),
            ("<a:Password Type='t'>hush hush</a:Password>", "<a:Password Type='t'>[hidden]</a:Password>"),
            (r#"Cut {"password": "hush hush", "a"#, r#"Cut {"password": "[hidden]", "a"#),
            ("Your password is hush42! Change it.", "Your password is [hidden] Change it."),
            ("Kennwort: <b>hush</b>", "Kennwort: <b>[hidden]</b>"),
            ("Wachtwoord: hush", "Wachtwoord: [hidden]"),
            ("Your token: hush4711 ends today", "Your token: [hidden] ends today"),
            ("<td><b>Password</b></td><td><i>hush</i></td>", "<td><b>Password</b></td><td><i>[hidden]</i></td>"),
            ("<th>Kennwort:</th> <td>hush hush</td>", "<th>Kennwort:</th> <td>[hidden]</td>"),
            ("curl -s -u admin:hush https://a.test", "curl -s -u admin:[hidden] https://a.test"),
            ("sk_live_hushhushhushhush", "[hidden]"),
            ("abc8Q~hush.hush-hush_hushhushhushhushhu", "[hidden]"),
            ("q7Lm2Xv9Rt4Kp0Zs+8Wd3Hn6/Bc1Fy5Gj7Ae2Ui9Oo4=", "[hidden]="),
            ("9f86d081884c7d659a2feaa0c55ad015", "[hidden]"),
        ] {
            assert_eq!(hide_in_data(text), shown);
        }
    }

    #[test]
    fn business_values_stay() {
        for text in [
            "INV-2026-004711",
            "ASIA-PACIFIC-2026-001",
            "DE89370400440532013000",
            "1Z999AA10123456784",
            "08584113005674743993280434984cU14",
            "7d1c52a4-30be-4f6a-9c11-5be0a7e3d902",
            "Default-7d1c52a4-30be-4f6a-9c11-5be0a7e3d902",
            "Invoice_4711_Fabrikam_2026-03-01_Final_v2.pdf",
            "https://contoso.sharepoint.com/sites/Finance/Lists/Invoices2026/DispForm.aspx?ID=17",
            "https://a.test/Sites/7d1c52a4-30be-4f6a-9c11-5be0a7e3d902/Items",
            "The password is expired, says the bearer of this letter",
            "Shipping: express",
            "Invalid token: expired",
            "Basic Maintenance-Agreement",
        ] {
            assert_eq!(hide_in_data(text), text);
        }
    }

    #[test]
    fn a_name_says_how_suspect_random_text_is() {
        let (short, long) = ("q7Lm2Xv9Rt4Kp0Zs8Wd3Hn", "q7Lm2Xv9Rt4Kp0Zs8Wd3Hn6Bc1Fy5Gj7Ae2");
        assert_eq!([hide_in_member("messageId", long), hide_in_member("note", short)], [long, short]);
        assert_eq!(hide_in_member("orderNumber", long), long);
        assert_eq!([hide_in_member("note", long), hide_in_member("code", short)], [HIDDEN, HIDDEN]);
    }
}
