//! Checks the committed widget. The tests of the running product are in TypeScript, beside this folder.
#![cfg(test)]

use std::fs;
use std::path::Path;

use mcp_app_bundle::{Options, Stamp};

const ROOT: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/..");
/// Raise it only on purpose, together with the figure in docs/performance.md.
const WIDGET_BYTES: usize = 2_388_000;

fn read(path: &str) -> String {
    fs::read_to_string(Path::new(ROOT).join(path)).unwrap()
}

#[test]
fn the_widget_was_built_from_these_sources() {
    let trunk: toml::Table = read("Trunk.toml").parse().unwrap();
    let arguments = trunk["hooks"][0]["command_arguments"].as_array().unwrap().iter().filter_map(toml::Value::as_str);
    let options = Options::parse(arguments.skip_while(|argument| *argument != "--").skip(1)).unwrap();
    let expected = Stamp::of(ROOT.as_ref(), &options).unwrap();
    assert_eq!(
        Stamp::in_page(&read("server/assets/mcp-app.html")),
        Some(expected),
        "run `trunk build` and commit the result"
    );
}

#[test]
fn the_widget_has_not_grown_by_five_percent() {
    let bytes = read("server/assets/mcp-app.html").len();
    assert!(bytes <= WIDGET_BYTES * 105 / 100, "it has {bytes} bytes");
}
