//! The other libraries, each given a flat array of costs and the same moves as ours.

use std::sync::Arc;
use std::sync::atomic::{AtomicU8, Ordering};

use hierarchical_pathfinding::neighbors::Neighborhood;
use hierarchical_pathfinding::{PathCache, PathCacheConfig};
use phalanx_nav::{Cell, Layer, Rect};

/// The settings of `hierarchical_pathfinding` that are tried.
pub(crate) const CHUNK_SIZES: [usize; 4] = [16, 32, 64, 128];

const STEPS: [(i32, i32); 8] = [(1, 0), (0, 1), (-1, 0), (0, -1), (1, 1), (-1, 1), (-1, -1), (1, -1)];

type Point = (usize, usize);

/// The cost of each cell, in the form that the other libraries search.
#[derive(Clone, Debug)]
pub(crate) struct CostGrid {
    width: i32,
    height: i32,
    /// The costs, with a blocked border so that no step needs a bounds check. Clones share them, so that the library
    /// sees a new building.
    cells: Arc<[AtomicU8]>,
    least: u32,
}

impl CostGrid {
    pub(crate) fn of(layer: &Layer) -> Self {
        let cells: Vec<u8> = layer.bounds().grown(1).cells().map(|cell| layer.cost(cell)).collect();
        let least = cells.iter().copied().filter(|&cost| cost > 0).min().unwrap_or(1).into();
        Self {
            width: layer.bounds().width,
            height: layer.bounds().height,
            cells: cells.into_iter().map(AtomicU8::new).collect(),
            least,
        }
    }

    fn slot(&self, cell: Cell) -> &AtomicU8 {
        &self.cells[((cell.y + 1) * (self.width + 2) + cell.x + 1) as usize]
    }

    fn at(&self, cell: Cell) -> u32 {
        self.slot(cell).load(Ordering::Relaxed).into()
    }

    fn of_point(&self, point: Point) -> isize {
        Some(self.at(cell_of(point)) as isize).filter(|&cost| cost > 0).unwrap_or(-1)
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

    /// Every cell's cost to a goal, as a function.
    pub(crate) fn dijkstra_all(&self, goal: Cell) -> impl Fn(Cell) -> Option<u64> {
        let all = pathfinding::prelude::dijkstra_all(&goal, |&cell| self.moves(cell));
        move |cell| if cell == goal { Some(0) } else { all.get(&cell).map(|found| found.1.into()) }
    }
}

/// `hierarchical_pathfinding`, prepared for a map.
pub(crate) struct PeerHierarchy {
    costs: CostGrid,
    cache: PathCache<CostGrid>,
}

impl PeerHierarchy {
    pub(crate) fn new(layer: &Layer, chunk_size: usize) -> Self {
        let (costs, config) =
            (CostGrid::of(layer), PathCacheConfig { chunk_size, ..PathCacheConfig::HIGH_PERFORMANCE });
        let size = (costs.width as usize, costs.height as usize);
        Self { cache: PathCache::new(size, |point| costs.of_point(point), costs.clone(), config), costs }
    }

    pub(crate) fn chunk_size(&self) -> usize {
        self.cache.config().chunk_size
    }

    pub(crate) fn path(&self, start: Cell, goal: Cell) -> Option<Vec<Cell>> {
        let steps = self.cache.find_path(point_of(start), point_of(goal), |point| self.costs.of_point(point))?;
        Some([start].into_iter().chain(steps.map(cell_of)).collect())
    }

    /// Gives some cells new costs, and repairs the hierarchy on one thread or on all.
    pub(crate) fn change(&mut self, cells: Rect, cost: impl Fn(Cell) -> u8, in_parallel: bool) {
        cells.cells().for_each(|cell| self.costs.slot(cell).store(cost(cell), Ordering::Relaxed));
        let (points, cost) = (Vec::from_iter(cells.cells().map(point_of)), |point| self.costs.of_point(point));
        if in_parallel {
            self.cache.tiles_changed(&points, cost)
        } else {
            self.cache.tiles_changed_with_fn_mut(&points, cost)
        }
    }
}

/// That library charges by the cell, whichever way it is left, so its heuristic counts steps.
impl Neighborhood for CostGrid {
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
