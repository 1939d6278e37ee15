//! One match's terrain: the shared original, and what the match has changed.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use bincode::{Decode, Encode};
use serde::Serialize;

use crate::class::BUILDING;
use crate::costs::{Coat, Extras, Ground};
use crate::digest::digest_of;
use crate::error::ensure;
use crate::layer::Repair;
use crate::plane::Plane;
use crate::prepared::{Derived, Prepared};
use crate::{
    AgentShape, Cell, Class, CostLayer, Layer, Mesh, MoveClass, NavError, Rect, Size, Terrain, clearance, cluster,
};

/// The cells of one cluster that differs from the original map.
#[derive(Clone, Debug, PartialEq, Eq, Encode, Decode, Serialize)]
pub(crate) struct Patch {
    corner: Cell,
    cells: Vec<u8>,
}

/// What an edit changed in each layer that is in use.
pub(crate) type Repairs = Vec<(Class, Size, Repair)>;

/// Everything in `derived` is a function of the original, the present terrain and the extras, whenever it was built.
#[derive(Clone)]
pub(crate) struct Atlas {
    pub(crate) original: Arc<Prepared>,
    pub(crate) terrain: Plane<u8>,
    pub(crate) extras: Extras,
    /// The digest of each patch, by its corner.
    patches: BTreeMap<Cell, u64>,
    digest: u64,
    derived: Vec<Derived>,
}

impl Atlas {
    pub(crate) fn new(original: Arc<Prepared>) -> Self {
        let derived = vec![Derived::default(); original.classes.len()];
        Self {
            terrain: original.terrain.clone(),
            extras: Extras::default(),
            original,
            patches: BTreeMap::new(),
            digest: 0,
            derived,
        }
    }

    #[inline]
    pub(crate) fn clearance(&self, class: Class) -> &Plane<u8> {
        self.derived[usize::from(class.0)].clearance.get_or_init(|| {
            let mut plane = self.original.clearance(class).clone();
            for &corner in self.patches.keys() {
                clearance::refresh(&mut plane, &self.terrain, self.original.class(class), cluster::rect_at(corner));
            }
            plane
        })
    }

    #[inline]
    pub(crate) fn layer(&self, class: Class, size: Size) -> &Layer {
        self.derived[usize::from(class.0)].layers[size as usize].get_or_init(|| {
            let original = self.original.layer(class, size);
            let mut layer = original.clone();
            let changed = BTreeSet::from_iter(self.patches.keys().copied().chain(self.extras.corners()));
            if !changed.is_empty() {
                let ground = Ground { terrain: &self.terrain, extras: &self.extras, class: self.original.class(class) };
                Arc::make_mut(&mut layer).repair(
                    original,
                    ground,
                    &Vec::from_iter(changed.into_iter().map(cluster::rect_at)),
                );
            }
            layer
        })
    }

