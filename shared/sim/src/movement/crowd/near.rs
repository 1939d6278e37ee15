//! Finds who is around eight places at once.
//!
//! A *window* is a run of up to eight slots in each lane, with a bit for each slot that is near enough.

use fearless_simd::prelude::*;
use phalanx_math::{Fx, Vec2};

use super::Crowd;
use super::lanes::{Ints, LANES, Mask, Steps, Vectors, Words, choose, gather, when};
use crate::movement::step::{BITS, CELL, Step};

/// A spot is a position with this many bits after the point, so that it fits a word. It wraps every 512 cells.
const SPOT_BITS: u32 = 7;
/// The windows of a page, whose bits fill a word.
const WINDOWS: usize = 4;

#[inline(always)]
pub(super) fn spot_of(at: Vec2) -> i32 {
    let coarse = |part: Fx| part.to_bits() >> (Fx::FRACTION_BITS - SPOT_BITS);
    Step::new(coarse(at.x), coarse(at.y)).to_word()
}

/// In each of the `lanes`, the discs other than `own` whose reach comes within `range` of `at`.
pub(super) struct Search<S: Simd> {
    pub lanes: Mask<S>,
    pub own: Ints<S>,
    pub level: Ints<S>,
    pub at: Vectors<S>,
    pub range: Ints<S>,
    /// Leaves out those who [flow](super::Compressed::flow) in about this direction.
    pub unless_along: Option<Steps<S>>,
}

/// What a search found. It may include a few discs that are further away.
#[derive(Debug, Default)]
pub(super) struct Near {
    pub pages: Vec<Page>,
    windows: usize,
}

#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Page {
    /// The first slots of each window.
    firsts: [Words; WINDOWS],
    pub bits: Words,
}

impl Near {
    #[inline(always)]
    pub(super) fn find<S: Simd>(&mut self, crowd: &Crowd, search: &Search<S>) {
        self.pages.clear();
        self.windows = 0;
        for (tier, level) in crowd.grid.tiers() {
            let lanes = search.lanes & search.level.simd_eq(level as i32);
            if lanes.all_false() {
                continue;
            }
            let (range, starts) = (search.range + tier.reach, crowd.grid.starts(tier));
            let (shift, size) = (tier.shift - (Fx::FRACTION_BITS - BITS), tier.size as i32);
            let (left, top) = ((search.at.x - range) >> shift, (search.at.y - range) >> shift);
            let width = when(lanes, ((search.at.x + range) >> shift) - left + 1);
            let height = when(lanes, ((search.at.y + range) >> shift) - top + 1);
            let radius = (range >> (BITS - SPOT_BITS)) + 3;
            let mut number = top * tier.columns as i32 + left;
            for row in 0..height.reduce_max() {
                let mut first = number & (size - 1);
                let mut end = first + when(height.simd_gt(row), width);
                loop {
                    self.scan(crowd, search, (gather(starts, first), gather(starts, end.min(size))), radius * radius);
                    if end.simd_le(size).all_true() {
                        break;
                    }
                    (first, end) = (Ints::splat(first.simd, 0), (end - size).max(0));
                }
                number += tier.columns as i32;
            }
        }
    }

    /// Adds the windows that cover a run of slots in each lane.
    #[inline(always)]
    fn scan<S: Simd>(
        &mut self,
        crowd: &Crowd,
        search: &Search<S>,
        (mut first, end): (Ints<S>, Ints<S>),
        limit: Ints<S>,
    ) {
        let simd = first.simd;
        let spots = search.at.shifted_down(BITS - SPOT_BITS).narrow().0.to_array();
        while first.simd_lt(end).any_true() {
            let (firsts, limits, mut bits) = (first.to_array(), limit.to_array(), 0u64);
            for lane in 0..LANES {
                let offset = window(simd, &crowd.spots, firsts[lane]).minus(Steps(Ints::splat(simd, spots[lane])));
                let mut is_wanted = offset.dot(offset).simd_lt(limits[lane]);
                if let Some(way) = search.unless_along {
                    let along = window(simd, &crowd.flows, firsts[lane]).dot(Steps(Ints::splat(simd, way.0[lane])));
                    is_wanted &= along.simd_lt(CELL * (CELL / 2 + 1));
                }
                bits |= is_wanted.to_bitmask() << (LANES * lane);
            }
            let (low, high, one) = (bits as i32, (bits >> 32) as i32, Ints::splat(simd, 1));
            let bits = Ints::load_array(simd, [low, low, low, low, high, high, high, high])
                >> Ints::load_array(simd, [0, 8, 16, 24, 0, 8, 16, 24]);
            let (count, own) = ((end - first).min(LANES as i32), search.own - first);
            let own = when(own.simd_ge(0), one << own.max(0).min(LANES as i32));
            self.add(first, bits & ((one << count) - 1) & !own);
            first += count;
        }
    }

    #[inline(always)]
    fn add<S: Simd>(&mut self, firsts: Ints<S>, bits: Ints<S>) {
        let (page, window) = (self.windows / WINDOWS, self.windows % WINDOWS);
        if window == 0 {
            self.pages.push(Page::default());
        }
        let page = &mut self.pages[page];
        page.firsts[window] = firsts.to_array();
        page.bits = (Ints::load_array(bits.simd, page.bits) | bits << (LANES * window) as u32).to_array();
        self.windows = self.windows.wrapping_add(1);
    }
}

#[inline(always)]
fn window<S: Simd>(simd: S, words: &[i32], first: i32) -> Steps<S> {
    let first = first as u32 as usize;
    Steps(Ints::from_slice(simd, &words[first..first.wrapping_add(LANES)]))
}

impl Page {
    /// The slot that the lowest of the `bits` stands for, in each lane that has one.
    #[inline(always)]
    pub(super) fn lowest<S: Simd>(&self, bits: Ints<S>) -> Ints<S> {
        let (bit, mut slots) = (bits & -bits, Ints::load_array(bits.simd, self.firsts[0]));
        for window in 1..WINDOWS {
            let is_earlier = (bit & (0xff << (LANES * window))).simd_eq(0);
            slots = choose(is_earlier, slots, Ints::load_array(bits.simd, self.firsts[window]));
        }
        let digit = |bits: u32| bits as i32;
        slots
            + when((bit & digit(0xf0f0_f0f0)).simd_ne(0), 4)
            + when((bit & digit(0xcccc_cccc)).simd_ne(0), 2)
            + when((bit & digit(0xaaaa_aaaa)).simd_ne(0), 1)
    }

    /// The slots that one lane found.
    #[inline(always)]
    pub(super) fn slots(&self, lane: usize) -> impl Iterator<Item = i32> {
        let slot = move |bit: usize| self.firsts[bit / LANES % WINDOWS][lane].wrapping_add((bit % LANES) as i32);
        super::lanes::each((self.bits[lane] as u32).into()).map(slot)
    }
}
