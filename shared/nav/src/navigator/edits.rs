//! Changing the terrain and its costs.

use super::Navigator;
use crate::class::BUILDING;
use crate::match_terrain::LayerChanges;
use crate::{Cell, CostLayer, Rect, Terrain, cluster};

/// Edits. Each applies to the part of its rectangle that is on the map, and takes effect at once.
impl Navigator {
    /// Puts a building on the cells.
    pub fn block(&mut self, rect: Rect) {
        self.edit(rect, |_, cell, _| cell | BUILDING);
    }

    /// Takes any building off the cells, and leaves the terrain under it.
    pub fn unblock(&mut self, rect: Rect) {
        self.edit(rect, |_, cell, _| cell & !BUILDING);
    }

    /// Opens the cells, whatever blocked them: buildings go, and terrain that stops any class becomes ground.
    pub fn clear(&mut self, rect: Rect) {
        let stops: [bool; Terrain::KINDS] =
            std::array::from_fn(|kind| self.classes().iter().any(|class| class.cost_of(kind as u8) == 0));
        self.edit(
            rect,
            |_, cell, _| if stops[usize::from(cell & !BUILDING)] { Terrain::GROUND.index() } else { cell & !BUILDING },
        );
    }

    /// Changes the terrain of the cells, and leaves any building on them.
    pub fn set_terrain(&mut self, rect: Rect, terrain: Terrain) {
        self.edit(rect, |_, cell, _| cell & BUILDING | terrain.index());
    }

    /// Makes the cells as they were on the original map.
    pub fn reset(&mut self, rect: Rect) {
        self.edit(rect, |_, _, original| original);
    }

    /// Sets each cell for which `content` gives a terrain, and whether a building stands on it. It is one edit.
    pub fn set_cells(&mut self, rect: Rect, content: impl Fn(Cell) -> Option<(Terrain, bool)>) {
        let byte_of = |(terrain, is_blocked): (Terrain, bool)| terrain.index() | if is_blocked { BUILDING } else { 0 };
        self.edit(rect, |cell, present, _| content(cell).map_or(present, byte_of));
    }

    /// Sets what a cost layer adds to each cell. With all layers, an open cell costs from 1 to
    /// [`MoveClass::MAX_COST`](crate::MoveClass::MAX_COST).
    pub fn set_costs(&mut self, layer: CostLayer, rect: Rect, extra: impl FnMut(Cell) -> i8) {
        let repairs = self.match_terrain.set_costs(layer, rect, extra);
        self.apply_change(rect, repairs);
    }

    fn edit(&mut self, rect: Rect, change: impl Fn(Cell, u8, u8) -> u8) {
        let repairs = self.match_terrain.edit(rect, change);
        self.apply_change(rect, repairs);
    }

    fn apply_change(&mut self, rect: Rect, repairs: Option<LayerChanges>) {
        let Some(repairs) = repairs else { return };
        self.routes.charge_edit(cluster::corners_in(rect.intersection(self.bounds())).count() as u32);
        for (class, size, repair) in repairs {
            self.routes.apply_change(self.match_terrain.layer(class, size), class, size, &repair);
        }
    }
}
