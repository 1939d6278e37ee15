//! Pictures of maps, and of what happens on them.

mod canvas;
mod colour;

pub(crate) use canvas::{Canvas, Point, middle};
pub(crate) use colour::Colour;
