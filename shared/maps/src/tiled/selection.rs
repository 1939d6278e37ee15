//! The layer selection after the `#` in a map's name: the layers that give terrain, and whether collision shapes count.

use phalanx_nav::Terrain;

use super::document::{Document, Layer};
use super::properties::terrain_named;
use crate::error::{excerpt, suggestion};

const COLLISION_ENTRY: &str = "+collision";

#[derive(Debug, Default)]
pub(super) struct LayerSelection<'a> {
    layers: Vec<(&'a str, Terrain)>,
    pub(super) uses_collision_shapes: bool,
}

impl<'a> LayerSelection<'a> {
    /// Parses a list of `LAYER`, `TERRAIN=LAYER` and `+collision`, with commas between.
    pub(super) fn parse(text: &'a str, document: &Document) -> Result<Self, String> {
        let names = document.layer_names();
        // A layer's own name may have commas.
        let entries = if names.contains(&text) { vec![text] } else { text.split(',').collect() };
        let mut selection = Self::default();
        for entry in entries.into_iter().filter(|entry| !entry.trim().is_empty()) {
            let (terrain, name) = match entry.split_once('=') {
                _ if names.contains(&entry) => (Terrain::WALL, entry),
                _ if entry.trim() == COLLISION_ENTRY => {
                    selection.uses_collision_shapes = true;
                    continue;
                }
                Some((terrain, name)) => (terrain_named(terrain)?, name),
                None => (Terrain::WALL, entry),
            };
            let found = [name, name.trim()].into_iter().find(|name| names.contains(name));
            let unknown = || format!("there is no layer {}; {}", excerpt(name), suggestion(name, &names));
            selection.layers.push((found.ok_or_else(unknown)?, terrain));
        }
        Ok(selection)
    }

    /// The terrain of the last entry that names the layer or one of its groups.
    pub(super) fn terrain_of(&self, layer: &Layer) -> Option<Terrain> {
        let is_named = |name: &str| layer.settings.names.iter().any(|own| **own == *name);
        self.layers.iter().rev().find(|(name, _)| is_named(name)).map(|&(_, terrain)| terrain)
    }
}
