//! Cost layers: amounts that a game adds to the terrain's costs, or takes off them.

use std::collections::BTreeMap;

use bincode::{Decode, Encode};
use serde::Serialize;

use crate::chunked_grid::ChunkedGrid;
use crate::error::ensure;
use crate::{Cell, CostLayer, MoveClass, NavError, Rect, clearance, cluster};
use phalanx_lockstep::codec;

/// The extra costs of one cost layer in one cluster.
#[derive(Clone, Debug, PartialEq, Eq, Encode, Decode, Serialize)]
pub(crate) struct CostChunk {
    layer: CostLayer,
    corner: Cell,
    extras: Vec<i8>,
}

/// All cost layers of a match.
#[derive(Clone, Default)]
pub(crate) struct CostOverlays {
    grids: BTreeMap<CostLayer, ChunkedGrid<i8>>,
    /// The digest of each chunk that is not all zero.
    chunks: BTreeMap<(CostLayer, Cell), u64>,
    digest: u64,
}

/// The inputs that decide what a cell costs one movement class.
#[derive(Clone, Copy)]
pub(crate) struct CostSource<'a> {
    pub(crate) terrain: &'a ChunkedGrid<u8>,
    pub(crate) overlays: &'a CostOverlays,
    pub(crate) class: &'a MoveClass,
}

impl CostSource<'_> {
    /// The cost of each cell of a window, with 0 for closed cells and those outside the map. No cost layer opens or
    /// closes a cell.
    pub(crate) fn costs_in(self, window: Rect) -> Vec<u8> {
        let mut costs = clearance::costs_in(self.terrain, self.class, window);
        let applied = self.overlays.grids.iter().filter(|(layer, _)| self.class.uses_cost_layer(**layer));
        let extras = Vec::from_iter(applied.map(|(_, grid)| grid.read(window)));
        if !extras.is_empty() {
            for (at, cost) in costs.iter_mut().enumerate().filter(|(_, cost)| **cost > 0) {
                let sum = extras.iter().fold(i32::from(*cost), |sum, layer| sum + i32::from(layer[at]));
                *cost = sum.clamp(1, MoveClass::MAX_COST.into()) as u8;
            }
        }
        costs
    }
}

impl CostOverlays {
    pub(crate) fn get(&self, layer: CostLayer, cell: Cell) -> i8 {
        self.grids.get(&layer).map_or(0, |grid| grid.get(cell))
    }

    /// Writes a rectangle that lies within the `bounds`, and returns whether that changed anything.
    pub(crate) fn write(&mut self, bounds: Rect, layer: CostLayer, rect: Rect, extras: &[i8]) -> bool {
        let grid = self.grids.entry(layer).or_insert_with(|| ChunkedGrid::new(bounds));
        if grid.read(rect) == extras {
            return false;
        }
        grid.write(rect, rect, extras);
        for corner in cluster::corners_in(rect) {
            self.digest ^= self.chunks.remove(&(layer, corner)).unwrap_or(0);
            let chunk = self.chunk(layer, corner);
            if chunk.extras.iter().any(|&extra| extra != 0) {
                let digest = codec::digest(&chunk);
                self.chunks.insert((layer, corner), digest);
                self.digest ^= digest;
            }
        }
        true
    }

    /// The corners of the clusters in which some layer is not zero.
    pub(crate) fn corners(&self) -> impl Iterator<Item = Cell> {
        self.chunks.keys().map(|&(_, corner)| corner)
    }

    pub(crate) fn digest(&self) -> u64 {
        self.digest
    }

    pub(crate) fn save(&self) -> Vec<CostChunk> {
        self.chunks.keys().map(|&(layer, corner)| self.chunk(layer, corner)).collect()
    }

    pub(crate) fn restored(bounds: Rect, chunks: &[CostChunk]) -> Result<Self, NavError> {
        let mut restored = Self::default();
        for CostChunk { layer, corner, extras } in chunks {
            let is_placed = bounds.contains(*corner) && cluster::corner_of(*corner) == *corner;
            ensure(is_placed && layer.bit() != 0 && extras.len() == cluster::AREA, "a cost layer is misshapen")?;
            restored.write(bounds, *layer, cluster::rect_at(*corner), extras);
        }
        ensure(restored.save() == chunks, "the cost layers are not in their canonical form")?;
        Ok(restored)
    }

    fn chunk(&self, layer: CostLayer, corner: Cell) -> CostChunk {
        CostChunk { layer, corner, extras: self.grids[&layer].read(cluster::rect_at(corner)) }
    }
}
