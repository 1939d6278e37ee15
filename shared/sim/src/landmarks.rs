//! An observer's memory of buildings. It belongs to a renderer or a bot, and is no part of the state.

use std::collections::BTreeMap;

use bincode::{Decode, Encode};
use phalanx_lockstep::PlayerId;
use serde::{Deserialize, Serialize};

use crate::{Footprint, UnitId, UnitView, View, Viewed};

/// Fog ghosts: the buildings that an observer has seen, as they were last seen. A renderer draws them in the fog.
#[derive(Clone, Debug, Encode, Decode, Serialize, Deserialize)]
pub struct Landmarks<D>(BTreeMap<UnitId, RememberedBuilding<D>>);

/// One building as it was last seen.
#[derive(Clone, Debug, Encode, Decode, Serialize, Deserialize)]
struct RememberedBuilding<D> {
    owner: Option<PlayerId>,
    kind: String,
    cells: Footprint,
    health: Option<(u32, u32)>,
    detail: D,
}

impl<D> Default for Landmarks<D> {
    fn default() -> Self {
        Self(BTreeMap::new())
    }
}

impl<D: Clone> Landmarks<D> {
    /// Updates the memory from a view. A building is forgotten once its cells are seen without it, or if it was the
    /// team's own.
    pub fn update<L: Viewed<UnitDetail = D>>(&mut self, view: &View<'_, L>) {
        self.0.retain(|_, known| {
            !known.owner.is_some_and(|owner| view.lens.is_privy_to(owner))
                && !known.cells.0.cells().any(|cell| view.lens.sees(cell))
        });
        self.0.extend(view.units.iter().filter_map(|unit| {
            let cells = Footprint(unit.cells?);
            let kind = unit.kind.to_owned();
            let detail = unit.detail.clone();
            Some((unit.id, RememberedBuilding { owner: unit.owner, kind, cells, health: unit.health, detail }))
        }));
    }

    /// The buildings, in id order.
    pub fn iter(&self) -> impl Iterator<Item = UnitView<'_, D>> {
        self.0.iter().map(|(&id, known)| UnitView {
            id,
            owner: known.owner,
            kind: &known.kind,
            at: known.cells.centre(),
            previous: known.cells.centre(),
            radius: None,
            cells: Some(known.cells.0),
            flies: false,
            raised: false,
            away: false,
            heading: None,
            health: known.health,
            detail: known.detail.clone(),
        })
    }
}
