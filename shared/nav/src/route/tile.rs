//! One cluster of a flow field.

use bincode::{Decode, Encode};
use serde::Serialize;

use super::palette::PaletteIndices;
use crate::cluster::{self, AREA};
use crate::error::ensure;
use crate::layer::STRAIGHT;
use crate::{Cell, Layer, NavError, Rect};

/// The value of a flow field at one node.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Encode, Decode, Serialize)]
pub(crate) enum FlowCell {
    /// The search has not come this far.
    Unknown,
    /// The node is closed, or cut off from the goal.
    NoWay,
    /// Walk straight at this node, from which the goal is `rest_cells` away.
    Towards { x: u16, y: u16, rest_cells: u16 },
}

/// The flow cells of one cluster, as a palette and an index for each node. Many nodes share each entry.
#[derive(Clone, Debug, PartialEq, Eq, Encode, Decode, Serialize)]
pub(crate) struct FlowTile {
    /// The palette: the distinct flow cells.
    palette: Vec<FlowCell>,
    /// Each node's index in the palette.
    indices: PaletteIndices,
}

impl FlowTile {
    pub(crate) fn new(all: &[FlowCell; AREA]) -> Self {
        let mut palette = Vec::new();
        let choose = |flow: &FlowCell| {
            palette.iter().rposition(|known| known == flow).unwrap_or_else(|| {
                palette.push(*flow);
                palette.len() - 1
            }) as u8
        };
        let indices = PaletteIndices::new(&all.each_ref().map(choose));
        palette.shrink_to_fit();
        Self { palette, indices }
    }

    #[inline]
    pub(crate) fn flow_at(&self, node: Cell) -> FlowCell {
        self.palette[self.indices.of(cluster::local(node))]
    }

    /// Each node of the tile at `corner` that has a target, with that target.
    pub(crate) fn targets(&self, corner: Cell) -> impl Iterator<Item = (Cell, Cell)> {
        cluster::rect_at(corner).cells().filter_map(|node| Some((node, self.flow_at(node).target()?)))
    }

    /// Whether a line from the tile at `corner` to one of its targets might cross `area`.
    pub(crate) fn points_across(&self, corner: Cell, area: Rect) -> bool {
        let own = cluster::rect_at(corner);
        let span = |target: Cell| own.union(Rect::spanning(target, target));
        own.overlaps(area)
            || self.palette.iter().filter_map(|flow| flow.target()).any(|target| span(target).overlaps(area))
    }

    /// Whether the tile at `corner` says that there is no path from a node that has one.
    pub(crate) fn is_wrongly_unreachable(&self, corner: Cell, has_path: impl Fn(Cell) -> bool) -> bool {
        let mut nodes = cluster::rect_at(corner).cells();
        self.palette.contains(&FlowCell::NoWay)
            && nodes.any(|node| self.flow_at(node) == FlowCell::NoWay && has_path(node))
    }

    pub(crate) fn check(&self, bounds: Rect) -> Result<(), NavError> {
        ensure(self.indices.count() == self.palette.len(), "a tile is misshapen")?;
        ensure(
            self.palette.iter().filter_map(|flow| flow.target()).all(|node| bounds.contains(node)),
            "a tile points off the map",
        )
    }
}

impl FlowCell {
    /// Points at a node whose path to the goal costs `rest`.
    pub(crate) fn towards(layer: &Layer, node: Cell, rest: u64) -> Self {
        let rest_cells = (rest / u64::from(STRAIGHT * layer.usual_cost)).min(u16::MAX.into()) as u16;
        Self::Towards { x: node.x as u16, y: node.y as u16, rest_cells }
    }

    #[inline]
    pub(crate) fn target(self) -> Option<Cell> {
        match self {
            Self::Towards { x, y, .. } => Some(Cell::new(x.into(), y.into())),
            Self::Unknown | Self::NoWay => None,
        }
    }
}
