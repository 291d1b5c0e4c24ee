//! The text of HTML.

use std::sync::LazyLock;

use html5gum::{DefaultEmitter, StartTag, Token, Tokenizer};
use regex_lite::Regex;

use crate::support::secrets::{HIDDEN, names_secret};
use crate::support::text::is_among;

/// These may stand inside a word.
const INLINE: &str = "a|b|i|u|s|em|strong|span|font|mark|small|sub|sup|wbr";
/// These have no end tag.
const VOID: &str = "input|meta|img|br|hr|link";
/// A longer cell is a sentence, and no label.
const LABEL_CHARS: usize = 30;

static TAG: LazyLock<Regex> = LazyLock::new(|| {
    let names = "html|head|body|meta|style|div|p|br|span|table|tr|td|ul|ol|li|h[1-6]|a|b|i|u|em|strong|font|img|at|dl|pre|blockquote";
    Regex::new(&format!(r"(?i:<!doctype html|<html)|<(?:{names}|BR|P|DIV)[\s/>]")).expect("a valid pattern")
});

static ENTITY: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"&(?:[A-Za-z]{3,6}|#\d{2,5});").expect("a valid pattern"));

pub fn begins(text: &str) -> bool {
    TAG.find(text.trim_start()).is_some_and(|tag| tag.start() == 0)
}

pub fn has_markup(text: &str) -> bool {
    if text.contains('<') {
        text.contains("</") || TAG.is_match(text)
    } else {
        text.contains('&') && ENTITY.is_match(text)
    }
}

pub fn is_secret_label(cell: &str) -> bool {
    cell.len() <= LABEL_CHARS && names_secret(cell)
}

/// Each block is a line. A table's cell is hidden if the one before it or its column's heading names a secret.
pub fn text(html: &str) -> String {
    let mut emitter = DefaultEmitter::default();
    emitter.naively_switch_states(true);
    let (mut text, mut tables) = (String::new(), vec![Table::default()]);
    // The open elements whose text is left out.
    let mut left_out = Vec::new();
    for token in Tokenizer::new_with_emitter(html, emitter).flatten() {
        let (name, is_start) = match token {
            Token::String(part) if left_out.is_empty() => {
                text.push_str(&String::from_utf8_lossy(&part));
                continue;
            }
            Token::StartTag(tag) => {
                let (name, is_secret) = (String::from_utf8_lossy(&tag.name).into_owned(), holds_secret(&tag));
                text.extend(is_secret.then_some(HIDDEN));
                let is_left_out = is_secret || is_among(&name, "style|script") || left_out.last() == Some(&name);
                if is_left_out && !tag.self_closing && !is_among(&name, VOID) {
                    left_out.push(name.clone());
                }
                (name, true)
            }
            Token::EndTag(tag) => {
                let name = String::from_utf8_lossy(&tag.name).into_owned();
                left_out.pop_if(|open| *open == name);
                (name, false)
            }
            _ => continue,
        };
        match (&*name, is_start, tables.last_mut()) {
            ("table" | "dl", true, _) => tables.push(Table { has_headings: name == "dl", ..Table::default() }),
            ("table" | "dl" | "tr" | "td" | "th" | "dt" | "dd", _, Some(table)) => {
                table.meet(&name, is_start, &mut text)
            }
            _ => {}
        }
        if is_among(&name, "table|dl") && !is_start && tables.len() > 1 {
            tables.pop();
        }
        if !is_among(&name, INLINE) {
            text.push('\n');
        }
    }
    tables.iter_mut().rev().for_each(|table| table.end_cell(&mut text));
    text.replace('\u{A0}', " ")
}

/// XML may stand inside HTML, and there it is a tag that tells a secret.
fn holds_secret(tag: &StartTag<()>) -> bool {
    let tells_secret = |name: &[u8]| names_secret(&String::from_utf8_lossy(name));
    let is_naming = |name: &[u8]| matches!(name, b"name" | b"key" | b"type");
    tells_secret(&tag.name) || tag.attributes.iter().any(|(name, value)| is_naming(name) && tells_secret(value))
}

#[derive(Default)]
struct Table {
    /// Its first row of several cells has passed. A title may stand above that.
    has_headings: bool,
    column: usize,
    secret_columns: Vec<usize>,
    follows_label: bool,
    /// Where in the text the open cell begins.
    cell_start: Option<usize>,
}

impl Table {
    fn meet(&mut self, tag: &str, is_start: bool, text: &mut String) {
        self.end_cell(text);
        if is_start && is_among(tag, "tr|dt") {
            self.has_headings |= self.column > 1;
            (self.column, self.follows_label) = (0, false);
        }
        self.cell_start = (is_start && tag != "tr").then_some(text.len());
    }

    fn end_cell(&mut self, text: &mut String) {
        let Some(start) = self.cell_start.take() else { return };
        let cell = text[start..].trim();
        let (is_empty, is_label) = (cell.is_empty(), is_secret_label(cell));
        if !is_empty && (self.follows_label || self.secret_columns.contains(&self.column)) {
            text.replace_range(start.., &format!("\n{HIDDEN}"));
        }
        self.secret_columns.extend((is_label && !self.has_headings).then_some(self.column));
        self.follows_label = is_label || is_empty && self.follows_label;
        self.column += 1;
    }
}
