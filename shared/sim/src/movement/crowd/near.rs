//! Lists of the slots around a place, found eight candidates at a time.

use fearless_simd::prelude::*;
use phalanx_math::{Fx, Vec2};

use super::Crowd;
use super::lanes::{Ints, LANES, Steps, Words, numbers};
use crate::movement::step::{BITS, Step, cells};

/// A spot is a position with this many bits after the point, so that it fits a word. It wraps every 512 cells.
const SPOT_BITS: u32 = 7;

#[inline(always)]
pub(super) fn spot_of(at: Vec2) -> i32 {
    let coarse = |part: Fx| part.to_bits() >> (Fx::FRACTION_BITS - SPOT_BITS);
    Step::new(coarse(at.x), coarse(at.y)).to_word()
}

/// Slots, with room to write a whole set of lanes past the last.
#[derive(Debug, Default)]
pub(super) struct Near {
    slots: Vec<i32>,
    pub count: usize,
}

impl Near {
    /// Adds every disc but `own` whose reach comes within `range` of `at`, and a few that are further away.
    #[inline(always)]
    pub(super) fn find<S: Simd>(&mut self, simd: S, crowd: &Crowd, own: usize, at: Vec2, range: i32) {
        let (spot, mut count) = (Steps(Ints::splat(simd, spot_of(at))), self.count);
        for tier in crowd.grid.tiers(crowd.discs[own].is_airborne()) {
            let range = range.wrapping_add(tier.reach);
            let limit = (range >> (BITS - SPOT_BITS)).wrapping_add(3).wrapping_pow(2);
            crowd.grid.runs(
                tier,
                at,
                cells(range),
                #[inline(always)]
                |run| {
                    let mut first = run.start;
                    loop {
                        let slots = numbers(simd) + first as i32;
                        let spots = crowd.spots[first..].first_chunk().expect("the spots are padded");
                        let offset = Steps::load(simd, spots).minus(spot);
                        let is_near = offset.dot(offset).simd_lt(limit)
                            & slots.simd_lt(run.end as i32)
                            & slots.simd_ne(own as i32);
                        *self.room_at(count) = slots.compress(is_near).to_array();
                        count = count.wrapping_add(is_near.to_bitmask().count_ones() as usize);
                        first = first.wrapping_add(LANES);
                        if first >= run.end {
                            break;
                        }
                    }
                },
            );
        }
        self.count = count;
    }

    /// Writes a slot past the last, to fill the lanes that a list is too short for.
    #[inline(always)]
    pub(super) fn pad(&mut self, slot: usize) {
        *self.room_at(self.count) = [slot as i32; LANES];
    }

    #[inline(always)]
    pub(super) fn slots(&self) -> &[i32] {
        &self.slots
    }

    #[inline(always)]
    fn room_at(&mut self, place: usize) -> &mut Words {
        if self.slots.len() < place.wrapping_add(LANES) {
            self.grow();
        }
        self.slots[place..].first_chunk_mut().expect("it has just grown")
    }

    #[cold]
    fn grow(&mut self) {
        self.slots.resize(2 * self.slots.len() + 32 * LANES, 0);
    }
}
