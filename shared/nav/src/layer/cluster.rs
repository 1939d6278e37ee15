//! The squares into which the hierarchy divides a map.

use std::sync::Arc;

use super::Spot;
use super::gate::{self, Gate, GateId};
use super::interior::{FAR, Interior, Interiors};
use crate::plane::Plane;
use crate::{Cell, Rect};

const SHIFT: u32 = 4;
pub(crate) const SIDE: i32 = 1 << SHIFT;
pub(crate) const AREA: usize = (SIDE * SIDE) as usize;

/// The top left cell of the cluster that holds a cell.
#[inline]
pub(crate) fn corner_of(cell: Cell) -> Cell {
    Cell::new(cell.x & !(SIDE - 1), cell.y & !(SIDE - 1))
}

pub(crate) fn rect_at(corner: Cell) -> Rect {
    Rect::new(corner.x, corner.y, SIDE, SIDE)
}

/// The corners of the clusters that a rectangle, which is not empty, touches.
pub(crate) fn corners_in(rect: Rect) -> impl Iterator<Item = Cell> {
    let coarse = |x: i32, y: i32| Cell::new(x >> SHIFT, y >> SHIFT);
    let all = Rect::spanning(coarse(rect.x, rect.y), coarse(rect.right() - 1, rect.bottom() - 1));
    all.cells().map(|at| Cell::new(at.x << SHIFT, at.y << SHIFT))
}

/// A cell's place within its cluster.
#[inline]
pub(crate) fn local(cell: Cell) -> u8 {
    ((cell.y & (SIDE - 1)) << SHIFT | cell.x & (SIDE - 1)) as u8
}

/// The inverse of [`local`].
#[inline]
pub(crate) fn global(corner: Cell, local: u8) -> Cell {
    Cell::new(corner.x | i32::from(local) & (SIDE - 1), corner.y | i32::from(local) >> SHIFT)
}

/// How a map's clusters are numbered. Rows are padded to a power of two, which spares a division.
#[derive(Clone, Copy)]
pub(crate) struct Layout {
    row_shift: u32,
    rows: u32,
}

impl Layout {
    pub(crate) fn new(bounds: Rect) -> Self {
        let [columns, rows] = [bounds.width, bounds.height].map(|side| (side as u32).div_ceil(SIDE as u32));
        Self { row_shift: columns.next_power_of_two().ilog2(), rows }
    }

    pub(crate) fn count(self) -> u32 {
        self.rows << self.row_shift
    }

    #[inline]
    pub(crate) fn stride(self) -> u32 {
        1 << self.row_shift
    }

    #[inline]
    pub(crate) fn id_at(self, cell: Cell) -> u32 {
        (cell.y as u32 >> SHIFT) << self.row_shift | cell.x as u32 >> SHIFT
    }

    #[inline]
    pub(crate) fn corner(self, id: u32) -> Cell {
        Cell::new(((id & (self.stride() - 1)) << SHIFT) as i32, ((id >> self.row_shift) << SHIFT) as i32)
    }
}

/// A cluster's gates, and the distances between them. A gate's place in `gates` is its *slot*.
#[derive(Clone)]
pub(crate) struct Cluster {
    pub(crate) gates: Arc<[Gate]>,
    /// The interior's own, kept here so that a search reaches it in one step.
    between: Arc<[u16]>,
    pub(crate) interior: Arc<Interior>,
}

impl Cluster {
    pub(crate) fn build(spots: &Plane<Spot>, layout: Layout, id: u32, interiors: &mut Interiors) -> Self {
        let (costs, gates) = survey(spots, layout, id);
        Self::new(interiors.get(costs, &gates), gates)
    }

    fn new(interior: Arc<Interior>, gates: Vec<Gate>) -> Self {
        Self { gates: gates.into(), between: interior.between.clone(), interior }
    }

    /// A copy with its own lists. Made for one cluster after another, those lie side by side in memory, and not
    /// among the far larger interiors, which spares a search many misses of the cache.
    pub(crate) fn packed(&self) -> Self {
        Self { gates: (*self.gates).into(), between: (*self.between).into(), interior: self.interior.clone() }
    }

    /// The cluster for the present spots, or `None` if this one still holds.
    pub(crate) fn rebuilt(&self, spots: &Plane<Spot>, layout: Layout, id: u32, original: &Self) -> Option<Self> {
        let (costs, gates) = survey(spots, layout, id);
        let fits = |cluster: &Self| cluster.interior.costs == costs && *cluster.gates == gates;
        if fits(self) {
            return None;
        }
        if fits(original) {
            return Some(original.clone());
        }
        Some(Self::new(Arc::new(Interior::new(costs, &gates)), gates))
    }

    #[inline]
    pub(crate) fn slot_of(&self, id: GateId) -> Option<usize> {
        self.gates.iter().position(|gate| gate.id == id)
    }

    /// The costs from the middle of one gate to that of each, or [`FAR`].
    #[inline]
    pub(crate) fn between(&self, slot: usize) -> &[u16] {
        &self.between[slot * self.gates.len()..][..self.gates.len()]
    }

    /// The slots that a cell can reach without leaving the cluster, each with the cost to the middle of its gate.
    #[inline]
    pub(crate) fn exits(&self, local: u8) -> impl Iterator<Item = (usize, u32)> {
        self.gates.iter().enumerate().filter_map(move |(slot, gate)| {
            let distance = self.interior.distance(slot, local);
            (distance != FAR).then(|| (slot, u32::from(distance) + u32::from(gate.half)))
        })
    }
}

fn survey(spots: &Plane<Spot>, layout: Layout, id: u32) -> ([u8; AREA], Vec<Gate>) {
    let own = spots.read(rect_at(layout.corner(id)));
    (std::array::from_fn(|i| own[i].cost), gate::find(spots, layout, id))
}
