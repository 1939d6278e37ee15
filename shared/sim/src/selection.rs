//! The units that a command is for.

use std::ops::Range;

use bevy_ecs::prelude::*;
use bincode::{Decode, Encode};
use phalanx_lockstep::PlayerId;
use serde::{Deserialize, Serialize, Serializer};

use crate::{Lens, Observer, Owner, UnitId, UnitIndex, Units};

/// A set of units, stored as runs of ids. An army with consecutive ids takes a few bytes, whatever its size.
///
/// In JSON it is a list of ids.
#[derive(Clone, Debug, Default, PartialEq, Eq, Encode, Decode, Deserialize)]
#[serde(from = "Vec<UnitId>")]
pub struct Selection {
    /// How many ids to skip, then how many to take.
    runs: Vec<(u32, u32)>,
}

/// Why a player can't give an order to a [`Selection`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum SelectionError {
    /// It holds another player's unit.
    #[error("unit {0} is not yours")]
    NotYours(UnitId),
    /// It holds no living unit of the player's.
    #[error("none of the selected units is alive and yours")]
    Empty,
    /// It holds more than [`Selection::MAX`] ids.
    #[error("an order can be for at most {max} units", max = Selection::MAX)]
    TooLarge,
}

impl Selection {
    /// The most units in one order.
    pub const MAX: usize = 250_000;
    /// The name by which an upgrade knows the type, whose list of ids is not what it encodes.
    pub(crate) const SERDE_NAME: &str = "phalanx::Selection";

    /// The ids, in order.
    pub fn ids(&self) -> impl Iterator<Item = UnitId> {
        self.ranges().flatten().map(UnitId)
    }

    /// How many ids it names, of living units or not.
    pub fn count(&self) -> u64 {
        self.runs.iter().map(|&(_, take)| u64::from(take)).sum()
    }

    fn ranges(&self) -> impl Iterator<Item = Range<u32>> {
        let mut next = 0u32;
        self.runs.iter().map(move |&(skip, take)| {
            let first = next.saturating_add(skip);
            next = first.saturating_add(take);
            first..next
        })
    }

    /// The ids that may be alive. A few bytes can name far more ids than there are units, so the work is bounded by the
    /// number of units.
    fn candidates(&self, count: u64, world: &World) -> Vec<UnitId> {
        if count <= 2 * world.resource::<UnitIndex>().count() as u64 {
            return self.ids().collect();
        }
        let mut ranges = self.ranges().peekable();
        let is_named = |id: &UnitId| {
            while ranges.next_if(|range| range.end <= id.0).is_some() {}
            ranges.peek().is_some_and(|range| range.contains(&id.0))
        };
        world.units().into_iter().map(|(id, _)| id).filter(is_named).collect()
    }

    /// Returns the living units, if they are all the player's. Dead ones are left out: they may have died while the
    /// command was on its way. So are those in the fog, or a refusal would reveal that they are alive.
    pub fn owned_by(&self, player: PlayerId, world: &World) -> Result<Vec<UnitId>, SelectionError> {
        let count = self.count();
        if count > Self::MAX as u64 {
            return Err(SelectionError::TooLarge);
        }
        let index = world.resource::<UnitIndex>();
        let lens = Lens::new(world, Observer::Player(player));
        let check = |id| {
            let unit = world.entity(index.entity(id)?);
            if unit.get() == Some(&Owner(player)) {
                return Some(Ok(id));
            }
            lens.sees_unit(unit).then_some(Err(SelectionError::NotYours(id)))
        };
        let units = self.candidates(count, world).into_iter().filter_map(check).collect::<Result<Vec<_>, _>>()?;
        if units.is_empty() { Err(SelectionError::Empty) } else { Ok(units) }
    }
}

impl Serialize for Selection {
    /// Writes a list of ids. A selection that is too large to be accepted is cut just past the limit.
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_newtype_struct(Self::SERDE_NAME, &Vec::from_iter(self.ids().take(Self::MAX + 1)))
    }
}

impl From<Vec<UnitId>> for Selection {
    fn from(units: Vec<UnitId>) -> Self {
        units.into_iter().collect()
    }
}

impl FromIterator<UnitId> for Selection {
    fn from_iter<I: IntoIterator<Item = UnitId>>(units: I) -> Self {
        let mut ids: Vec<u32> = units.into_iter().map(|unit| unit.0).collect();
        ids.sort_unstable();
        ids.dedup();
        let mut next = 0;
        let run = |ids: &[u32]| {
            let skip = ids[0] - next;
            next = ids[0].saturating_add(ids.len() as u32);
            (skip, ids.len() as u32)
        };
        Self { runs: ids.chunk_by(|a, b| b - a == 1).map(run).collect() }
    }
}

#[cfg(test)]
mod tests {
    use phalanx_lockstep::codec;

    use super::*;

    #[test]
    fn keeps_each_id_once_and_in_order() {
        let selection: Selection = [9, 2, 3, 9, 0, 700].map(UnitId).into_iter().collect();
        assert_eq!(selection.ids().collect::<Vec<_>>(), [0, 2, 3, 9, 700].map(UnitId));
    }

    #[test]
    fn an_army_takes_a_few_bytes() {
        assert_eq!(codec::encode(&(500..10_500).map(UnitId).collect::<Selection>()).len(), 7);
    }

    #[test]
    fn of_many_more_ids_than_units_only_the_living_are_looked_at() {
        let mut world = World::new();
        world.init_resource::<UnitIndex>();
        world.init_resource::<crate::unit_ids::NextUnitId>();
        world.insert_resource(crate::unit_ids::PlayerIdAllocator::new(0));
        (0..9).for_each(|_| _ = world.spawn_unit(()));
        let selection = Selection { runs: vec![(1, 2), (0, 0), (2, 1), (2, 200_000)] };
        assert_eq!(selection.candidates(200_003, &world), [1, 2, 5, 8].map(UnitId));
    }

    #[test]
    fn a_claim_to_every_id_is_refused_before_it_is_walked() {
        let selection = Selection { runs: vec![(0, u32::MAX), (u32::MAX, u32::MAX)] };
        assert_eq!(selection.owned_by(PlayerId(0), &World::new()), Err(SelectionError::TooLarge));
    }
}
