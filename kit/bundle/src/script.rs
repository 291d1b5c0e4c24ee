//! Prepares the page's JavaScript. Each packed script hands the loader one function.

use anyhow::{Result, ensure};
use oxc_allocator::Allocator;
use oxc_codegen::{Codegen, CodegenOptions};
use oxc_minifier::{CompressOptions, Minifier, MinifierOptions};
use oxc_parser::Parser;
use oxc_span::SourceType;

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

pub fn provide(parameters: &str, body: &str) -> Result<String> {
    let function = format!("document.currentScript.provided = function ({parameters}) {{\n{body}\n}};");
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
    fn glue_that_one_file_cannot_run_is_refused() {
        let refusal = |source| glue(source, &[]).unwrap_err().to_string();
        assert!(refusal("let wasm_bindgen;").contains("target \"web\""));
        assert!(refusal("import { a } from './a.js';\nexport { initSync };").contains("snippets"));
    }
}
