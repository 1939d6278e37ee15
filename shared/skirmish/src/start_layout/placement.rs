//! Finds free space on a map, for the start layout and for bots.

use std::collections::{BTreeSet, VecDeque};

use phalanx_maps::Map;
use phalanx_nav::{Cell, Class, MoveClass, Rect, Size};

use crate::Rules;

/// Placement queries over the terrain that one movement class can cross, less the cells that are reserved.
#[derive(Clone)]
pub(crate) struct PlacementGrid<'a> {
    map: &'a Map,
    class: &'a MoveClass,
    reserved: BTreeSet<Cell>,
}

impl<'a> PlacementGrid<'a> {
    pub(crate) fn new(map: &'a Map, rules: &'a Rules) -> Self {
        Self { map, class: &rules.classes[usize::from(rules.ground.0)], reserved: BTreeSet::new() }
    }

    pub(super) fn set_class(&mut self, class: Class, rules: &'a Rules) {
        self.class = &rules.classes[usize::from(class.0)];
    }

    pub(crate) fn reserve(&mut self, cells: Rect) {
        self.reserved.extend(cells.cells());
    }

    fn is_passable(&self, cell: Cell) -> bool {
        self.map.grid().get(cell).is_some_and(|terrain| self.class.cost(terrain).is_some())
    }

    fn is_open(&self, cell: Cell) -> bool {
        self.is_passable(cell) && !self.reserved.contains(&cell)
    }

    pub(crate) fn is_free(&self, cells: Rect) -> bool {
        cells.cells().all(|cell| self.is_open(cell))
    }

    /// Whether nothing has been put within `gap` of the cells.
    pub(crate) fn is_clear_by(&self, gap: i32, cells: Rect) -> bool {
        cells.grown(gap).cells().all(|cell| !self.reserved.contains(&cell))
    }

    /// Whether the largest unit could still walk round the cells if they were built on. So they may touch one obstacle,
    /// but not come near a second.
    pub(crate) fn leaves_passage(&self, cells: Rect) -> bool {
        (1..=Size::Large.cells()).all(|margin| {
            let ring: Vec<bool> = ring(cells.grown(margin)).map(|cell| self.is_open(cell)).collect();
            let obstacles =
                ring.iter().zip(ring.iter().cycle().skip(1)).filter(|&(&here, &next)| here && !next).count();
            obstacles <= 1 && 2 * ring.iter().filter(|&&is_open| is_open).count() >= ring.len()
        })
    }

    /// Yields the squares of side `side` that are reachable from `start`, breadth first, each with its distance in
    /// steps.
    ///
    /// They are tried towards the middle of the map first, so that mirrored starts get mirrored answers.
    pub(crate) fn squares(&self, start: Cell, side: i32) -> impl Iterator<Item = (Rect, u32)> + use<'a> {
        let terrain = Self { reserved: BTreeSet::new(), ..*self };
        let bounds = self.map.grid().bounds();
        let inwards = |part: i32, whole: i32| if 2 * part < whole { 1 } else { -1 };
        let (dx, dy) = (inwards(start.x, bounds.width), inwards(start.y, bounds.height));
        let (back, ahead) = ((side - 1) / 2, side / 2);
        let mut seen = BTreeSet::from([start]);
        let mut queue = VecDeque::from([(start, 0)]);
        std::iter::from_fn(move || {
            let (cell, steps) = queue.pop_front()?;
            for (x, y) in [(dx, 0), (0, dy), (-dx, 0), (0, -dy)] {
                let next = cell.offset(x, y);
                if terrain.is_passable(next) && seen.insert(next) {
                    queue.push_back((next, steps + 1));
                }
            }
            Some((Rect::spanning(cell.offset(-dx * back, -dy * back), cell.offset(dx * ahead, dy * ahead)), steps))
        })
    }
}

/// The cells on the edge of a rectangle, clockwise.
fn ring(cells: Rect) -> impl Iterator<Item = Cell> {
    let (left, top, right, bottom) = (cells.x, cells.y, cells.right() - 1, cells.bottom() - 1);
    let down = (left..right).map(move |x| Cell::new(x, top)).chain((top..bottom).map(move |y| Cell::new(right, y)));
    let back = (left + 1..=right).rev().map(move |x| Cell::new(x, bottom));
    down.chain(back).chain((top + 1..=bottom).rev().map(move |y| Cell::new(left, y)))
}
