//! Pictures of maps, and of what happens on them.

mod canvas;
mod colour;
mod map_objects;

pub(crate) use canvas::{Canvas, Point, cell_centre, point_of};
pub(crate) use colour::Colour;
pub(crate) use map_objects::draw_map_objects;