    pub(crate) fn mesh(&self, class: Class, footprint: AgentShape) -> &Mesh {
        self.derived[usize::from(class.0)].meshes[footprint.index()].get_or_init(|| {
            // From here on the layer's repairs tell what the mesh has to follow.
            let (original, layer) = (self.original.mesh(class, footprint), self.layer(class, footprint.size()));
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
        self.layer(class, size).marks();
    }

    /// Gives each cell of a rectangle a new byte, from its present and its original one, and repairs the layers in use.
    ///
    /// `None` if no cell changed.
    pub(crate) fn edit(&mut self, rect: Rect, change: impl Fn(u8, u8) -> u8) -> Option<Repairs> {
        let rect = rect.intersection(self.terrain.bounds());
        let (old, original) = (self.terrain.read(rect), self.original.terrain.read(rect));
        let new: Vec<u8> = old.iter().zip(original).map(|(&old, original)| change(old, original)).collect();
        if new == old {
            return None;
        }
        self.terrain.write(rect, rect, &new);
        cluster::corners_in(rect).for_each(|corner| self.note_patch(corner));
        for (class, derived) in (0..).map(Class).zip(&mut self.derived) {
            if let Some(plane) = derived.clearance.get_mut() {
                clearance::refresh(plane, &self.terrain, self.original.class(class), rect);
            }
        }
        let repairs = self.repair(rect, |_| true);
        self.repair_meshes(&repairs);
        Some(repairs)
    }

    /// Like [`Self::edit`], for a cost layer.
    pub(crate) fn coat(&mut self, layer: CostLayer, rect: Rect, extra: impl FnMut(Cell) -> i8) -> Option<Repairs> {
        let (bounds, rect) = (self.terrain.bounds(), rect.intersection(self.terrain.bounds()));
        let has_changed =
            layer.bit() != 0 && self.extras.write(bounds, layer, rect, &Vec::from_iter(rect.cells().map(extra)));
        has_changed.then(|| self.repair(rect, |class| class.heeds(layer)))
    }

    fn repair(&mut self, rect: Rect, is_concerned: impl Fn(&MoveClass) -> bool) -> Repairs {
        let mut repairs = Vec::new();
        for (class, derived) in
            (0..).map(Class).zip(&mut self.derived).filter(|it| is_concerned(self.original.class(it.0)))
        {
            let ground = Ground { terrain: &self.terrain, extras: &self.extras, class: self.original.class(class) };
            for (size, layer) in Size::ALL.into_iter().zip(&mut derived.layers) {
                if let Some(layer) = layer.get_mut() {
                    let repair = Arc::make_mut(layer).repair(self.original.layer(class, size), ground, &[rect]);
                    repairs.extend((!repair.nodes.is_empty()).then_some((class, size, repair)));
                }
            }
        }
        repairs
    }

    /// Cost layers close nothing, so only edits come here.
    fn repair_meshes(&mut self, repairs: &Repairs) {
        for &(class, size, ref repair) in repairs {
            let Derived { layers, meshes, .. } = &mut self.derived[usize::from(class.0)];
            for (footprint, mesh) in AgentShape::ALL.into_iter().zip(meshes).filter(|it| it.0.size() == size) {
                if let Some((mesh, layer)) = mesh.get_mut().zip(layers[size as usize].get()) {
                    Arc::make_mut(mesh).repair(self.original.mesh(class, footprint), layer, [repair.nodes]);
                }
            }
        }
    }

    fn patch(&self, corner: Cell) -> Patch {
        Patch { corner, cells: self.terrain.read(cluster::rect_at(corner)) }
    }

    fn note_patch(&mut self, corner: Cell) {
        self.digest ^= self.patches.remove(&corner).unwrap_or(0);
        let patch = self.patch(corner);
        if patch.cells != self.original.terrain.read(cluster::rect_at(corner)) {
            let digest = digest_of(&patch);
            self.patches.insert(corner, digest);
            self.digest ^= digest;
        }
    }

    pub(crate) fn digest(&self) -> u64 {
        self.digest ^ self.extras.digest()
    }

    pub(crate) fn save(&self) -> Vec<Patch> {
        self.patches.keys().map(|&corner| self.patch(corner)).collect()
    }

    pub(crate) fn edited_cells(&self) -> impl Iterator<Item = (Cell, Terrain)> {
        let cluster = |corner: &Cell| Rect::new(corner.x, corner.y, cluster::SIDE, cluster::SIDE);
        let cells =
            self.patches.keys().flat_map(move |corner| cluster(corner).intersection(self.terrain.bounds()).cells());
        let edited = cells.filter(|&cell| self.terrain.get(cell) != self.original.terrain.get(cell));
        edited.filter_map(|cell| Some((cell, Terrain::from_index(self.original.terrain.get(cell))?)))
    }

    /// The original terrain with these patches and coats.
    pub(crate) fn restored(&self, patches: &[Patch], coats: &[Coat]) -> Result<Self, NavError> {
        if self.save() == patches && self.extras.save() == coats {
            return Ok(self.clone());
        }
        let mut atlas = Self::new(self.original.clone());
        atlas.extras = Extras::restored(self.terrain.bounds(), coats)?;
        for Patch { corner, cells } in patches {
            ensure(self.terrain.bounds().contains(*corner), "an edit lies outside the map")?;
            ensure(cluster::corner_of(*corner) == *corner && cells.len() == cluster::AREA, "an edit is misshapen")?;
            let known = |byte: &u8| Terrain::from_index(byte & !BUILDING).is_some();
            ensure(cells.iter().all(known), "an edit has an unknown kind of terrain")?;
            atlas.terrain.write(cluster::rect_at(*corner), cluster::rect_at(*corner), cells);
            atlas.note_patch(*corner);
        }
        ensure(atlas.save() == patches, "the edits are not in their canonical form")?;
        for (class, derived) in (0..).map(Class).zip(&self.derived) {
            let in_use = Size::ALL.into_iter().filter(|&size| derived.layers[size as usize].get().is_some());
            in_use.for_each(|size| atlas.prepare(class, size));
            let in_use = AgentShape::ALL.into_iter().filter(|it| derived.meshes[it.index()].get().is_some());
            in_use.for_each(|footprint| _ = atlas.mesh(class, footprint));
        }
        Ok(atlas)
    }
}
