//! Cost layers: what a game adds to the terrain's costs, or takes off them.

use std::collections::BTreeMap;

use bincode::{Decode, Encode};
use serde::Serialize;

use crate::digest::digest_of;
use crate::error::ensure;
use crate::plane::Plane;
use crate::{Cell, CostLayer, MoveClass, NavError, Rect, clearance, cluster};

/// What one layer adds to the cells of one cluster.
#[derive(Clone, Debug, PartialEq, Eq, Encode, Decode, Serialize)]
pub(crate) struct Coat {
    layer: CostLayer,
    corner: Cell,
    extras: Vec<i8>,
}

#[derive(Clone, Default)]
pub(crate) struct Extras {
    planes: BTreeMap<CostLayer, Plane<i8>>,
    /// The digest of each coat that is not all zero.
    coats: BTreeMap<(CostLayer, Cell), u64>,
    digest: u64,
}

/// All that decides what a cell costs one class.
#[derive(Clone, Copy)]
pub(crate) struct Ground<'a> {
    pub(crate) terrain: &'a Plane<u8>,
    pub(crate) extras: &'a Extras,
    pub(crate) class: &'a MoveClass,
}

impl Ground<'_> {
    /// For each cell of a window, with 0 for closed cells and those outside the map. No layer opens or closes one.
    pub(crate) fn costs_in(self, window: Rect) -> Vec<u8> {
        let mut costs = clearance::costs_in(self.terrain, self.class, window);
        let heeded = self.extras.planes.iter().filter(|(layer, _)| self.class.heeds(**layer));
        let extras = Vec::from_iter(heeded.map(|(_, plane)| plane.read(window)));
        if !extras.is_empty() {
            for (at, cost) in costs.iter_mut().enumerate().filter(|(_, cost)| **cost > 0) {
                let sum = extras.iter().fold(i32::from(*cost), |sum, layer| sum + i32::from(layer[at]));
                *cost = sum.clamp(1, MoveClass::MAX_COST.into()) as u8;
            }
        }
        costs
    }
}

impl Extras {
    pub(crate) fn get(&self, layer: CostLayer, cell: Cell) -> i8 {
        self.planes.get(&layer).map_or(0, |plane| plane.get(cell))
    }

    /// Writes a rectangle that lies within the `bounds`, and says whether that changed anything.
    pub(crate) fn write(&mut self, bounds: Rect, layer: CostLayer, rect: Rect, extras: &[i8]) -> bool {
        let plane = self.planes.entry(layer).or_insert_with(|| Plane::new(bounds));
        if plane.read(rect) == extras {
            return false;
        }
        plane.write(rect, rect, extras);
        for corner in cluster::corners_in(rect) {
            self.digest ^= self.coats.remove(&(layer, corner)).unwrap_or(0);
            let coat = self.coat(layer, corner);
            if coat.extras.iter().any(|&extra| extra != 0) {
                let digest = digest_of(&coat);
                self.coats.insert((layer, corner), digest);
                self.digest ^= digest;
            }
        }
        true
    }

    /// The clusters in which some layer adds something.
    pub(crate) fn corners(&self) -> impl Iterator<Item = Cell> {
        self.coats.keys().map(|&(_, corner)| corner)
    }

    pub(crate) fn digest(&self) -> u64 {
        self.digest
    }

    pub(crate) fn save(&self) -> Vec<Coat> {
        self.coats.keys().map(|&(layer, corner)| self.coat(layer, corner)).collect()
    }

    pub(crate) fn restored(bounds: Rect, coats: &[Coat]) -> Result<Self, NavError> {
        let mut restored = Self::default();
        for Coat { layer, corner, extras } in coats {
            let is_placed = bounds.contains(*corner) && cluster::corner_of(*corner) == *corner;
            ensure(is_placed && layer.bit() != 0 && extras.len() == cluster::AREA, "a cost layer is misshapen")?;
            restored.write(bounds, *layer, cluster::rect_at(*corner), extras);
        }
        ensure(restored.save() == coats, "the cost layers are not in their canonical form")?;
        Ok(restored)
    }

    fn coat(&self, layer: CostLayer, corner: Cell) -> Coat {
        Coat { layer, corner, extras: self.planes[&layer].read(cluster::rect_at(corner)) }
    }
}
