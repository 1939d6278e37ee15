//! Drawing of a two-player map with rotational symmetry: every stroke is repeated, rotated by half a turn.

use phalanx_math::{Fx, Rng, Vec2};
use phalanx_nav::{Cell, Grid, Rect, Terrain};

/// The side of the map, in cells.
pub(super) const SIDE: i32 = 128;
/// The distance between the bumps of a rugged edge, in cells.
const NOISE_CELLS: i32 = 4;

/// A corner of a cell.
pub(super) type Point = (i32, i32);

/// Returns the matching cell on the other player's half.
pub(super) fn mirrored(cell: Cell) -> Cell {
    Cell::new(SIDE - 1 - cell.x, SIDE - 1 - cell.y)
}

/// A terrain grid on which every stroke is drawn for both players.
pub(super) struct MirroredCanvas(pub(super) Grid);

impl MirroredCanvas {
    pub(super) fn new() -> Self {
        Self(Grid::new(SIDE as u32, SIDE as u32).expect("a side within the limit"))
    }

    /// Draws a line with round ends and clean edges. One point makes a disc.
    pub(super) fn line(&mut self, terrain: Terrain, width: i32, points: &[Point]) {
        self.stroke(terrain, width, points, |_| Fx::ZERO);
    }

    /// Like [`Self::line`], with edges that vary by up to a cell and a half.
    pub(super) fn rugged_line(&mut self, terrain: Terrain, width: i32, points: &[Point]) {
        self.stroke(terrain, width, points, edge_noise);
    }

    fn stroke(&mut self, terrain: Terrain, width: i32, points: &[Point], edge_offset: impl Fn(Cell) -> Fx) {
        let corners = Vec::from_iter(points.iter().map(|&(x, y)| Vec2::from_ints(x, y)));
        for (at, &to) in corners.iter().enumerate() {
            let from = corners[at.saturating_sub(1)];
            let (direction, length) = (to - from).direction_and_length();
            for cell in Rect::spanning(Cell::of(from), Cell::of(to)).grown(width / 2 + 3).cells() {
                let along = (cell.centre() - from).dot(direction).to_fx().clamp(Fx::ZERO, length);
                let reach = (Fx::ratio(width, 2) + edge_offset(cell)).max(Fx::ZERO);
                if cell.centre().is_within(reach, from + direction * along) {
                    self.0.set(cell, terrain);
                    self.0.set(mirrored(cell), terrain);
                }
            }
        }
    }
}

/// Value noise: random heights on a coarse lattice, interpolated between them.
fn edge_noise(cell: Cell) -> Fx {
    let height = |dx: i32, dy: i32| {
        let [x, y] = [(cell.x, dx), (cell.y, dy)].map(|(part, next)| part.div_euclid(NOISE_CELLS) + next);
        Rng::stream(x.unsigned_abs().into(), y.unsigned_abs().into()).between(Fx::ratio(-3, 2), Fx::ratio(3, 2))
    };
    let blend = |low: Fx, high: Fx, part: i32| low + (high - low) * part.rem_euclid(NOISE_CELLS) / NOISE_CELLS;
    let [upper, lower] = [0, 1].map(|dy| blend(height(0, dy), height(1, dy), cell.x));
    blend(upper, lower, cell.y)
}
