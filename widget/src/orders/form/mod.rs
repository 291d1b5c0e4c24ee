//! The order form: three steps in a frame of one height.

mod articles;
mod basket;
mod cost_center;
mod draft;
mod notices;
mod overtaken;
mod prefill;
mod screen;
mod steps;

pub use screen::OrderFormScreen;
