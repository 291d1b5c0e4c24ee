//! What a caller asks for, checked, and what makes two requests the same.

use flowdesk_shared::orders::{Item, MAX_DELIVER_TO_CHARS, MAX_LINES, MAX_NOTE_CHARS, is_valid_quantity};
use serde_json::json;
use uuid::Uuid;

use crate::support::error::{Result, refuse};
use crate::support::text::quoted;

const MAX_REQUEST_ID_BYTES: usize = 200;

pub struct Contents {
    pub items: Vec<Item>,
    pub note: Option<String>,
    pub deliver_to: Option<String>,
}

impl Contents {
    pub fn read(items: &[Item], note: Option<&str>, deliver_to: Option<&str>) -> Result<Self> {
        Ok(Self {
            items: merged(items)?,
            note: free_text("note", note, MAX_NOTE_CHARS)?,
            deliver_to: free_text("deliverTo", deliver_to, MAX_DELIVER_TO_CHARS)?,
        })
    }

    /// It is stored, so it must stay what it is for an order with neither note nor place.
    pub fn hash(&self, cost_center: &str) -> String {
        let mut items: Vec<_> = self.items.iter().map(|item| (&item.sku, item.qty)).collect();
        items.sort();
        let contents = match (&self.note, &self.deliver_to) {
            (None, None) => json!([cost_center, items]),
            (note, deliver_to) => json!([cost_center, items, note, deliver_to]),
        };
        Uuid::new_v5(&Uuid::NAMESPACE_OID, contents.to_string().as_bytes()).to_string()
    }
}

fn free_text(name: &str, given: Option<&str>, most: usize) -> Result<Option<String>> {
    let text = given.unwrap_or_default().trim().replace("\r\n", "\n");
    match text.chars().count() {
        0 => Ok(None),
        length if length > most => refuse!("{name} has at most {most} characters, not {length}. Nothing was ordered."),
        _ => Ok(Some(text)),
    }
}

pub fn check_request_id(id: &str) -> Result<&str> {
    if id.len() > MAX_REQUEST_ID_BYTES {
        refuse!("A requestId or draftId has at most {MAX_REQUEST_ID_BYTES} characters.");
    }
    Ok(id)
}

/// Checks the limits, and makes one item of those with the same SKU.
fn merged(items: &[Item]) -> Result<Vec<Item>> {
    if items.len() > MAX_LINES {
        refuse!("An order has at most {MAX_LINES} lines, not {}. Split it.", items.len());
    }
    let mut merged = Vec::<Item>::new();
    for item in items {
        let sku = item.sku.trim();
        let index = merged.iter().position(|known| known.sku == sku).unwrap_or_else(|| {
            merged.push(Item { sku: sku.into(), qty: 0 });
            merged.len() - 1
        });
        merged[index].qty = merged[index].qty.saturating_add(item.qty);
        if !is_valid_quantity(item.qty) || !is_valid_quantity(merged[index].qty) {
            refuse!("The quantity of {} must be a whole number from 1 to 10,000.", quoted(sku));
        }
    }
    Ok(merged)
}
