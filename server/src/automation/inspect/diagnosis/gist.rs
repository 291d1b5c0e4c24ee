//! A message without what differs from one run to the next: ids, numbers, times, and the names of files and people.
//!
//! The names of fields, functions and columns stay, as do statuses and error numbers, since they tell causes apart.

use std::sync::LazyLock;

use regex_lite::{Captures, Regex};

/// Takes the place of what is left out, until all words with digits go.
const BLANK: &str = "0";
/// Marks a word that stays although it may have digits.
const KEPT: char = '§';

const SCHEMA_NOUNS: &str = "property field column parameter argument attribute function action operation variable type \
    header table entity object constraint procedure expression privilege permission feld spalte \
    eigenschaft";
const SCHEMA_CLAIMS: [&str; 7] =
    ["is required", "is missing", "is mandatory", "must ", "cannot be null", "cannot be empty", "ist erforderlich"];
const FILE_NOUNS: &str = "file document workbook attachment datei dokument";
/// Followed by the name of somebody or something in the flow's data.
const NAMING: &str = "by user customer supplier vendor employee contact account company owner approver recipient \
    manager mailbox folder site team project item resource invoice order article product value id name named called \
    title subject key von kunde kunden lieferant benutzer mitarbeiter ordner";
/// The same, but only for a capitalised name without quotes.
const NAMING_WEAKLY: &str = "for from of to für";
const VERBS: &str = "is was are were has have does not cannot could failed ist wurde nicht kann konnte";
const PREPOSITIONS: &str = "to on at in of for from while open read write";
const EXTENSIONS: &str =
    "xlsx xlsm xlsb xls docx doc pptx ppt pdf csv txt json xml zip png jpg jpeg gif tif msg eml html";
const TIME_WORDS: &str = "mon tue wed thu fri sat sun monday tuesday wednesday thursday friday saturday sunday jan feb \
    mar apr may jun jul aug sep oct nov dec january february march april june july august september october november \
    december montag dienstag mittwoch donnerstag freitag samstag sonntag januar februar märz mai juni juli oktober \
    dezember am pm utc gmt cet cest ms second seconds minute minutes hour hours day days clientrequestid servicerequestid";

/// An apostrophe inside a word neither opens nor closes, so of nested quotes the inner ones are found.
static QUOTED: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r#"\B'((?:[^']|\b'\b)*)'\B|\B"([^"]*)"\B|[‘“„«`]([^’”“»`]*)[’”“»`]"#).expect("a valid pattern")
});
/// SQL Server puts it in brackets.
static DUPLICATE_VALUE: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"value is \(.*\)").expect("a valid pattern"));
static ERROR_NUMBER: LazyLock<Regex> = LazyLock::new(|| {
    let status = r"(?:http(?:/[\d.]+)?|status(?: ?code)?|response code)\W{1,3}([45]\d\d)";
    let likely_status = r"(?:returned|answered|(?:failed|responded) with|error)\W{1,3}(40\d|41[0-5]|42[239]|50[0-4])";
    let with_reason = r"([45]\d\d)\W{1,3}(?:bad request|unauthorized|forbidden|internal server error|bad gateway)";
    let number = r"(?:error|fehler)(?: #?|(?: ?code| number)\W{1,3})(\d{3,5})|(0x8[\da-f]{7}|aadsts\d+|ora-\d+)";
    Regex::new(&format!(r"(?i)\b(?:{status}|{likely_status}|{with_reason}|{number})(?:$|[^\w-])"))
        .expect("a valid pattern")
});

/// In lower case.
pub fn gist(message: &str) -> Vec<String> {
    let unquoted = unquote(&DUPLICATE_VALUE.replace_all(message, BLANK));
    let mut words: Vec<_> = unquoted.split_whitespace().collect();
    blank_files(&mut words);
    blank_ids(&mut words);
    blank_names(&mut words);
    let parts =
        words.iter().filter(|word| !is_address(word)).flat_map(|word| word.split(|c| "\"',;:()[]{}<>=/".contains(c)));
    let varies = |word: &str| !word.starts_with(KEPT) && (has_digit(word) || is_among(word, TIME_WORDS));
    let fixed =
        parts.map(|word| word.trim_matches(['.', '!', '?', '-'])).filter(|word| !word.is_empty() && !varies(word));
    error_numbers(message).chain(fixed.map(str::to_lowercase)).collect()
}

