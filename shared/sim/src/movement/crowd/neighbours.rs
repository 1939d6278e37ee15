//! Neighbour search around eight points at once.
//!
//! A *window* is a run of up to eight slots in each lane, with a bit for each slot that is near enough.

use fearless_simd::prelude::*;
use phalanx_math::{Fx, Vec2};

use super::Crowd;
use super::lanes::{IntLanes, LANES, LaneArray, LaneMask, MaskTests, ShortVecs, WideVecs, choose, gather, when};
use crate::movement::short_vec::{BITS, CELL, ShortVec};

/// A spot is a position with this many bits after the point, so that it fits a word. It wraps every 512 cells.
const COARSE_BITS: u32 = 7;
/// The number of windows in a page, whose bits fill a word.
const WINDOWS: usize = 4;

#[inline(always)]
pub(super) fn coarse_position(at: Vec2) -> i32 {
    let coarse = |part: Fx| part.to_bits() >> (Fx::FRACTION_BITS - COARSE_BITS);
    ShortVec::new(coarse(at.x), coarse(at.y)).to_word()
}

/// A query, in each of the `lanes`, for the discs other than `own` whose reach comes within `range` of `at`.
pub(super) struct NeighbourQuery<S: Simd> {
    pub lanes: LaneMask<S>,
    pub own: IntLanes<S>,
    pub level: IntLanes<S>,
    pub at: WideVecs<S>,
    pub range: IntLanes<S>,
    /// Leaves out those who [flow](super::PackedDisc::flow) in about this direction.
    pub unless_along: Option<ShortVecs<S>>,
}

/// A neighbour search and its results, which may include a few discs that are further away.
#[derive(Debug, Default)]
pub(super) struct NeighbourSearch {
    pub pages: Vec<NeighbourPage>,
    windows: usize,
}

/// The results of up to [`WINDOWS`] windows.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct NeighbourPage {
    /// The first slots of each window.
    firsts: [LaneArray; WINDOWS],
    /// In each lane, a bit for each slot that was found.
    pub bits: LaneArray,
}

impl NeighbourSearch {
    #[inline(always)]
    pub(super) fn find<S: Simd>(&mut self, crowd: &Crowd, query: &NeighbourQuery<S>) {
        self.pages.clear();
        self.windows = 0;
        for (tier, level) in crowd.grid.tiers() {
            let lanes = query.lanes & query.level.simd_eq(level as i32);
            if !lanes.any_set() {
                continue;
            }
            let range = query.range + tier.reach;
            let starts = crowd.grid.starts(tier);
            let shift = tier.shift - (Fx::FRACTION_BITS - BITS);
            let size = tier.size as i32;
            let (left, top) = ((query.at.x - range) >> shift, (query.at.y - range) >> shift);
            let width = when(lanes, ((query.at.x + range) >> shift) - left + 1);
            let height = when(lanes, ((query.at.y + range) >> shift) - top + 1);
            let radius = (range >> (BITS - COARSE_BITS)) + 3;
            let mut number = top * tier.columns as i32 + left;
            for row in 0..height.reduce_max() {
                let mut first = number & (size - 1);
                let mut end = first + when(height.simd_gt(row), width);
                loop {
                    self.scan(crowd, query, (gather(starts, first), gather(starts, end.min(size))), radius * radius);
                    if end.simd_le(size).all_set() {
                        break;
                    }
                    first = IntLanes::splat(first.simd, 0);
                    end = (end - size).max(0);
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
        query: &NeighbourQuery<S>,
        (mut first, end): (IntLanes<S>, IntLanes<S>),
        limit: IntLanes<S>,
    ) {
        let simd = first.simd;
        let coarse_positions = query.at.shifted_down(BITS - COARSE_BITS).narrow().0.to_array();
        while first.simd_lt(end).any_set() {
            let firsts = first.to_array();
            let limits = limit.to_array();
            let mut bits = 0u64;
            for lane in 0..LANES {
                let offset = window(simd, &crowd.coarse_positions, firsts[lane])
                    .minus(ShortVecs(IntLanes::splat(simd, coarse_positions[lane])));
                let mut is_wanted = offset.dot(offset).simd_lt(limits[lane]);
                if let Some(direction) = query.unless_along {
                    let along = window(simd, &crowd.flows, firsts[lane])
                        .dot(ShortVecs(IntLanes::splat(simd, direction.0[lane])));
                    is_wanted &= along.simd_lt(CELL * (CELL / 2 + 1));
                }
                bits |= is_wanted.to_bitmask() << (LANES * lane);
            }
            let low = bits as i32;
            let high = (bits >> 32) as i32;
            let one = IntLanes::splat(simd, 1);
            let bits = IntLanes::load_array(simd, [low, low, low, low, high, high, high, high])
                >> IntLanes::load_array(simd, [0, 8, 16, 24, 0, 8, 16, 24]);
            let count = (end - first).min(LANES as i32);
            let own = query.own - first;
            let own = when(own.simd_ge(0), one << own.max(0).min(LANES as i32));
            self.add(first, bits & ((one << count) - 1) & !own);
            first += count;
        }
    }

    #[inline(always)]
    fn add<S: Simd>(&mut self, firsts: IntLanes<S>, bits: IntLanes<S>) {
        let page = self.windows / WINDOWS;
        let window = self.windows % WINDOWS;
        if window == 0 {
            self.pages.push(NeighbourPage::default());
        }
        let page = &mut self.pages[page];
        page.firsts[window] = firsts.to_array();
        page.bits = (IntLanes::load_array(bits.simd, page.bits) | bits << (LANES * window) as u32).to_array();
        self.windows = self.windows.wrapping_add(1);
    }
}

#[inline(always)]
fn window<S: Simd>(simd: S, words: &[i32], first: i32) -> ShortVecs<S> {
    let first = first as u32 as usize;
    ShortVecs(IntLanes::from_slice(simd, &words[first..first.wrapping_add(LANES)]))
}

impl NeighbourPage {
    /// The slot that the lowest of the `bits` stands for, in each lane that has one.
    #[inline(always)]
    pub(super) fn lowest<S: Simd>(&self, bits: IntLanes<S>) -> IntLanes<S> {
        let bit = bits & -bits;
        let mut slots = IntLanes::load_array(bits.simd, self.firsts[0]);
        for window in 1..WINDOWS {
            let is_earlier = (bit & (0xff << (LANES * window))).simd_eq(0);
            slots = choose(is_earlier, slots, IntLanes::load_array(bits.simd, self.firsts[window]));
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
        phalanx_math::set_bits((self.bits[lane] as u32).into()).map(slot)
    }
}
