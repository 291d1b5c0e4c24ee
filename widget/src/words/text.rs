//! Declaring a [`Text`] and filling it in.

use leptos::prelude::IntoRender;

use super::format;
use super::locale::Locale;

/// In English and German. `a|b` is singular and plural, and `{}` stands for a value.
#[derive(Clone, Copy, PartialEq)]
pub struct Text(pub &'static [&'static str; 2]);

/// Each feature declares its own texts, as constants of [`Text`].
macro_rules! texts {
    ($($name:ident $english:literal $german:literal)*) => {
        #[expect(non_upper_case_globals, reason = "they are used as an enum's variants are")]
        impl $crate::words::Text {
            $(pub const $name: Self = Self(&[$english, $german]);)*
        }

        #[test]
        fn both_languages_take_the_same_values() {
            $(assert!($crate::words::Text::$name.has_same_values(), "{}", $english);)*
        }
    };
}
pub(crate) use texts;

impl Text {
    #[cfg(test)]
    pub fn has_same_values(self) -> bool {
        [1, 2].map(|count| self.0.map(|text| plural(text, count).matches("{}").count())).iter().all(|[a, b]| a == b)
    }

    pub fn get(self) -> &'static str {
        Locale::current().choose(*self.0)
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
}
