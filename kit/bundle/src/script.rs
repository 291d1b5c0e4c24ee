//! Prepares the page's JavaScript. Each packed script hands the loader one function.

use anyhow::{Context, Result, ensure};
use oxc_allocator::Allocator;
use oxc_codegen::{Codegen, CodegenOptions};
use oxc_minifier::{CompressOptions, Minifier, MinifierOptions};
use oxc_parser::Parser;
use oxc_span::SourceType;

const FUNCTIONS_START: &str = "// EMSCRIPTEN_START_FUNCS";
const FUNCTIONS_END: &str = "// EMSCRIPTEN_END_FUNCS";
const GROWN: &str = "buffer = newBuffer;";
const DETACH: &str = "structuredClone(buffer, { transfer: [buffer] });";

pub fn loader() -> Result<String> {
    minify(include_str!("loader.js"))
}

/// wasm-bindgen's glue, as a function that starts the app on a stand-in for `WebAssembly`.
pub fn glue(source: &str, renamed_imports: &[(String, String)]) -> Result<String> {
    let lines = || source.lines();
    ensure!(
        lines().any(|line| line.starts_with("export {") && line.contains("initSync")),
        "the glue does not export initSync; use wasm-bindgen's target \"web\", Trunk's default"
    );
    ensure!(
        !lines().any(|line| line.starts_with("import ")),
        "the app imports JavaScript snippets, which one file cannot hold"
    );
    let body =
        lines().filter(|line| !line.starts_with("export {")).map(|line| line.strip_prefix("export ").unwrap_or(line));
    let mut body = body.collect::<Vec<_>>().join("\n");
    for (old, new) in renamed_imports {
        let key = format!(" {old}:");
        ensure!(body.contains(&key), "the glue does not define the import {old}");
        body = body.replace(&key, &format!(" {new}:"));
    }
    provide("WebAssembly", &format!("{body}\ninitSync({{ module: null }});"))
}

/// The output of wasm2js, as a function from imports to exports.
pub fn translation(source: &str) -> Result<String> {
    let source = sort_functions(&detach_on_growth(source)?)?;
    provide("imports", &format!("{source}\nreturn instantiate(imports);"))
}

/// Generic Rust gives many functions that are nearly alike. Side by side, they deflate a tenth smaller.
fn sort_functions(source: &str) -> Result<String> {
    const BEFORE_EACH: &str = "\n function ";
    let marked =
        source.split_once(FUNCTIONS_START).and_then(|(head, rest)| Some((head, rest.split_once(FUNCTIONS_END)?)));
    let (head, (functions, tail)) = marked.context("this version of wasm2js does not mark its functions")?;
    let mut functions: Vec<_> = functions.split(BEFORE_EACH).collect();
    functions[1..].sort_by_key(|function| function.split_once('(').map(|(_name, rest)| rest));
    Ok([head, &functions.join(BEFORE_EACH), tail].concat())
}

/// The glue renews its views of memory only when their buffer is detached, as WebAssembly does on
/// growth and wasm2js does not. Without this, the app stops silently once its heap grows.
fn detach_on_growth(source: &str) -> Result<String> {
    ensure!(
        source.matches(GROWN).count() == 1,
        "cannot find where this version of wasm2js grows memory; Binaryen 121 is known to work"
    );
    Ok(source.replace(GROWN, &format!("{DETACH} {GROWN}")))
}

fn provide(parameter: &str, body: &str) -> Result<String> {
    let function = format!("document.currentScript.provided = function ({parameter}) {{\n{body}\n}};");
    let script = minify(&function)?;
    ensure!(!script.contains("import.meta"), "the glue needs to run as a module");
    Ok(script)
}

fn minify(source: &str) -> Result<String> {
    let allocator = Allocator::default();
    let mut parsed = Parser::new(&allocator, source, SourceType::mjs()).parse();
    ensure!(parsed.diagnostics.is_empty(), "cannot parse JavaScript: {:?}", parsed.diagnostics);
    let options = MinifierOptions { compress: Some(CompressOptions::smallest()), ..MinifierOptions::default() };
    let minified = Minifier::new(options).minify(&allocator, &mut parsed.program);
    let printer = Codegen::new().with_options(CodegenOptions::minify()).with_scoping(minified.scoping);
    Ok(format!("\"use strict\";{}", printer.build(&parsed.program).code))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_translation_whose_growth_cannot_be_mended_is_refused() {
        for source in ["function instantiate() {}", &GROWN.repeat(2)] {
            let error = translation(source).unwrap_err().to_string();
            assert!(error.contains("grows memory"), "{error}");
        }
    }

    #[test]
    fn functions_are_sorted_by_their_code_and_all_else_stays() {
        let (a, b) = ("\n function a(x) { z }", "\n function b(x) { y }");
        let sorted = sort_functions(&format!("head{FUNCTIONS_START};{a}{b}{FUNCTIONS_END}tail")).unwrap();
        assert_eq!(sorted, format!("head;{b}{a}tail"));
    }

    #[test]
    fn glue_that_one_file_cannot_run_is_refused() {
        let refusal = |source| glue(source, &[]).unwrap_err().to_string();
        assert!(refusal("let wasm_bindgen;").contains("target \"web\""));
        assert!(refusal("import { a } from './a.js';\nexport { initSync };").contains("snippets"));
    }
}
