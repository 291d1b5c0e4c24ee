//! The order form: three steps in a frame of one height.

mod articles;
mod basket;
mod cost_center;
mod draft;
mod screen;

pub use screen::OrderFormScreen;
