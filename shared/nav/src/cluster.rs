//! Clusters: the squares of 16 by 16 cells into which the portal hierarchy divides a map.

use crate::{Cell, Rect};

const SHIFT: u32 = 4;
pub(crate) const SIDE: i32 = 1 << SHIFT;
pub(crate) const AREA: usize = (SIDE * SIDE) as usize;
/// The most portals of a cluster: one for each node of its sides.
pub(crate) const MAX_PORTALS: u32 = 4 * SIDE as u32;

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

/// A cell's index within its cluster.
#[inline]
pub(crate) fn local(cell: Cell) -> u8 {
    ((cell.y & (SIDE - 1)) << SHIFT | cell.x & (SIDE - 1)) as u8
}

/// The inverse of [`local`].
#[inline]
pub(crate) fn global(corner: Cell, local: u8) -> Cell {
    Cell::new(corner.x | i32::from(local) & (SIDE - 1), corner.y | i32::from(local) >> SHIFT)
}

/// The numbering of a map's clusters. Rows are padded to a power of two, which spares a division.
#[derive(Clone, Copy)]
pub(crate) struct ClusterLayout {
    row_shift: u32,
    rows: u32,
}

impl ClusterLayout {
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
