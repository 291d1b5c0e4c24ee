//! Small helpers that read and write nothing.

pub mod cursor;
pub mod error;
pub mod lines;
pub mod omission;
pub mod retry;
pub mod secrets;
pub mod size;
pub mod spreadsheet;
pub mod text;
pub mod time;
pub mod words;
