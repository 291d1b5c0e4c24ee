//! Secrets that makers write into expressions, as when a trigger's condition compares a header with a key.

use std::sync::LazyLock;

use regex_lite::{Captures, Regex};

use super::{HIDDEN, hide_in_data, is_header_list, names_secret};

/// A text in an expression. The first group is there if the text names something, and the second is the text.
static TEXT: LazyLock<Regex> = LazyLock::new(|| {
    let naming = "body|outputs|actions|items|variables|parameters|result|appsetting";
    Regex::new(&format!(r"(?i)(\[|(?:{naming})\()?'((?:[^']|'')*)'")).expect("a valid pattern")
});

/// Hides the texts of an expression that reads a secret or a header, and whatever else looks like a secret.
pub fn hide_in_expression(expression: &str) -> String {
    let names_one = |found: Captures| found.get(1).is_some() && (names_secret(&found[2]) || is_header_list(&found[2]));
    match expression.contains('@') && (expression.contains(".headers") || TEXT.captures_iter(expression).any(names_one))
    {
        true => without_texts(expression),
        false => hide_in_data(expression),
    }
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
            ("@equals(triggerBody()?['Status'], 'Open')", "@equals(triggerBody()?['Status'], 'Open')"),
        ] {
            assert_eq!(hide_in_expression(expression), shown);
        }
    }
}
