//! Pictures of maps, and of what happens on them.

mod canvas;
mod colour;
mod places;

pub(crate) use canvas::{Canvas, Point, middle, point_of};
pub(crate) use colour::Colour;
pub(crate) use places::draw_places;