/// `[3].zip` and `[7].zip` are one property.
pub fn without_indexes(text: &str) -> String {
    text.split('[').map(|part| part.trim_start_matches(|c: char| c.is_ascii_digit())).collect()
}

fn error_numbers(message: &str) -> impl Iterator<Item = String> {
    ERROR_NUMBER.captures_iter(message).map(|found| group(&found).to_lowercase())
}

fn unquote(message: &str) -> String {
    let replace = |found: &Captures| {
        let (whole, inside) = (found.get(0).expect("a match has its whole"), group(found));
        let (before, after) = (message[..whole.start()].trim_end(), message[whole.end()..].trim_start());
        let is_sentence = inside.split(' ').count() > 2
            && (inside.ends_with('.') || before.ends_with(':'))
            && !introduces_data(before);
        if is_sentence && !is_file(inside) {
            format!(" {} ", unquote(inside))
        } else if names_schema(before, inside, after) {
            format!(" {KEPT}{} ", without_indexes(inside).replace(|c: char| !c.is_alphanumeric(), ""))
        } else {
            format!(" {BLANK} ")
        }
    };
    QUOTED.replace_all(message, replace).into_owned()
}

/// Whether a quoted name is the flow's or the service's, and not from the run's data.
fn names_schema(before: &str, name: &str, after: &str) -> bool {
    let mut earlier = before.rsplit(' ');
    let noun = earlier.next().filter(|word| *word != "name").or_else(|| earlier.next()).unwrap_or_default();
    let plain = without_indexes(name);
    let is_data =
        plain.starts_with(|c: char| c.is_ascii_digit()) || plain.matches(|c: char| c.is_ascii_digit()).count() > 2;
    if is_data || is_file(name) || is_address(name) && !name.starts_with("item/") {
        return false;
    }
    let is_identifier = !name.contains([' ', '.'])
        && name.starts_with(char::is_lowercase)
        && name.contains(|c: char| c.is_uppercase() || c == '_' || c == '/');
    let is_data_noun = introduces_data(before);
    is_among(noun, SCHEMA_NOUNS)
        || after.split(' ').next().is_some_and(|word| is_among(word, SCHEMA_NOUNS))
        || is_claim(after) && !is_data_noun
        || is_identifier && !is_data_noun
}

fn introduces_data(text: &str) -> bool {
    text.rsplit(' ').next().is_some_and(|word| is_among(word, NAMING) || is_among(word, FILE_NOUNS))
}

/// A file's name may have spaces. It begins at its path, after the word "file", or with a capital letter.
fn blank_files(words: &mut [&str]) {
    for end in 0..words.len() {
        if !is_file(words[end]) {
            continue;
        }
        let is_in_clause = |at: &usize| !words[*at].ends_with([':', '.']) && !is_among(words[*at], VERBS);
        let clause = || (end.saturating_sub(10)..end).rev().take_while(is_in_clause);
        let after_noun = clause().filter(|&at| is_among(words[at], FILE_NOUNS)).last().map(|at| at + 1);
        let path = || clause().filter(|&at| words[at].contains(['/', '\\'])).last();
        let phrase = clause().take_while(|&at| !is_among(words[at], PREPOSITIONS));
        let capital = || phrase.filter(|&at| words[at].starts_with(char::is_uppercase)).last();
        let start = after_noun.or_else(path).or_else(capital).unwrap_or(end);
        words[start..=end].fill(BLANK);
    }
}

/// Capitalised words after "by", "customer" and the like, or after a path.
fn blank_names(words: &mut [&str]) {
    let mut is_naming = false;
    for at in 0..words.len() {
        let word = words[at];
        let is_name = is_naming && word.starts_with(|c: char| c.is_uppercase() || c == '&');
        if is_name && !is_claim(&words[at + 1..words.len().min(at + 4)].join(" ")) {
            words[at] = BLANK;
        }
        let introduces = is_among(word, NAMING) || is_among(word, NAMING_WEAKLY) || is_address(word);
        is_naming = (is_name || introduces) && !word.ends_with('.');
    }
}

/// An id or a login need have neither a digit nor a capital letter.
fn blank_ids(words: &mut [&str]) {
    for at in 1..words.len() {
        let is_subject = words.get(at + 1).is_some_and(|next| is_among(next, VERBS)) && !is_among(words[at], VERBS);
        if is_subject && is_among(words[at - 1], "id user") {
            words[at] = BLANK;
        }
    }
}

