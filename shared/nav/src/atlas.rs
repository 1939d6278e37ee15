//! One match's terrain: the shared original, and what the match has changed.

use std::collections::BTreeMap;
use std::sync::Arc;

use bincode::{Decode, Encode};
use serde::Serialize;

use crate::class::BUILDING;
use crate::digest::digest_of;
use crate::error::ensure;
use crate::layer::{Repair, cluster};
use crate::plane::Plane;
use crate::prepared::{Derived, Prepared};
use crate::{Cell, Class, Layer, NavError, Rect, Size, Terrain, room};

/// The cells of one cluster that differs from the original map.
#[derive(Clone, Debug, PartialEq, Eq, Encode, Decode, Serialize)]
pub(crate) struct Patch {
    corner: Cell,
    cells: Vec<u8>,
}

/// Everything in `derived` is a function of the original and the present terrain, whenever it was built.
#[derive(Clone)]
pub(crate) struct Atlas {
    pub(crate) original: Arc<Prepared>,
    pub(crate) terrain: Plane<u8>,
    /// The digest of each patch, by its corner.
    patches: BTreeMap<Cell, u64>,
    digest: u64,
    derived: Vec<Derived>,
}

impl Atlas {
    pub(crate) fn new(original: Arc<Prepared>) -> Self {
        let derived = vec![Derived::default(); original.classes.len()];
        Self { terrain: original.terrain.clone(), original, patches: BTreeMap::new(), digest: 0, derived }
    }

    #[inline]
    pub(crate) fn room(&self, class: Class) -> &Plane<u8> {
        self.derived[usize::from(class.0)].room.get_or_init(|| {
            let mut plane = self.original.room(class).clone();
            for &corner in self.patches.keys() {
                room::refresh(&mut plane, &self.terrain, self.original.class(class), cluster::rect_at(corner));
            }
            plane
        })
    }

    #[inline]
    pub(crate) fn layer(&self, class: Class, size: Size) -> &Layer {
        self.derived[usize::from(class.0)].layers[size as usize].get_or_init(|| {
            let original = self.original.layer(class, size);
            let mut layer = original.clone();
            if !self.patches.is_empty() {
                let changed: Vec<Rect> = self.patches.keys().copied().map(cluster::rect_at).collect();
                Arc::make_mut(&mut layer).repair(original, &self.terrain, self.original.class(class), &changed);
            }
            layer
        })
    }

    pub(crate) fn prepare(&self, class: Class, size: Size) {
        self.room(class);
        self.layer(class, size).marks();
    }

    /// Gives each cell of a rectangle a new byte, from its present and its original one, and repairs the layers in use.
    ///
    /// `None` if no cell changed.
    pub(crate) fn edit(&mut self, rect: Rect, change: impl Fn(u8, u8) -> u8) -> Option<Vec<(Class, Size, Repair)>> {
        let rect = rect.intersection(self.terrain.bounds());
        let (old, original) = (self.terrain.read(rect), self.original.terrain.read(rect));
        let new: Vec<u8> = old.iter().zip(original).map(|(&old, original)| change(old, original)).collect();
        if new == old {
            return None;
        }
        self.terrain.write(rect, rect, &new);
        cluster::corners_in(rect).for_each(|corner| self.note_patch(corner));

        let mut repairs = Vec::new();
        for (class, derived) in (0..).map(Class).zip(&mut self.derived) {
            let costs = self.original.class(class);
            if let Some(plane) = derived.room.get_mut() {
                room::refresh(plane, &self.terrain, costs, rect);
            }
            for (size, layer) in Size::ALL.into_iter().zip(&mut derived.layers) {
                if let Some(layer) = layer.get_mut() {
                    let repair =
                        Arc::make_mut(layer).repair(self.original.layer(class, size), &self.terrain, costs, &[rect]);
                    repairs.extend((!repair.nodes.is_empty()).then_some((class, size, repair)));
                }
            }
        }
        Some(repairs)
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
        self.digest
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

    /// The original terrain with these patches.
    pub(crate) fn restored(&self, patches: &[Patch]) -> Result<Self, NavError> {
        if self.save() == patches {
            return Ok(self.clone());
        }
        let mut atlas = Self::new(self.original.clone());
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
        }
        Ok(atlas)
    }
}
