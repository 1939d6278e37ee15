//! One match's terrain: the shared original map, and the match's edits to it.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use bincode::{Decode, Encode};
use serde::Serialize;

use crate::chunked_grid::ChunkedGrid;
use crate::class::BUILDING;
use crate::costs::{CostChunk, CostOverlays, CostSource};
use crate::error::ensure;
use crate::layer::LayerChange;
use crate::prepared::{DerivedData, PreparedMap};
use crate::{
    AgentShape, Cell, Class, CostLayer, Layer, Mesh, MoveClass, NavError, Rect, Size, Terrain, clearance, cluster,
};
use phalanx_lockstep::codec;

/// The cells of one cluster that differs from the original map.
#[derive(Clone, Debug, PartialEq, Eq, Encode, Decode, Serialize)]
pub(crate) struct TerrainPatch {
    corner: Cell,
    cells: Vec<u8>,
}

/// The changes that one edit made to each layer that is in use.
pub(crate) type LayerChanges = Vec<(Class, Size, LayerChange)>;

/// The terrain of one match, with its edits and cost overlays.
///
/// Everything in `derived` is a function of the original, the present terrain and the overlays, whenever it was built.
#[derive(Clone)]
pub(crate) struct MatchTerrain {
    pub(crate) original: Arc<PreparedMap>,
    pub(crate) terrain: ChunkedGrid<u8>,
    pub(crate) overlays: CostOverlays,
    /// The digest of each patch, by its corner.
    patches: BTreeMap<Cell, u64>,
    digest: u64,
    derived: Vec<DerivedData>,
}

impl MatchTerrain {
    pub(crate) fn new(original: Arc<PreparedMap>) -> Self {
        let derived = vec![DerivedData::default(); original.classes.len()];
        Self {
            terrain: original.terrain.clone(),
            overlays: CostOverlays::default(),
            original,
            patches: BTreeMap::new(),
            digest: 0,
            derived,
        }
    }

    #[inline]
    pub(crate) fn clearance(&self, class: Class) -> &ChunkedGrid<u8> {
        self.derived[usize::from(class.0)].clearance.get_or_init(|| {
            let mut grid = self.original.clearance(class).clone();
            for &corner in self.patches.keys() {
                clearance::refresh(&mut grid, &self.terrain, self.original.class(class), cluster::rect_at(corner));
            }
            grid
        })
    }

    #[inline]
    pub(crate) fn layer(&self, class: Class, size: Size) -> &Layer {
        self.derived[usize::from(class.0)].layers[size as usize].get_or_init(|| {
            let original = self.original.layer(class, size);
            let mut layer = original.clone();
            let changed = BTreeSet::from_iter(self.patches.keys().copied().chain(self.overlays.corners()));
            if !changed.is_empty() {
                let source =
                    CostSource { terrain: &self.terrain, overlays: &self.overlays, class: self.original.class(class) };
                Arc::make_mut(&mut layer).repair(
                    original,
                    source,
                    &Vec::from_iter(changed.into_iter().map(cluster::rect_at)),
                );
            }
            layer
        })
    }

    pub(crate) fn mesh(&self, class: Class, shape: AgentShape) -> &Mesh {
        self.derived[usize::from(class.0)].meshes[shape.index()].get_or_init(|| {
            // The layer is built first, because later repairs of the mesh are driven by those of the layer.
            let original = self.original.mesh(class, shape);
            let layer = self.layer(class, shape.size());
            let mut mesh = original.clone();
            if !self.patches.is_empty() {
                let changed = self.patches.keys().map(|&corner| layer.nodes_over(cluster::rect_at(corner)));
                Arc::make_mut(&mut mesh).repair(original, layer, changed);
            }
            mesh
        })
    }

    pub(crate) fn prepare(&self, class: Class, size: Size) {
        self.clearance(class);
        self.layer(class, size).landmark_distances();
    }

    /// Drops all that is derived from the terrain. It is built again from the original's when it is needed.
    pub(crate) fn drop_layers(&mut self) {
        self.derived.fill(DerivedData::default());
    }

    /// Sets each cell of a rectangle to `change(cell, present, original)`, and repairs the layers in use.
    ///
    /// `None` if no cell changed.
    pub(crate) fn edit(&mut self, rect: Rect, change: impl Fn(Cell, u8, u8) -> u8) -> Option<LayerChanges> {
        let rect = rect.intersection(self.terrain.bounds());
        let old = self.terrain.read(rect);
        let original = self.original.terrain.read(rect);
        let cells = rect.cells().zip(&old).zip(original);
        let new: Vec<u8> = cells.map(|((cell, &old), original)| change(cell, old, original)).collect();
        if new == old {
            return None;
        }
        self.terrain.write(rect, rect, &new);
        for corner in cluster::corners_in(rect) {
            self.update_patch(corner);
        }
        for (class, derived) in (0..).map(Class).zip(&mut self.derived) {
            if let Some(grid) = derived.clearance.get_mut() {
                clearance::refresh(grid, &self.terrain, self.original.class(class), rect);
            }
        }
        let repairs = self.repair(rect, |_| true);
        self.repair_meshes(&repairs);
        Some(repairs)
    }

