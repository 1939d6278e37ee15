//! The generator of mazes, which are the hardest maps for a search.

use phalanx_math::Rng;
use phalanx_nav::graph::{Graph, depth_first};
use phalanx_nav::{Cell, Grid, Rect, Terrain};

use crate::{Map, MapError};

impl Map {
    /// A square maze with corridors of this width, walls of one cell, and exactly one way between any two places.
    ///
    /// It is the same for the same seed on every platform.
    pub fn maze(side: u32, corridor: u32, seed: u64) -> Result<Self, MapError> {
        let mut grid = Grid::new(side, side).map_err(|error| MapError::Invalid(error.to_string()))?;
        if !(1..=side).contains(&corridor) {
            return Err(MapError::Invalid(format!("a maze's corridors must be from 1 to {side} cells wide")));
        }
        grid.fill(grid.bounds(), Terrain::WALL);
        let rooms = RoomGraph { per_side: (side + 1) / (corridor + 1), seed };
        let width = corridor as i32;
        let corner = |room: Cell| Cell::new(room.x * (width + 1), room.y * (width + 1));
        for visit in depth_first(&rooms, Cell::new(0, 0)) {
            let span = Rect::spanning(corner(visit.node), corner(visit.parent.unwrap_or(visit.node)));
            grid.fill(Rect::new(span.x, span.y, span.width + width - 1, span.height + width - 1), Terrain::GROUND);
        }
        Self::new(&format!("maze:{side}:{corridor}:{seed}"), grid, Vec::new())
    }
}

/// Grid graph of a maze's rooms. Each room lists its neighbours in its own random order.
struct RoomGraph {
    per_side: u32,
    seed: u64,
}

impl Graph for RoomGraph {
    type Node = Cell;

    fn node_count(&self) -> u32 {
        self.per_side.pow(2)
    }

    fn number(&self, room: Cell) -> Option<u32> {
        let (x, y) = (room.x as u32, room.y as u32);
        (x.max(y) < self.per_side).then(|| y * self.per_side + x)
    }

    fn node(&self, number: u32) -> Cell {
        Cell::new((number % self.per_side) as i32, (number / self.per_side) as i32)
    }

    fn edges(&self, room: Cell, mut visit: impl FnMut(Cell, u32)) {
        let mut neighbours = [(1, 0), (0, 1), (-1, 0), (0, -1)].map(|(dx, dy)| room.offset(dx, dy));
        Rng::stream(self.seed, self.number(room).unwrap_or(0).into()).shuffle(&mut neighbours);
        for next in neighbours {
            if self.number(next).is_some() {
                visit(next, 1);
            }
        }
    }
}
