//! Looking up a [`Text`] and filling it in.

use leptos::prelude::IntoRender;

use super::format;
use super::locale::Locale;
use super::texts::{TEXTS, Text};

impl Text {
    pub fn get(self) -> &'static str {
        Locale::current().choose(TEXTS[self as usize])
    }

    pub fn with(self, values: &[&str]) -> String {
        fill(self.get(), values)
    }

    pub fn count(self, count: u32) -> String {
        fill(plural(self.get(), count), &[&format::number(count)])
    }
}

impl IntoRender for Text {
    type Output = &'static str;

    fn into_render(self) -> Self::Output {
        self.get()
    }
}

impl From<Text> for String {
    fn from(text: Text) -> Self {
        text.get().into()
    }
}

fn plural(forms: &str, count: u32) -> &str {
    match forms.split_once('|') {
        Some((one, _)) if count == 1 => one,
        Some((_, many)) => many,
        None => forms,
    }
}

/// Puts the values in the place of each `{}`.
fn fill(template: &str, values: &[&str]) -> String {
    let values = values.iter().copied().chain(std::iter::repeat(""));
    let pieces = template.matches("{}").count() * 2 + 1;
    template.split("{}").zip(values).flat_map(<[&str; 2]>::from).take(pieces).collect()
}

/// Joins the parts that are not empty.
pub fn joined(separator: &str, parts: &[&str]) -> String {
    parts.iter().copied().filter(|part| !part.is_empty()).collect::<Vec<_>>().join(separator)
}

pub fn dotted(parts: &[&str]) -> String {
    joined(" · ", parts)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_value_is_never_taken_for_a_placeholder_nor_added_without_one() {
        assert_eq!(fill("{} in {}", &["{}", "b"]), "{} in b");
        assert_eq!(fill("Last hour", &["1"]), "Last hour");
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
