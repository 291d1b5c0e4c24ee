//! Looking up a [`Text`] and filling it in.

use super::texts::TEXTS;
use super::{Text, format};

impl Text {
    pub fn get(self) -> &'static str {
        TEXTS[self as usize][usize::from(format::is_german())]
    }

    pub fn with(self, values: &[&str]) -> String {
        fill(self.get(), values)
    }

    pub fn count(self, count: u32) -> String {
        fill(plural(self.get(), count), &[&format::number(count)])
    }
}

fn plural(forms: &str, count: u32) -> &str {
    match forms.split_once('|') {
        Some((one, _)) if count == 1 => one,
        Some((_, many)) => many,
        None => forms,
    }
}

/// Puts the values in the place of each `{}`. It compiles to far less than `format!`.
pub fn fill(template: &str, values: &[&str]) -> String {
    let mut filled = String::new();
    let mut rest = template;
    for value in values {
        let Some(at) = rest.as_bytes().windows(2).position(|pair| pair == b"{}") else {
            break;
        };
        filled.extend([&rest[..at], value]);
        rest = &rest[at + 2..];
    }
    filled + rest
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_value_is_never_taken_for_a_placeholder() {
        assert_eq!(fill("{} in {}", &["{}", "b"]), "{} in b");
    }

    #[test]
    fn only_one_is_singular() {
        let forms = [0, 1, 2].map(|count| plural("run|runs", count));
        assert_eq!(forms, ["runs", "run", "runs"]);
    }

    #[test]
    fn both_languages_take_the_same_values() {
        for [english, german] in TEXTS {
            for count in [1, 2] {
                let places = |text| plural(text, count).matches("{}").count();
                assert_eq!(places(english), places(german), "{english}");
            }
        }
    }
}
