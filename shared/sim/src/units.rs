//! Units: their stable ids, spawning and despawning.

use std::fmt;

use ahash::AHashMap;
use bevy_ecs::prelude::*;
use bincode::{Decode, Encode};
use phalanx_lockstep::PlayerId;
use phalanx_math::Vec2;
use serde::{Deserialize, Serialize};

use crate::Clock;
use crate::sealed::Sealed;
use crate::unit_ids::{NextUnitId, PlayerIdAllocator};

/// The most units that one match can hold at a time.
pub const MAX_UNITS: usize = 1_000_000;
/// An id goes in the [`UnitIndex`]'s dense table if it is below this many times the number of living units.
const DENSE_SLOTS_PER_UNIT: usize = 4;

/// A unit's stable id, the same on every peer. Ids are never reused.
///
/// State refers to units by this, never by [`Entity`], which differs after a restore.
#[derive(
    Component, Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Encode, Decode, Serialize, Deserialize,
)]
#[component(immutable)]
pub struct UnitId(pub u32);

impl fmt::Display for UnitId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

/// The player whom a unit obeys.
#[derive(Component, Clone, Copy, Debug, PartialEq, Eq, Encode, Decode, Serialize)]
pub struct Owner(pub PlayerId);

/// The position of a unit's centre, in cells.
#[derive(Component, Clone, Copy, Debug, PartialEq, Eq, Encode, Decode, Serialize)]
pub struct Position(pub Vec2);

/// Marker that is in the world while a game sets up tick 0.
#[derive(Resource)]
pub(crate) struct SetupInProgress;

/// Finds a living unit's entity from its id.
#[derive(Resource)]
pub struct UnitIndex {
    /// The units with low ids, by id. Those of a match's start are consecutive, so a group's look-ups share cache lines.
    dense: Vec<Option<Entity>>,
    /// The units whose ids would leave `dense` mostly empty, as those from [`Units::spawn_owned`] do after the start.
    sparse: AHashMap<UnitId, Entity>,
    count: usize,
}

impl Default for UnitIndex {
    fn default() -> Self {
        Self { dense: Vec::new(), sparse: AHashMap::with_hasher(ahash::RandomState::new()), count: 0 }
    }
}

impl UnitIndex {
    /// The unit's entity, if the unit is alive.
    #[inline]
    pub fn entity(&self, id: UnitId) -> Option<Entity> {
        self.dense.get(id.0 as usize).copied().flatten().or_else(|| self.sparse.get(&id).copied())
    }

    /// How many units are alive.
    pub fn count(&self) -> usize {
        self.count
    }

    /// Adds a unit whose id is not in use.
    fn insert(&mut self, id: UnitId, entity: Entity) {
        debug_assert!(self.entity(id).is_none());
        self.count += 1;
        let slot = id.0 as usize;
        if slot < DENSE_SLOTS_PER_UNIT * self.count {
            self.dense.resize(self.dense.len().max(slot + 1), None);
            self.dense[slot] = Some(entity);
        } else {
            self.sparse.insert(id, entity);
        }
    }

    fn remove(&mut self, id: UnitId) -> Option<Entity> {
        let entity = self.dense.get_mut(id.0 as usize).and_then(Option::take).or_else(|| self.sparse.remove(&id))?;
        self.count -= 1;
        Some(entity)
    }

    /// Every unit's id and entity, in id order.
    fn sorted(&self) -> Vec<(UnitId, Entity)> {
        let dense = self.dense.iter().zip(0..).filter_map(|(&entity, id)| Some((UnitId(id), entity?)));
        let mut units = Vec::from_iter(dense.chain(self.sparse.iter().map(|(&id, &entity)| (id, entity))));
        units.sort_unstable_by_key(|&(id, _)| id);
        units
    }
}

/// Units by id, on a [`World`]. Every entity of a simulation is made and removed through this.
pub trait Units: Sealed {
    /// Adds a unit with the next id, counted from 0. Where several are added in a tick, their order must not come from a
    /// query.
    fn spawn_unit(&mut self, components: impl Bundle) -> UnitId;

    /// Like [`spawn_unit`](Self::spawn_unit), for a unit of this [`Owner`] whose id must tell neither how many others
    /// exist nor when it was made.
    ///
    /// The id is from a shuffled range of the player's own. The units of [`Logic::start`](crate::Logic::start) are
    /// counted from 0.
    fn spawn_owned(&mut self, owner: PlayerId, components: impl Bundle) -> UnitId;

    /// Removes a unit, if it is alive.
    fn despawn_unit(&mut self, id: UnitId);

    /// One component of a unit.
    fn unit<C: Component>(&self, id: UnitId) -> Option<&C>;

    /// A unit with all its components, to change them.
    fn unit_mut(&mut self, id: UnitId) -> Option<EntityWorldMut<'_>>;

    /// Every unit's id and entity, in id order.
    fn units(&self) -> Vec<(UnitId, Entity)>;
}

impl Units for World {
    fn spawn_unit(&mut self, components: impl Bundle) -> UnitId {
        let id = self.resource::<PlayerIdAllocator>().skip_used_ranges(UnitId(self.resource::<NextUnitId>().0));
        self.resource_mut::<NextUnitId>().0 = id.0 + 1;
        spawn_with_id(self, id, components);
        id
    }

    fn spawn_owned(&mut self, owner: PlayerId, components: impl Bundle) -> UnitId {
        let components = (Owner(owner), components);
        if self.contains_resource::<SetupInProgress>() {
            return self.spawn_unit(components);
        }
        let (tick, count) = (self.resource::<Clock>().tick(), *self.resource::<NextUnitId>());
        let Some(id) = self.resource_mut::<PlayerIdAllocator>().allocate(owner, tick, &count) else {
            return self.spawn_unit(components);
        };
        spawn_with_id(self, id, components);
        id
    }

    fn despawn_unit(&mut self, id: UnitId) {
        if let Some(entity) = self.resource_mut::<UnitIndex>().remove(id) {
            self.despawn(entity);
        }
    }

    fn unit<C: Component>(&self, id: UnitId) -> Option<&C> {
        self.get(self.resource::<UnitIndex>().entity(id)?)
    }

    fn unit_mut(&mut self, id: UnitId) -> Option<EntityWorldMut<'_>> {
        let entity = self.resource::<UnitIndex>().entity(id)?;
        self.get_entity_mut(entity).ok()
    }

    fn units(&self) -> Vec<(UnitId, Entity)> {
        self.resource::<UnitIndex>().sorted()
    }
}

pub(crate) fn spawn_with_id(world: &mut World, id: UnitId, components: impl Bundle) -> Entity {
    let entity = world.spawn((id, components)).id();
    let mut index = world.resource_mut::<UnitIndex>();
    assert!(index.count() < MAX_UNITS, "a match holds at most {MAX_UNITS} units");
    index.insert(id, entity);
    entity
}
