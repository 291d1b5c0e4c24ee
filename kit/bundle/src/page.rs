//! Puts the packed parts and the loader into the app's page.

use std::fmt::Write;

use anyhow::{Context, Result};

use crate::module::Module;
use crate::pack::pack;
use crate::script;

pub struct Parts {
    pub module: Module,
    pub glue: String,
    pub translation: String,
}

pub fn assemble(html: &str, parts: &Parts) -> Result<String> {
    let (html, styles) = take_styles(&without_trunk_links(html))?;
    let (mut page, end) = match html.rsplit_once("</body>") {
        Some((start, end)) => (start.to_owned(), format!("</body>{end}")),
        None => (html, String::new()),
    };
    let offset = format!(" data-offset={}", parts.module.memory_offset);
    for (name, attributes, bytes) in [
        ("style", "", styles.as_bytes()),
        ("glue", "", parts.glue.as_bytes()),
        ("memory", &offset, &parts.module.memory),
        ("wasm", "", &parts.module.code),
        ("js", "", parts.translation.as_bytes()),
    ] {
        let (text, length) = pack(bytes)?;
        let attributes = format!("id=packed-{name} data-length={length}{attributes}");
        writeln!(page, "<script type=text/plain {attributes}>{text}</script>")?;
    }
    write!(page, "<script>{}</script>{end}", script::loader()?)?;
    Ok(page)
}

/// Trunk leaves its instruction in the page when it injects no script.
fn without_trunk_links(html: &str) -> String {
    let is_instruction = |tag: &str| tag.trim_start().starts_with("<link") && tag.contains("data-trunk");
    html.split_inclusive('>').filter(|tag| !is_instruction(tag)).collect()
}

/// The page without its `<style>` elements, and what they held.
fn take_styles(html: &str) -> Result<(String, String)> {
    let (mut page, mut styles, mut rest) = (String::new(), String::new(), html);
    while let Some((before, element)) = rest.split_once("<style") {
        let (element, after) = element.split_once("</style>").context("a <style> is not closed")?;
        let (_, rules) = element.split_once('>').context("a <style> tag is not closed")?;
        page.push_str(before.trim_end());
        styles.push_str(rules);
        rest = after;
    }
    Ok((page + rest, styles))
}
