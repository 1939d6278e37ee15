//! The agent shape that a mesh is built for, and the lattice of strips that the mesh is cut from.
//!
//! A point's strips are the rows and columns of cells. A square has two for each node: a hairline through the node's
//! centre, and the gap to the next. The hairline gives some area to a passage that the square only just fits.

use phalanx_math::Vec2;

use super::point::CELL;
use crate::{Cell, Layer, Rect, Size};

/// A bit for each strip across a tile.
pub(super) type StripRow = u64;

/// The side of a tile, in strips.
pub(super) const SIDE: i32 = StripRow::BITS as i32;

/// The shape of an agent on a [`Mesh`](super::Mesh).
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum AgentShape {
    /// A point. It may touch walls, but does not pass between two that meet at a corner.
    Point,
    /// The square that a unit covers. It may graze a wall by 1/1024 of a cell.
    Square(Size),
}

impl From<Size> for AgentShape {
    fn from(size: Size) -> Self {
        Self::Square(size)
    }
}

impl AgentShape {
    pub(crate) const ALL: [Self; 4] =
        [Self::Point, Self::Square(Size::Small), Self::Square(Size::Medium), Self::Square(Size::Large)];

    /// The size that passes the same gaps, and whose nodes it shares.
    pub fn size(self) -> Size {
        match self {
            Self::Point => Size::Small,
            Self::Square(size) => size,
        }
    }

    /// The position of the agent's centre on a node.
    pub fn centre_of(self, node: Cell) -> Vec2 {
        self.size().centre_of(node)
    }

    /// The shape's index in [`Self::ALL`].
    pub(crate) fn index(self) -> usize {
        match self {
            Self::Point => 0,
            Self::Square(size) => 1 + size as usize,
        }
    }

    /// The base-2 logarithm of the number of strips for each node.
    fn shift(self) -> i32 {
        i32::from(self != Self::Point)
    }

    /// Where a strip begins.
    pub(super) fn edge(self, strip: i32) -> i32 {
        match self {
            Self::Point => strip * CELL,
            Self::Square(size) => (strip >> 1) * CELL + size.cells() * CELL / 2 + (strip & 1) * 2 - 1,
        }
    }

    /// The strip that holds a coordinate. An edge belongs to the strip that it begins.
    pub(super) fn strip_at(self, part: i32) -> i32 {
        let from_first = part - self.edge(0);
        let node = from_first.div_euclid(CELL) << self.shift();
        node + i32::from(part >= self.edge(node + 1))
    }

    /// The tiles that depend on some nodes.
    pub(super) fn tiles_over(self, nodes: Rect) -> Rect {
        let shift = self.shift();
        let first = |node: i32| ((node << shift) - shift).max(0) / SIDE;
        let last = |end: i32| ((end << shift) - 1) / SIDE;
        Rect::spanning(Cell::new(first(nodes.x), first(nodes.y)), Cell::new(last(nodes.right()), last(nodes.bottom())))
    }

    /// A bitmap of the strips of a tile where the agent fits.
    pub(super) fn open_rows(self, layer: &Layer, tile: Cell) -> [StripRow; SIDE as usize] {
        let shift = self.shift() as usize;
        let side = SIDE >> shift;
        let nodes = Rect::new(tile.x * side, tile.y * side, side + 1, side + 1);
        let node_info = layer.node_info.read(nodes);
        // A gap is open if the nodes on both its sides are.
        let ends = |strip: usize| [strip >> shift, (strip + shift) >> shift];
        let rows = Vec::from_iter(node_info.chunks(nodes.width as usize).map(|node_info| {
            let is_open = |strip| ends(strip).iter().all(|&node| node_info[node].cost > 0);
            (0..SIDE as usize).fold(0, |row: StripRow, strip| row | StripRow::from(is_open(strip)) << strip)
        }));
        std::array::from_fn(|strip| ends(strip).iter().fold(StripRow::MAX, |all, &node| all & rows[node]))
    }
}
