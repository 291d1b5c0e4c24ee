//! Marking runs, causes and findings as handled or muted, and taking that back.

mod decide;
mod fields;
mod last;
mod marker;
mod texts;

pub use decide::{Decide, Decision};
pub use last::LastDecision;
pub use marker::{Marker, use_marker};