fn group<'a>(found: &Captures<'a>) -> &'a str {
    found.iter().skip(1).flatten().next().map_or("", |group| group.as_str())
}

fn is_claim(text: &str) -> bool {
    SCHEMA_CLAIMS.iter().any(|claim| text.starts_with(claim))
}

fn is_among(word: &str, list: &str) -> bool {
    let word = word.trim_matches(|c: char| !c.is_alphanumeric()).to_lowercase();
    list.split(' ').any(|listed| listed == word)
}

fn is_file(word: &str) -> bool {
    word.trim_end_matches('.').rsplit_once('.').is_some_and(|(_, extension)| is_among(extension, EXTENSIONS))
}

/// Of a mailbox, a page or a folder.
fn is_address(word: &str) -> bool {
    word.contains(['@', '\\']) || word.starts_with('/') || word.matches('/').count() > 1
}

fn has_digit(word: &str) -> bool {
    word.contains(|c: char| c.is_ascii_digit())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn both(template: &str, values: [&str; 2]) -> [Vec<String>; 2] {
        values.map(|value| gist(&template.replace("{}", value)))
    }

    #[test]
    fn a_runs_own_data_makes_no_difference() {
        for (template, values) in [
            (
                "The file '{}' is locked.",
                ["https://x.test/All Files/Plan.xlsx", "https://x.test/Anna's list for May.docx"],
            ),
            ("The file {} is locked.", ["Plan.xlsx", "Minutes of the board.docx"]),
            ("Cannot open {}.", ["/Shared Documents/a.pdf", "/Shared Documents/West/price list.pdf"]),
            ("Access denied to {}", ["Plan.xlsx", "Price list west.xlsx"]),
            ("Die Datei „{}“ ist gesperrt.", ["Plan", "Offene Mahnungen"]),
            ("It is checked out by {}. Ask them.", ["Anna O'Brien", "bo@x.test"]),
            ("Customer {} was not found.", ["Contoso", "Müller & Söhne GmbH"]),
            ("User \"{}\" was not found.", ["anna_b", "Bo Li"]),
            ("No row was found with Id '{}'.", ["abc", "INV-7"]),
            ("Failed: 'The value '{}' is not a date.'.", ["soon", "next week"]),
            ("Property '[{}].zip': Expected String.", ["3", "1250"]),
            ("Try again in {}.", ["1 second", "20 minutes"]),
            ("Invoice {} was refused on {}.", ["404", "Monday, 2 March 2026"]),
            ("Item {} not found.", ["404", "412"]),
            ("The limit is '200', and got '{}'.", ["342", "500"]),
            ("The duplicate key value is ({}).", ["Contoso", "a, b"]),
            ("Truncated value: '{}'.", ["A rather long name", "Some other text here"]),
            ("The user {} could not be found.", ["i:0#.f|membership|bo@x.test", "anna"]),
            ("Could not post the order of {}: it is blocked.", ["Contoso Ltd", "Fabrikam"]),
            ("At line '1' and column '{}'.", ["7", "11293"]),
        ] {
            let [a, b] = both(template, values);
            assert_eq!(a, b);
        }
    }

    #[test]
    fn reasons_fields_and_error_numbers_do() {
        for (template, values) in [
            ("The file 'Plan.xlsx' is {}.", ["locked", "too large"]),
            ("The file is {}: Plan.xlsx", ["locked", "empty"]),
            ("{} Plan.xlsx", ["Access denied to", "Timeout on"]),
            ("'{}' is required", ["Title", "Amount"]),
            ("A value for {} is missing", ["Title", "Amount"]),
            ("Entity '{}' does not exist.", ["account", "contact"]),
            ("The user is {}.", ["disabled", "unlicensed"]),
            ("Invalid column name '{}'.", ["Address1", "Address2"]),
            ("The limit of '{}' is '200'.", ["item/fin_remark", "item/fin_name"]),
            ("Failed: 'The function '{}' got null.'.", ["split", "trim"]),
            ("The request failed: '{}'.", ["No such host is known", "The certificate has expired"]),
            ("The service answered HTTP {}.", ["500", "404"]),
            ("The request failed with status code {}", ["500", "503"]),
            ("Plug-in failed ({}).", ["0x80040265", "0x80040217"]),
        ] {
            let [a, b] = both(template, values);
            assert_ne!(a, b);
        }
    }
}
