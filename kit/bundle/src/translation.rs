//! Cuts the output of wasm2js into scripts that the loader parses only when one of their functions is called.
//!
//! All scripts share one list, `all`: first what wasm2js declares around its functions, then the functions. Each script
//! copies what it uses into variables of its own, anew whenever memory grows or another script is loaded.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use anyhow::{Context, Result, ensure};

use crate::profile::{Profile, shapes, without_digits};
use crate::script::provide;

const FUNCTIONS_START: &str = "// EMSCRIPTEN_START_FUNCS";
const FUNCTIONS_END: &str = "// EMSCRIPTEN_END_FUNCS";
const GROWN: &str = "buffer = newBuffer;";
/// Makes V8 compile a script's functions as it parses them, in place of parsing each twice.
const COMPILE_ALL: &str = "//# allFunctionsCalledOnLoad\n";
/// For the functions that the profile lacks. With several, one such call does not cost the parsing of all.
const OTHER_PARTS: usize = 4;

/// The scripts, parted by NUL. The first provides a function from the imports and the loader's `link` to the exports.
/// With `is_traced`, each function adds its shape to the page's set `traced`.
pub fn scripts(source: &str, profile: &Profile, is_traced: bool) -> Result<String> {
    let source = mend_growth(source)?;
    let marked =
        source.split_once(FUNCTIONS_START).and_then(|(head, rest)| Some((head, rest.split_once(FUNCTIONS_END)?)));
    let (head, (functions, tail)) = marked.context("this version of wasm2js does not mark its functions")?;
    let each = Vec::from_iter(functions.split("\n function ").skip(1));
    let shapes = shapes(&each);
    let parts = parts(each, |name| profile.part_of(&shapes[name]));

    // A copy of a number would go stale, so the module's globals become members of one object.
    let is_number = |value: &str| value.trim_end_matches(';').parse::<f64>().is_ok();
    let holds_number =
        |line: &&str| line.starts_with(" var ") && line.split_once(" = ").is_some_and(|it| is_number(it.1));
    let (globals, head): (Vec<_>, Vec<_>) = head.lines().partition(holds_number);
    let globals = Vec::from_iter(globals.iter().filter_map(|line| Some((declared(line)?, line.split_once('=')?.1))));
    let mut shared = vec!["FUNCTION_TABLE", "globals"];
    let around = head.iter().copied().chain(tail.lines()).filter_map(declared);
    let used = BTreeSet::from_iter(words(functions));
    shared.extend(around.filter(|name| used.contains(name) && *name != "FUNCTION_TABLE"));

    let names = shared.iter().copied().chain(parts.iter().flat_map(|(_, part)| part).map(|function| name_of(function)));
    let places: HashMap<&str, usize> = names.zip(0..).collect();
    let members: HashMap<&str, String> =
        (0..).zip(&globals).map(|(n, (name, _))| (*name, format!("globals.g{n}"))).collect();
    let in_main = |word: &str| match places.get(word) {
        Some(&place) if place >= shared.len() => Some(format!("all[{place}]")),
        _ => members.get(word).cloned(),
    };
    let main = format!(
        "{}\nvar globals = {{}}; {}\nvar [all, bind] = link({:?}, () => [{}]);\n{}\nreturn instantiate(imports);",
        head.join("\n"),
        String::from_iter(globals.iter().map(|(name, value)| format!("{} ={value}", members[name]))),
        Vec::from_iter(parts.iter().map(|(_, part)| part.len())),
        shared.join(", "),
        renamed(tail, in_main),
    );
    let mut scripts = vec![provide("imports, link", &main)?];
    for (is_profiled, part) in &parts {
        let hint = if *is_profiled { COMPILE_ALL } else { "" };
        scripts.push(format!("{hint}{}", script(part, &places, &members, is_traced.then_some(&shapes))?));
    }
    Ok(scripts.join("\0"))
}

