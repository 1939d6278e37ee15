//! Blocks of eight discs with their contacts and walls, and the passes that correct their steps.

use std::ops::Range;

use fearless_simd::prelude::*;
use phalanx_math::set_bits;

use super::avoidance::VelocitySampler;
use super::contact::Contacts;
use super::lanes::{
    IntLanes, LANES, LaneArray, MaskTests, ShortVecs, WideVecs, fixed_mul, fraction, gather, rescale, when,
};
use super::neighbours::NeighbourSearch;
use super::walls::{self, WallLine};
use crate::movement::short_vec::{CELL, ShortVec};

/// Contacts that ask for much the same would overshoot together, and a crowd would shiver. So a disc's pushes are
/// scaled by the first of these over the sum of their shares, which counts as at least the second.
const SHARES: (i32, i32) = (CELL * 5 / 4, CELL * 3 / 2);
/// The extra distance that a deflected step keeps from a core, so that the next round leaves it be.
const MARGIN: i32 = CELL / 256;

/// One job's run of slots, with their contacts and walls.
#[derive(Debug, Default)]
pub(super) struct SolverBatch {
    /// The first slot.
    pub first: usize,
    /// The blocks that have contacts, in slot order.
    pub blocks: Vec<DiscBlock>,
    pub contacts: Vec<Contacts>,
    pub walls: Vec<WallLine>,
    /// The sleepers that must wake up.
    pub wakes: Vec<u32>,
    /// The new steps that braking found, by block.
    pub braked: Vec<(usize, LaneArray)>,
    /// The slots whose contacts those steps change.
    pub disturbed: Vec<i32>,
    pub scratch: DetectionScratch,
}

/// Buffers that a batch needs only during detection.
#[derive(Debug, Default)]
pub(super) struct DetectionScratch {
    pub near: NeighbourSearch,
    pub sampler: VelocitySampler,
}

/// Eight discs in consecutive slots, with the ranges of their contacts and walls in the batch.
#[derive(Clone, Debug)]
pub(super) struct DiscBlock {
    /// Its index in the batch.
    pub number: usize,
    pub strides: LaneArray,
    pub contacts: Range<usize>,
    walls: Range<usize>,
}

impl DiscBlock {
    /// Starts a block, which owns the contacts and walls that the batch gets until it is [closed](Self::close).
    #[inline]
    pub(super) fn new(number: usize, batch: &SolverBatch, strides: LaneArray) -> Self {
        Self { number, strides, contacts: batch.contacts.len()..0, walls: batch.walls.len()..0 }
    }

    #[inline]
    pub(super) fn close(&mut self, batch: &SolverBatch) {
        self.contacts.end = batch.contacts.len();
        self.walls.end = batch.walls.len();
    }
}

impl SolverBatch {
    pub(super) fn clear(&mut self) {
        self.blocks.clear();
        self.contacts.clear();
        self.walls.clear();
        self.wakes.clear();
    }

    /// Clamps a block's steps to the strides, and slides them along the walls.
    #[inline(always)]
    pub(super) fn confine<S: Simd>(&self, block: &DiscBlock, steps: WideVecs<S>) -> LaneArray {
        let mut steps = steps.at_most(IntLanes::load_array(steps.x.simd, block.strides)).0.to_array();
        if !block.walls.is_empty() {
            slide(&self.walls[block.walls.clone()], &mut steps, &block.strides);
        }
        steps
    }

    /// Runs one relaxation pass: every disc makes its share of the correction that each of its contacts needs.
    #[inline(always)]
    pub(super) fn relax<S: Simd>(&self, simd: S, steps: &[LaneArray], next: &mut [LaneArray]) {
        next.copy_from_slice(&steps[self.first / LANES..][..next.len()]);
        for block in &self.blocks {
            let own = ShortVecs::load(simd, &next[block.number]);
            let mut back = WideVecs::zero(simd);
            let mut shares = IntLanes::splat(simd, 0);
            for contacts in &self.contacts[block.contacts.clone()] {
                let normal = ShortVecs::load(simd, &contacts.normal);
                let both = IntLanes::load_array(simd, contacts.wanted_and_share);
                let excess = closing(own, steps, contacts) - (both >> 16);
                let share = when(excess.simd_gt(0), both & 0xffff);
                back = back.plus(normal.scaled(fixed_mul(excess.min(CELL), share)));
                shares += share;
            }
            if shares.simd_eq(0).all_set() {
                continue;
            }
            let scale = fraction::<S, 7>(IntLanes::splat(simd, SHARES.0), shares.max(SHARES.1));
            let back = WideVecs { x: fixed_mul(back.x, scale), y: fixed_mul(back.y, scale) };
            // Confining a step twice can change it, so a disc that nobody pushes must not depend on its block's others.
            let pushed =
                IntLanes::load_array(simd, self.confine(block, own.wide().minus(back.clamped_parts(2 * CELL))));
            next[block.number] = shares.simd_eq(0).select(own.0, pushed).to_array();
        }
    }

    /// Finds new steps for those in the `blocks` that would still bring two cores together. If it `deflects`, a step
    /// loses what takes it into other cores, which in a stream costs little speed. Otherwise it is not taken.
    #[inline(always)]
    pub(super) fn brake<S: Simd>(&mut self, simd: S, steps: &[LaneArray], blocks: u64, deflects: bool) {
        for block in self.blocks.iter().filter(|block| blocks >> block.number & 1 == 1) {
            let place = self.first / LANES + block.number;
            let own = ShortVecs::load(simd, &steps[place]);
            let all = &self.contacts[block.contacts.clone()];
            let mut back = WideVecs::zero(simd);
            let mut offenders = own.0.simd_ne(own.0);
            for contacts in all {
                let normal = ShortVecs::load(simd, &contacts.normal);
                let excess = closing(own, steps, contacts) - contacts.allowed(simd);
                let excess = excess.min(own.along(normal));
                back = back.plus(normal.scaled(when(excess.simd_gt(0), excess + MARGIN)));
                offenders |= excess.simd_gt(0);
            }
            if !offenders.any_set() {
                continue;
            }
            let deflected =
                if deflects { self.confine(block, own.wide().minus(back.clamped_parts(2 * CELL))) } else { [0; LANES] };
            self.braked.push((place, offenders.select(IntLanes::load_array(simd, deflected), own.0).to_array()));
            for contacts in all {
                let others = contacts.others(simd).to_array();
                self.disturbed.extend(set_bits(offenders.to_bitmask()).map(|lane| others[lane]));
            }
        }
    }
}

/// How much closer the steps bring each pair.
#[inline(always)]
fn closing<S: Simd>(own: ShortVecs<S>, steps: &[LaneArray], contacts: &Contacts) -> IntLanes<S> {
    let normal = ShortVecs::load(own.0.simd, &contacts.normal);
    let others = contacts.others(own.0.simd);
    rescale(own.dot(normal) - ShortVecs(gather(steps.as_flattened(), others)).dot(normal))
}

fn slide(walls: &[WallLine], steps: &mut LaneArray, strides: &LaneArray) {
    for walls in walls.chunk_by(|a, b| a.lane == b.lane) {
        let lane = usize::from(walls[0].lane);
        steps[lane] = walls::slide(walls, ShortVec::from_word(steps[lane]), strides[lane]).to_word();
    }
}
