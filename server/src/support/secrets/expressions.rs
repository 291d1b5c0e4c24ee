//! Secrets that makers write into expressions, as when a trigger's condition compares a header with a key.

use std::borrow::Cow;
use std::sync::LazyLock;

use regex_lite::{Captures, Regex};

use super::{HIDDEN, hide_in_data, is_header_list, names_secret};

/// A text in an expression. The first group is there if the text names something, and the second is the text.
static TEXT: LazyLock<Regex> = LazyLock::new(|| {
    let naming = "body|outputs|actions|items|variables|parameters|result|appsetting";
    Regex::new(&format!(r"(?i)(\[|(?:{naming})\()?'((?:[^']|'')*)'")).expect("a valid pattern")
});

/// Hides the texts of each expression that is about a secret, since any of them may be its value.
pub fn hide_in_expressions(text: &str) -> Cow<'_, str> {
    static EXPRESSION: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"^@[^{@](?s:.*)|@\{(?:[^'}]|'[^']*')*\}").expect("a valid pattern"));
    if !text.contains('@') {
        return text.into();
    }
    EXPRESSION.replace_all(text, |found: &Captures| match &found[0] {
        it if it.contains(".headers") || TEXT.captures_iter(it).any(|text| tells_of_secret(&text[2])) => {
            without_texts(it)
        }
        it => it.into(),
    })
}

/// Whether a text names a secret, or is what stands before one, such as `Bearer ` or `&code=`.
fn tells_of_secret(text: &str) -> bool {
    const SAMPLE: &str = "dXNlcjpwYXNzMTIzNDU2";
    let leads_to_one =
        || text.ends_with([' ', '=', ':', '"']) && !hide_in_data(&[text, SAMPLE].concat()).contains(SAMPLE);
    names_secret(text) || is_header_list(text) || leads_to_one()
}

/// What an expression reads and calls stays.
pub fn without_texts(expression: &str) -> String {
    let hidden = |found: &Captures| if found.get(1).is_some() { found[0].into() } else { format!("'{HIDDEN}'") };
    hide_in_data(&TEXT.replace_all(expression, hidden))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_an_expression_about_a_secret_loses_its_texts() {
        for (expression, shown) in [
            (
                "@equals(triggerOutputs()['headers']['X-Shop'], 'hush')",
                "@equals(triggerOutputs()['headers']['X-Shop'], '[hidden]')",
            ),
            ("@equals('it''s hush', triggerBody()?['pin'])", "@equals('[hidden]', triggerBody()?['pin'])"),
            ("@concat('a=1&client_secret=', 'hush')", "@concat('[hidden]', '[hidden]')"),
            ("@concat('Basic ', base64('admin:hush'))", "@concat('[hidden]', base64('[hidden]'))"),
            ("@setProperty(triggerBody(), 'password', 'hush')", "@setProperty(triggerBody(), '[hidden]', '[hidden]')"),
            (
                "Don't @{concat('Bearer ', 'hush')} @{trim('A ')}",
                "Don't @{concat('[hidden]', '[hidden]')} @{trim('A ')}",
            ),
            ("@equals(triggerBody()?['Status'], 'Open')", "@equals(triggerBody()?['Status'], 'Open')"),
        ] {
            assert_eq!(hide_in_expressions(expression), shown);
        }
    }
}
