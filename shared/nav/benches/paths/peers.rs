//! The other libraries, each given a flat array of costs and the same moves as ours.

use hierarchical_pathfinding::neighbors::Neighborhood;
use hierarchical_pathfinding::{PathCache, PathCacheConfig};
use phalanx_nav::{Cell, Layer};

/// The settings of `hierarchical_pathfinding` that are tried.
pub(crate) const CHUNK_SIZES: [usize; 3] = [16, 32, 64];

const STEPS: [(i32, i32); 8] = [(1, 0), (0, 1), (-1, 0), (0, -1), (1, 1), (-1, 1), (-1, -1), (1, -1)];

type Point = (usize, usize);

#[derive(Clone, Debug)]
pub(crate) struct Costs {
    width: i32,
    height: i32,
    /// With a closed rim, so that no step needs a test of bounds.
    cells: std::sync::Arc<[u8]>,
    least: u32,
}

impl Costs {
    pub(crate) fn of(layer: &Layer) -> Self {
        let cells: Vec<u8> = layer.bounds().grown(1).cells().map(|cell| layer.cost(cell)).collect();
        let least = cells.iter().copied().filter(|&cost| cost > 0).min().unwrap_or(1).into();
        Self { width: layer.bounds().width, height: layer.bounds().height, cells: cells.into(), least }
    }

    fn at(&self, cell: Cell) -> u32 {
        self.cells[((cell.y + 1) * (self.width + 2) + cell.x + 1) as usize].into()
    }

    fn moves(&self, from: Cell) -> impl Iterator<Item = (Cell, u32)> + use<'_> {
        STEPS.into_iter().filter_map(move |(dx, dy)| {
            let to = from.offset(dx, dy);
            let is_open = self.at(to) > 0 && self.at(from.offset(dx, 0)) > 0 && self.at(from.offset(0, dy)) > 0;
            is_open.then(|| (to, octile(from, to) * (self.at(from) + self.at(to))))
        })
    }

    pub(crate) fn astar(&self, start: Cell, goal: Cell) -> Option<Vec<Cell>> {
        let estimate = |&cell: &Cell| octile(cell, goal) * 2 * self.least;
        pathfinding::prelude::astar(&start, |&cell| self.moves(cell), estimate, |&cell| cell == goal)
            .map(|found| found.0)
    }

    /// Prepares `hierarchical_pathfinding`, and returns its query.
    pub(crate) fn hierarchy(&self, chunk_size: usize) -> impl Fn(Cell, Cell) -> Option<Vec<Cell>> {
        let cost = |point: Point| Some(self.at(cell_of(point)) as isize).filter(|&cost| cost > 0).unwrap_or(-1);
        let config = PathCacheConfig { chunk_size, ..PathCacheConfig::HIGH_PERFORMANCE };
        let cache = PathCache::new((self.width as usize, self.height as usize), cost, self.clone(), config);
        move |start, goal| {
            let steps = cache.find_path(point_of(start), point_of(goal), cost)?;
            Some([start].into_iter().chain(steps.map(cell_of)).collect())
        }
    }
}

/// That library charges by the cell, whichever way it is left, so its heuristic counts steps.
impl Neighborhood for Costs {
    fn get_all_neighbors(&self, point: Point, target: &mut Vec<Point>) {
        target.extend(self.moves(cell_of(point)).map(|(cell, _)| point_of(cell)));
    }

    fn heuristic(&self, point: Point, goal: Point) -> usize {
        (cell_of(point).steps_to(cell_of(goal)) * self.least) as usize
    }
}

/// A path's cost in the units of [`Layer::path_cost`]. A peer may name a cell twice in a row.
pub(crate) fn cost_of(layer: &Layer, path: &[Cell]) -> u64 {
    let mut path = path.to_vec();
    path.dedup();
    layer.path_cost(&path).expect("a path of allowed steps")
}

fn octile(a: Cell, b: Cell) -> u32 {
    let (dx, dy) = (a.x.abs_diff(b.x), a.y.abs_diff(b.y));
    70 * dx.max(dy) + 29 * dx.min(dy)
}

fn cell_of((x, y): Point) -> Cell {
    Cell::new(x as i32, y as i32)
}

fn point_of(cell: Cell) -> Point {
    (cell.x as usize, cell.y as usize)
}
