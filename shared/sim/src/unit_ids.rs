//! The allocation of unit ids: a count for all, and a shuffled range for each player.

use bevy_ecs::prelude::Resource;
use bincode::{Decode, Encode};
use phalanx_lockstep::limits::MAX_PLAYERS;
use phalanx_lockstep::{PlayerId, Tick};
use phalanx_math::Rng;
use serde::Serialize;

use crate::UnitId;

/// The number of values in each half of a serial number, in the Feistel network that shuffles it.
const HALF: u32 = 10_000;
/// The size of each player's range of ids. All ranges together fit a signed 32-bit number.
const IDS_PER_PLAYER: u32 = HALF * HALF;
const ROUNDS: u32 = 4;

/// The next id of the count for all.
#[derive(Resource, Clone, Copy, Default, Encode, Decode, Serialize)]
pub(crate) struct NextUnitId(pub(crate) u32);

/// Allocator of the ids in the players' own ranges.
///
/// A unit's serial number is the tick, or the next free one after it, so it does not depend on how many units came
/// before. Its id is a keyed permutation of that, so it does not tell the tick either.
#[derive(Resource, Encode, Decode, Serialize)]
pub(crate) struct PlayerIdAllocator {
    key: u64,
    /// By seat, the least serial number that is free.
    next: [u32; MAX_PLAYERS],
}

impl PlayerIdAllocator {
    pub(crate) fn new(key: u64) -> Self {
        Self { key, next: [0; MAX_PLAYERS] }
    }

    /// Takes an id from a player's range. There is none if the range is used up, or if the `count` has run into it.
    pub(crate) fn allocate(&mut self, player: PlayerId, tick: Tick, count: &NextUnitId) -> Option<UnitId> {
        let next = self.next.get_mut(player.index())?;
        let first = (u32::from(player.0) + 1) * IDS_PER_PLAYER;
        let serial = tick.0.max(*next);
        if serial >= IDS_PER_PLAYER || (*next == 0 && count.0 > first) {
            return None;
        }
        *next = serial + 1;
        Some(UnitId(first + self.shuffle(player.index(), serial, 0..ROUNDS)))
    }

    /// The first id from `id` on that is not in a range which a player uses.
    pub(crate) fn skip_used_ranges(&self, mut id: UnitId) -> UnitId {
        while self.seat_of(id).is_some() {
            id.0 = (id.0 / IDS_PER_PLAYER + 1) * IDS_PER_PLAYER;
        }
        id
    }

    /// Whether an id is one that no later unit will get.
    pub(crate) fn is_given_out(&self, id: UnitId, count: &NextUnitId) -> bool {
        match self.seat_of(id) {
            Some(seat) => self.shuffle(seat, id.0 % IDS_PER_PLAYER, (0..ROUNDS).rev()) < self.next[seat],
            None => id.0 < count.0,
        }
    }

    /// The seat whose range holds an id, if that range is in use.
    fn seat_of(&self, id: UnitId) -> Option<usize> {
        let seat = (id.0 / IDS_PER_PLAYER).checked_sub(1)? as usize;
        (*self.next.get(seat)? > 0).then_some(seat)
    }

    /// Permutes the numbers of a range. Each round is its own inverse, so the same rounds backwards undo it.
    fn shuffle(&self, seat: usize, number: u32, rounds: impl Iterator<Item = u32>) -> u32 {
        let mut halves = [number / HALF, number % HALF];
        for round in rounds {
            let (changed, kept) = (round as usize % 2, 1 - round as usize % 2);
            let stream = (seat as u64) << 48 | u64::from(round) << 32 | u64::from(halves[kept]);
            halves[changed] = (Rng::stream(self.key, stream).below(HALF) + HALF - halves[changed]) % HALF;
        }
        halves[0] * HALF + halves[1]
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use super::*;

    fn ids_at(key: u64, ticks: impl Iterator<Item = u32>) -> Vec<UnitId> {
        let (mut ids, count) = (PlayerIdAllocator::new(key), NextUnitId(20));
        let given = Vec::from_iter(ticks.map(|tick| ids.allocate(PlayerId(1), Tick(tick), &count).unwrap()));
        assert!(given.iter().all(|&id| ids.is_given_out(id, &count) && id.0 / IDS_PER_PLAYER == 2));
        given
    }

    #[test]
    fn ids_are_unique_and_tell_neither_the_count_nor_the_tick() {
        let busy = ids_at(1, (0..3000).map(|unit| unit / 3).chain([5000]));
        assert_eq!(BTreeSet::from_iter(&busy).len(), 3001);
        assert_eq!(ids_at(1, [5000].into_iter()), busy[3000..]);
        assert_ne!(ids_at(2, [5000].into_iter()), busy[3000..]);
        let rising = busy.windows(2).filter(|pair| pair[0] < pair[1]).count();
        assert!((1400..1600).contains(&rising), "{rising}");
    }

    #[test]
    fn the_count_and_the_ranges_never_give_the_same_id() {
        let mut ids = PlayerIdAllocator::new(1);
        let later = ids_at(1, [7].into_iter())[0];
        ids.allocate(PlayerId(1), Tick(6), &NextUnitId(0)).unwrap();
        assert!(!ids.is_given_out(later, &NextUnitId(0)));
        assert_eq!(ids.skip_used_ranges(UnitId(2 * IDS_PER_PLAYER)), UnitId(3 * IDS_PER_PLAYER));
        assert_eq!(ids.allocate(PlayerId(0), Tick(6), &NextUnitId(IDS_PER_PLAYER + 1)), None);
    }
}
