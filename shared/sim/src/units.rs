//! Units: their stable ids, spawning and despawning.

use std::fmt;

use ahash::AHashMap;
use bevy_ecs::prelude::*;
use bincode::{Decode, Encode};
use phalanx_lockstep::PlayerId;
use phalanx_lockstep::limits::MAX_PLAYERS;
use phalanx_math::Vec2;
use serde::{Deserialize, Serialize};

use crate::Clock;
use crate::sealed::Sealed;

/// The most units that one match can hold at a time.
pub const MAX_UNITS: usize = 1_000_000;

/// The size of each player's range of ids. All ranges together fit a signed 32-bit number.
const IDS_PER_PLAYER: u32 = 100_000_000;

/// A unit's stable id, the same on every peer. Ids are never reused, and of two that were given out in the same way to
/// one player, the later is higher.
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

/// The id that the next spawned unit gets.
#[derive(Resource, Default, Encode, Decode, Serialize)]
pub(crate) struct NextUnitId(pub(crate) u32);

/// Marker that is in the world while a game sets up tick 0.
#[derive(Resource)]
pub(crate) struct Starting;

/// By seat, the least number within its range that the player's next unit can get.
#[derive(Resource, Default, Encode, Decode, Serialize)]
pub(crate) struct NextPlayerIds([u32; MAX_PLAYERS]);

/// Whether an id is one that no later unit will get.
pub(crate) fn is_given_out(world: &World, id: UnitId) -> bool {
    let seat = (id.0 / IDS_PER_PLAYER).wrapping_sub(1) as usize;
    let next_of_player = world.resource::<NextPlayerIds>().0.get(seat);
    id.0 < world.resource::<NextUnitId>().0 || next_of_player.is_some_and(|&next| id.0 % IDS_PER_PLAYER < next)
}

/// Finds a living unit's entity from its id.
#[derive(Resource)]
pub struct UnitIndex(AHashMap<UnitId, Entity>);

impl Default for UnitIndex {
    fn default() -> Self {
        Self(AHashMap::with_hasher(ahash::RandomState::new()))
    }
}

impl UnitIndex {
    /// The unit's entity, if the unit is alive.
    #[inline]
    pub fn entity(&self, id: UnitId) -> Option<Entity> {
        self.0.get(&id).copied()
    }

    /// How many units are alive.
    pub fn count(&self) -> usize {
        self.0.len()
    }
}

/// Units by id, on a [`World`]. Every entity of a simulation is made and removed through this.
pub trait Units: Sealed {
    /// Adds a unit with the next id, counted from 0. Where several are added in a tick, their order must not come from a
    /// query.
    fn spawn_unit(&mut self, components: impl Bundle) -> UnitId;

    /// Like [`spawn_unit`](Self::spawn_unit), for a unit of this [`Owner`] whose id must not tell how many others exist.
    ///
    /// The id is in a range of the player's own, and follows the tick. The units of [`Logic::start`](crate::Logic::start)
    /// are counted from 0.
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
        let mut id = UnitId(self.resource::<NextUnitId>().0);
        // The count has run into a player's range, and skips what is left of that.
        while id.0 >= IDS_PER_PLAYER && is_given_out(self, id) {
            id.0 = (id.0 / IDS_PER_PLAYER + 1) * IDS_PER_PLAYER;
        }
        self.resource_mut::<NextUnitId>().0 = id.0 + 1;
        spawn_with_id(self, id, components);
        id
    }

    fn spawn_owned(&mut self, owner: PlayerId, components: impl Bundle) -> UnitId {
        let components = (Owner(owner), components);
        let first = (u32::from(owner.0) + 1).saturating_mul(IDS_PER_PLAYER);
        let is_range_free = self.resource::<NextUnitId>().0 <= first;
        let tick = self.resource::<Clock>().tick().0;
        let is_starting = self.contains_resource::<Starting>();
        let mut ids = self.resource_mut::<NextPlayerIds>();
        let next = ids.0.get_mut(owner.index()).filter(|next| tick.max(**next) < IDS_PER_PLAYER);
        let Some(next) = next.filter(|_| is_range_free && !is_starting) else { return self.spawn_unit(components) };
        let number = tick.max(*next);
        *next = number + 1;
        spawn_with_id(self, UnitId(first + number), components);
        UnitId(first + number)
    }

    fn despawn_unit(&mut self, id: UnitId) {
        if let Some(entity) = self.resource_mut::<UnitIndex>().0.remove(&id) {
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
        let mut units: Vec<_> = self.resource::<UnitIndex>().0.iter().map(|(&id, &entity)| (id, entity)).collect();
        units.sort_unstable_by_key(|&(id, _)| id);
        units
    }
}

pub(crate) fn spawn_with_id(world: &mut World, id: UnitId, components: impl Bundle) -> Entity {
    let entity = world.spawn((id, components)).id();
    let mut index = world.resource_mut::<UnitIndex>();
    assert!(index.count() < MAX_UNITS, "a match holds at most {MAX_UNITS} units");
    index.0.insert(id, entity);
    entity
}