    /// Like [`Self::edit`], for a cost layer.
    pub(crate) fn set_costs(
        &mut self,
        layer: CostLayer,
        rect: Rect,
        extra: impl FnMut(Cell) -> i8,
    ) -> Option<LayerChanges> {
        let bounds = self.terrain.bounds();
        let rect = rect.intersection(self.terrain.bounds());
        let has_changed =
            layer.bit() != 0 && self.overlays.write(bounds, layer, rect, &Vec::from_iter(rect.cells().map(extra)));
        if !has_changed {
            return None;
        }
        Some(self.repair(rect, |class| class.uses_cost_layer(layer)))
    }

    fn repair(&mut self, rect: Rect, is_affected: impl Fn(&MoveClass) -> bool) -> LayerChanges {
        let mut repairs = Vec::new();
        for (class, derived) in
            (0..).map(Class).zip(&mut self.derived).filter(|it| is_affected(self.original.class(it.0)))
        {
            let source =
                CostSource { terrain: &self.terrain, overlays: &self.overlays, class: self.original.class(class) };
            for (size, layer) in Size::ALL.into_iter().zip(&mut derived.layers) {
                if let Some(layer) = layer.get_mut() {
                    let repair = Arc::make_mut(layer).repair(self.original.layer(class, size), source, &[rect]);
                    if !repair.nodes.is_empty() {
                        repairs.push((class, size, repair));
                    }
                }
            }
        }
        repairs
    }

    /// Repairs the meshes in use. Cost layers close no cell, so only terrain edits call this.
    fn repair_meshes(&mut self, repairs: &LayerChanges) {
        for &(class, size, ref repair) in repairs {
            let DerivedData { layers, meshes, .. } = &mut self.derived[usize::from(class.0)];
            for (shape, mesh) in AgentShape::ALL.into_iter().zip(meshes).filter(|it| it.0.size() == size) {
                if let Some((mesh, layer)) = mesh.get_mut().zip(layers[size as usize].get()) {
                    Arc::make_mut(mesh).repair(self.original.mesh(class, shape), layer, [repair.nodes]);
                }
            }
        }
    }

    fn patch(&self, corner: Cell) -> TerrainPatch {
        TerrainPatch { corner, cells: self.terrain.read(cluster::rect_at(corner)) }
    }

    /// Records whether a cluster now differs from the original, and updates the digest.
    fn update_patch(&mut self, corner: Cell) {
        self.digest ^= self.patches.remove(&corner).unwrap_or(0);
        let patch = self.patch(corner);
        if patch.cells != self.original.terrain.read(cluster::rect_at(corner)) {
            let digest = codec::digest(&patch);
            self.patches.insert(corner, digest);
            self.digest ^= digest;
        }
    }

    pub(crate) fn digest(&self) -> u64 {
        self.digest ^ self.overlays.digest()
    }

    pub(crate) fn save(&self) -> Vec<TerrainPatch> {
        self.patches.keys().map(|&corner| self.patch(corner)).collect()
    }

    pub(crate) fn edited_cells(&self) -> impl Iterator<Item = (Cell, Terrain)> {
        let cluster = |corner: &Cell| Rect::new(corner.x, corner.y, cluster::SIDE, cluster::SIDE);
        let cells =
            self.patches.keys().flat_map(move |corner| cluster(corner).intersection(self.terrain.bounds()).cells());
        let edited = cells.filter(|&cell| self.terrain.get(cell) != self.original.terrain.get(cell));
        edited.filter_map(|cell| Some((cell, Terrain::from_index(self.original.terrain.get(cell))?)))
    }

    /// Returns the original terrain with these patches and cost chunks applied.
    pub(crate) fn restored(&self, patches: &[TerrainPatch], chunks: &[CostChunk]) -> Result<Self, NavError> {
        if self.save() == patches && self.overlays.save() == chunks {
            return Ok(self.clone());
        }
        let mut match_terrain = Self::new(self.original.clone());
        match_terrain.overlays = CostOverlays::restored(self.terrain.bounds(), chunks)?;
        for TerrainPatch { corner, cells } in patches {
            ensure(self.terrain.bounds().contains(*corner), "an edit lies outside the map")?;
            ensure(cluster::corner_of(*corner) == *corner && cells.len() == cluster::AREA, "an edit is misshapen")?;
            let known = |byte: &u8| Terrain::from_index(byte & !BUILDING).is_some();
            ensure(cells.iter().all(known), "an edit has an unknown kind of terrain")?;
            match_terrain.terrain.write(cluster::rect_at(*corner), cluster::rect_at(*corner), cells);
            match_terrain.update_patch(*corner);
        }
        ensure(match_terrain.save() == patches, "the edits are not in their canonical form")?;
        for (class, derived) in (0..).map(Class).zip(&self.derived) {
            for size in Size::ALL {
                if derived.layers[size as usize].get().is_some() {
                    match_terrain.prepare(class, size);
                }
            }
            for shape in AgentShape::ALL {
                if derived.meshes[shape.index()].get().is_some() {
                    match_terrain.mesh(class, shape);
                }
            }
        }
        Ok(match_terrain)
    }
}
