//! The text of HTML.

use std::sync::LazyLock;

use html5gum::{DefaultEmitter, Token, Tokenizer};
use regex_lite::Regex;

use crate::support::secrets::{HIDDEN, names_secret};
use crate::support::text::is_among;

/// These may stand inside a word.
const INLINE: &str = "a|b|i|u|s|em|strong|span|font|mark|small|sub|sup|wbr";
/// A longer cell is a sentence, and no label.
const LABEL_CHARS: usize = 30;

static TAG: LazyLock<Regex> = LazyLock::new(|| {
    let names = "html|head|body|meta|style|div|p|br|span|table|tr|td|ul|ol|li|h[1-6]|a|b|i|u|em|strong|font|img|at";
    Regex::new(&format!(r"(?i:<!doctype html|<html)|<(?:{names}|BR|P|DIV)[\s/>]")).expect("a valid pattern")
});

pub fn begins(text: &str) -> bool {
    TAG.find(text.trim_start()).is_some_and(|tag| tag.start() == 0)
}

pub fn has_markup(text: &str) -> bool {
    text.contains('<') && (text.contains("</") || TAG.is_match(text))
}

/// Each block is a line. A table's cell is hidden if the one before it or its column's heading names a secret.
pub fn text(html: &str) -> String {
    let mut emitter = DefaultEmitter::default();
    emitter.naively_switch_states(true);
    let (mut text, mut table, mut is_left_out) = (String::new(), Table::default(), false);
    for token in Tokenizer::new_with_emitter(html, emitter).flatten() {
        let (name, is_start) = match token {
            Token::String(part) if !is_left_out => {
                text.push_str(&String::from_utf8_lossy(&part));
                continue;
            }
            Token::StartTag(tag) => {
                // XML may stand inside it, whose tags are what tells a secret.
                let tells_secret = |name: &[u8]| names_secret(&String::from_utf8_lossy(name));
                let is_secret = tells_secret(&tag.name)
                    || tag
                        .attributes
                        .iter()
                        .any(|(name, value)| matches!(&name[..], b"name" | b"key") && tells_secret(value));
                text.extend(is_secret.then_some(HIDDEN));
                is_left_out = is_secret || matches!(&tag.name[..], b"style" | b"script");
                (tag.name, true)
            }
            Token::EndTag(tag) => {
                is_left_out = false;
                (tag.name, false)
            }
            _ => continue,
        };
        let name = String::from_utf8_lossy(&name);
        if is_among(&name, "table|tr|td|th") {
            table.end_cell(&mut text);
            match (&*name, is_start) {
                ("table", _) => table = Table::default(),
                ("tr", true) => (table.rows, table.column, table.follows_label) = (table.rows + 1, 0, false),
                ("td" | "th", true) => table.cell_start = Some(text.len()),
                _ => {}
            }
        }
        if !is_among(&name, INLINE) {
            text.push('\n');
        }
    }
    table.end_cell(&mut text);
    text.replace('\u{A0}', " ")
}

#[derive(Default)]
struct Table {
    rows: usize,
    column: usize,
    secret_columns: Vec<usize>,
    follows_label: bool,
    /// Where in the text the open cell begins.
    cell_start: Option<usize>,
}

impl Table {
    fn end_cell(&mut self, text: &mut String) {
        let Some(start) = self.cell_start.take() else { return };
        let cell = text[start..].trim();
        let (is_empty, is_label) = (cell.is_empty(), cell.len() <= LABEL_CHARS && names_secret(cell));
        if !is_empty && (self.follows_label || self.secret_columns.contains(&self.column)) {
            text.replace_range(start.., &format!("\n{HIDDEN}"));
        }
        self.secret_columns.extend((is_label && self.rows <= 1).then_some(self.column));
        self.follows_label = is_label || is_empty && self.follows_label;
        self.column += 1;
    }
}
