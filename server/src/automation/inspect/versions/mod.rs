//! A version of a flow without its secrets and its editors' noise, and how two versions differ. All of it is pure.

mod compare;
mod outline;
mod pairing;
mod settings;
#[cfg(test)]
mod tests;
pub mod text;

pub use compare::compare;
pub use outline::{Outline, is_same_version};
