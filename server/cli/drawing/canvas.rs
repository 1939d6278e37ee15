//! An RGB image of a map to draw on. Positions are in cells, and widths in pixels.

use std::fs::{self, File};
use std::io::Read;
use std::path::Path;

use phalanx_math::Vec2;
use phalanx_nav::{Cell, Rect, Terrain};

use super::Colour;
use crate::failure::Failure;

/// The longest side of a picture, in pixels.
const MAX_SIDE: u32 = 8192;
/// The default scale is the largest that keeps within both `DEFAULT_MAX_SIDE` and `DEFAULT_MAX_SCALE`.
const DEFAULT_MAX_SIDE: u32 = 2048;
const DEFAULT_MAX_SCALE: u32 = 16;

const PNG_SIGNATURE: &[u8] = b"\x89PNG";

/// A position on the map, in cells.
pub(crate) type Point = [f64; 2];

pub(crate) fn point_of(position: Vec2) -> Point {
    [position.x.to_f64(), position.y.to_f64()]
}

/// Returns the centre of a cell.
pub(crate) fn cell_centre(cell: Cell) -> Point {
    [f64::from(cell.x) + 0.5, f64::from(cell.y) + 0.5]
}

/// RGB image with alpha blending and anti-aliased lines.
pub(crate) struct Canvas {
    /// The side of a cell, in pixels.
    scale: i32,
    /// In pixels.
    bounds: Rect,
    pixels: Vec<[u8; 3]>,
}

impl Canvas {
    /// Creates a picture of a map's terrain, at `scale` pixels a cell or at a scale that suits its size.
    pub(crate) fn of_map(
        cells: Rect,
        scale: Option<u32>,
        terrain: impl Fn(Cell) -> Option<Terrain>,
    ) -> Result<Self, Failure> {
        let side = cells.width.max(cells.height).max(1) as u32;
        let scale = scale.unwrap_or((DEFAULT_MAX_SIDE / side).clamp(1, DEFAULT_MAX_SCALE));
        let most = MAX_SIDE / side;
        if !(1..=most).contains(&scale) {
            return Err(Failure::could_not_run(format_args!(
                "the scale must be from 1 to {most} for this map, as a picture has at most {MAX_SIDE} pixels a side"
            )));
        }
        let bounds = Rect::new(0, 0, cells.width * scale as i32, cells.height * scale as i32);
        let pixels = vec![[0; 3]; (bounds.width * bounds.height) as usize];
        let mut canvas = Self { scale: scale as i32, bounds, pixels };
        for (cell, terrain) in cells.cells().filter_map(|cell| Some((cell, terrain(cell)?))) {
            canvas.fill(cell, Colour::of_terrain(terrain));
        }
        Ok(canvas)
    }

    /// The side of a cell, in pixels.
    pub(crate) fn scale(&self) -> f64 {
        self.scale.into()
    }

    pub(crate) fn fill(&mut self, cell: Cell, colour: Colour) {
        let square = Rect::new(cell.x * self.scale, cell.y * self.scale, self.scale, self.scale);
        for pixel in square.intersection(self.bounds).cells() {
            self.paint(pixel, colour);
        }
    }

    /// Draws a disc with a radius in cells. It is at least 1.5 pixels wide, so that it always shows.
    pub(crate) fn disc(&mut self, centre: Point, radius: f64, colour: Colour) {
        self.line(centre, centre, (2.0 * radius * self.scale()).max(1.5), colour);
    }

    /// Draws an anti-aliased line with round caps.
    pub(crate) fn line(&mut self, from: Point, to: Point, width: f64, colour: Colour) {
        let [from, to] = [from, to].map(|point| point.map(|part| part * self.scale()));
        let delta = [to[0] - from[0], to[1] - from[1]];
        let reach = width / 2.0 + 0.5;
        let square = (delta[0] * delta[0] + delta[1] * delta[1]).max(f64::MIN_POSITIVE);
        let pixels =
            |a: f64, b: f64, side: i32| ((a.min(b) - reach) as i32).max(0)..((a.max(b) + reach + 1.0) as i32).min(side);
        for y in pixels(from[1], to[1], self.bounds.height) {
            // Only the part of the line that comes near this row.
            let share = |row: f64| ((row - from[1]) / delta[1]).clamp(0.0, 1.0);
            let shares =
                if delta[1] == 0.0 { [0.0, 1.0] } else { [-reach, reach + 1.0].map(|dy| share(f64::from(y) + dy)) };
            for x in pixels(from[0] + delta[0] * shares[0], from[0] + delta[0] * shares[1], self.bounds.width) {
                let (dx, dy) = (f64::from(x) + 0.5 - from[0], f64::from(y) + 0.5 - from[1]);
                let along = ((dx * delta[0] + dy * delta[1]) / square).clamp(0.0, 1.0);
                let cover = (reach - (dx - along * delta[0]).hypot(dy - along * delta[1])).clamp(0.0, 1.0);
                self.paint(Cell::new(x, y), colour.faded(cover));
            }
        }
    }

    /// Fails if `path` is an existing file that is not a PNG, which a picture must not overwrite.
    pub(crate) fn check_target(path: &Path) -> Result<(), Failure> {
        let mut start = Vec::new();
        let read = || File::open(path).and_then(|file| file.take(PNG_SIGNATURE.len() as u64).read_to_end(&mut start));
        if path.is_file().then(read).is_some_and(|read| read.is_err() || !PNG_SIGNATURE.starts_with(&start)) {
            let path = path.display();
            return Err(Failure::could_not_run(format!(
                "{path}: the picture would overwrite a file that is not a PNG"
            )));
        }
        Ok(())
    }

    /// Writes a PNG file, unless [`check_target`](Self::check_target) fails.
    pub(crate) fn save(&self, path: &Path) -> Result<(), Failure> {
        Self::check_target(path)?;
        fs::write(path, self.encode()?).map_err(|error| {
            Failure::could_not_run(format_args!("{}: the picture can't be written: {error}", path.display()))
        })
    }

    fn encode(&self) -> Result<Vec<u8>, png::EncodingError> {
        let mut bytes = Vec::new();
        let mut encoder = png::Encoder::new(&mut bytes, self.bounds.width as u32, self.bounds.height as u32);
        encoder.set_color(png::ColorType::Rgb);
        let mut writer = encoder.write_header()?;
        writer.write_image_data(self.pixels.as_flattened())?;
        writer.finish()?;
        Ok(bytes)
    }

    fn paint(&mut self, pixel: Cell, colour: Colour) {
        let pixel = &mut self.pixels[(pixel.y * self.bounds.width + pixel.x) as usize];
        *pixel = colour.over(*pixel);
    }
}