/// The functions of each script, from their names on, and whether the profile has them.
fn parts(mut functions: Vec<&str>, part_of: impl Fn(&str) -> Option<usize>) -> Vec<(bool, Vec<&str>)> {
    // Generic Rust gives many functions that are nearly alike. Side by side, they deflate a tenth smaller.
    functions.sort_by_cached_key(|function| without_digits(function));
    let mut by_part = BTreeMap::<_, Vec<_>>::new();
    functions.into_iter().for_each(|function| by_part.entry(part_of(name_of(function))).or_default().push(function));
    let others = by_part.remove(&None).unwrap_or_default();
    let others = others.chunks(others.len().div_ceil(OTHER_PARTS).max(1)).map(|part| (false, part.to_vec()));
    by_part.into_values().map(|part| (true, part)).chain(others).collect()
}

/// Provides a function that gives the part's functions, and one that copies what they use from `all`.
fn script(
    part: &[&str],
    places: &HashMap<&str, usize>,
    members: &HashMap<&str, String>,
    traced: Option<&HashMap<&str, String>>,
) -> Result<String> {
    let own = Vec::from_iter(part.iter().map(|function| name_of(function)));
    let code = String::from_iter(part.iter().map(|function| match traced.map(|shapes| &shapes[name_of(function)]) {
        Some(shape) => format!("function {}\n", function.replacen('{', &format!("{{ traced.add('{shape}');"), 1)),
        None => format!("function {function}\n"),
    }));
    // The minifier leaves labels as they are.
    let label =
        |word: &str| ["block", "label"].iter().find_map(|long| Some([&long[..1], word.strip_prefix(long)?].concat()));
    let code = renamed(&code, |word| members.get(word).cloned().or_else(|| label(word)));
    let mut used = BTreeMap::from_iter(words(&code).filter_map(|word| Some((*places.get(word)?, word))));
    own.iter().for_each(|name| _ = used.remove(&places[name]));
    let variables = String::from_iter(used.values().map(|name| format!("var {name};")));
    let copies = String::from_iter(used.iter().map(|(place, name)| format!("{name} = all[{place}];")));
    provide("", &format!("{variables}\n{code}\nreturn [[{}], (all) => {{ {copies} }}];", own.join(", ")))
}

/// The glue renews its views of memory only when their buffer is detached, as WebAssembly does on growth and wasm2js
/// does not. Without this, the app stops silently once its heap grows.
fn mend_growth(source: &str) -> Result<String> {
    ensure!(
        source.matches(GROWN).count() == 1,
        "cannot find where this version of wasm2js grows memory; Binaryen 121 is known to work"
    );
    Ok(source.replace(GROWN, &format!("structuredClone(buffer, {{ transfer: [buffer] }}); {GROWN} bind();")))
}

fn declared(line: &str) -> Option<&str> {
    let line = line.trim_start();
    line.strip_prefix("var ").or(line.strip_prefix("function ")).map(name_of)
}

pub fn name_of(declaration: &str) -> &str {
    words(declaration).next().unwrap_or_default()
}

fn parts_words(sign: char) -> bool {
    !(sign.is_ascii_alphanumeric() || sign == '_' || sign == '$')
}

/// wasm2js gives no name twice, so a word means the same wherever it stands.
pub fn words(code: &str) -> impl Iterator<Item = &str> {
    code.split(parts_words).filter(|word| !word.is_empty())
}

fn renamed(code: &str, new_name: impl Fn(&str) -> Option<String>) -> String {
    let mut renamed = String::new();
    for piece in code.split_inclusive(parts_words) {
        let word = piece.trim_end_matches(parts_words);
        let new = Some(word).filter(|word| !word.is_empty()).and_then(&new_name);
        renamed.extend([new.as_deref().unwrap_or(word), &piece[word.len()..]]);
    }
    renamed
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_translation_whose_growth_cannot_be_mended_is_refused() {
        for source in ["function instantiate() {}", &GROWN.repeat(2)] {
            let error = scripts(source, &Profile::default(), false).unwrap_err().to_string();
            assert!(error.contains("grows memory"), "{error}");
        }
    }

    #[test]
    fn profiled_functions_come_first_and_alike_ones_side_by_side() {
        let [a, b, c] = ["$1(x) { z }", "$2(x) { y }", "$3(x) { x }"];
        let parts = parts(vec![a, b, c], |name| (name != "$3").then_some(1));
        assert_eq!(parts, [(true, vec![b, a]), (false, vec![c])]);
    }
}
