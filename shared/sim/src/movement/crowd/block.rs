//! Blocks of eight discs with their contacts and walls, and the passes that correct their steps.

use std::ops::Range;

use fearless_simd::prelude::*;

use super::contact::Contacts;
use super::lanes::{Ints, LANES, Steps, Vectors, Words, each, fraction, gather, shrink, times, when};
use super::lookahead::Lookout;
use super::near::Near;
use super::walls::{self, Wall};
use crate::movement::step::{CELL, Step};

/// Contacts that ask for much the same would overshoot together, and a crowd would shiver. So a disc's pushes are
/// scaled by the first of these over the sum of their shares, which counts as at least the second.
const SHARES: (i32, i32) = (CELL * 5 / 4, CELL * 3 / 2);
/// A deflected step keeps this much further from a core than it has to, so that the next round leaves it be.
const MARGIN: i32 = CELL / 256;

/// One thread's run of slots.
#[derive(Debug, Default)]
pub(super) struct Batch {
    pub first: usize,
    /// The blocks that have contacts, in slot order.
    pub blocks: Vec<Block>,
    pub contacts: Vec<Contacts>,
    pub walls: Vec<Wall>,
    /// The sleepers that must wake up.
    pub wakes: Vec<u32>,
    /// What braking found: new steps for blocks, and the slots whose contacts these change.
    pub braked: Vec<(usize, Words)>,
    pub disturbed: Vec<i32>,
    pub scratch: Scratch,
}

/// What a batch needs only while it is surveyed.
#[derive(Debug, Default)]
pub(super) struct Scratch {
    pub near: Near,
    pub lookout: Lookout,
}

#[derive(Clone, Debug)]
pub(super) struct Block {
    /// Its place in the batch.
    pub number: usize,
    pub strides: Words,
    pub contacts: Range<usize>,
    walls: Range<usize>,
}

impl Block {
    /// A block that will own what the batch gets until it is [closed](Self::close).
    #[inline]
    pub(super) fn new(number: usize, batch: &Batch, strides: Words) -> Self {
        Self { number, strides, contacts: batch.contacts.len()..0, walls: batch.walls.len()..0 }
    }

    #[inline]
    pub(super) fn close(&mut self, batch: &Batch) {
        (self.contacts.end, self.walls.end) = (batch.contacts.len(), batch.walls.len());
    }
}

impl Batch {
    pub(super) fn clear(&mut self) {
        self.blocks.clear();
        self.contacts.clear();
        self.walls.clear();
        self.wakes.clear();
    }

    /// What the strides and the walls leave of a block's steps.
    #[inline(always)]
    pub(super) fn confine<S: Simd>(&self, block: &Block, steps: Vectors<S>) -> Words {
        let mut steps = steps.at_most(Ints::load_array(steps.x.simd, block.strides)).0.to_array();
        if !block.walls.is_empty() {
            slide(&self.walls[block.walls.clone()], &mut steps, &block.strides);
        }
        steps
    }

    /// One pass: every disc makes its share of the correction that each of its contacts needs.
    #[inline(always)]
    pub(super) fn relax<S: Simd>(&self, simd: S, steps: &[Words], next: &mut [Words]) {
        next.copy_from_slice(&steps[self.first / LANES..][..next.len()]);
        for block in &self.blocks {
            let own = Steps::load(simd, &next[block.number]);
            let (mut back, mut shares) = (Vectors::zero(simd), Ints::splat(simd, 0));
            for contacts in &self.contacts[block.contacts.clone()] {
                let (normal, both) =
                    (Steps::load(simd, &contacts.normal), Ints::load_array(simd, contacts.wanted_and_share));
                let excess = closing(own, steps, contacts) - (both >> 16);
                let share = when(excess.simd_gt(0), both & 0xffff);
                back = back.plus(normal.scaled(times(excess.min(CELL), share)));
                shares += share;
            }
            if shares.simd_eq(0).all_true() {
                continue;
            }
            let scale = fraction::<S, 7>(Ints::splat(simd, SHARES.0), shares.max(SHARES.1));
            let back = Vectors { x: times(back.x, scale), y: times(back.y, scale) };
            // Confining a step twice can change it, so a disc that nobody pushes must not depend on its block's others.
            let pushed = Ints::load_array(simd, self.confine(block, own.wide().minus(back.boxed(2 * CELL))));
            next[block.number] = shares.simd_eq(0).select(own.0, pushed).to_array();
        }
    }

    /// Finds new steps for those in the `blocks` that would still bring two cores together. If it `deflects`, a step
    /// loses what takes it into other cores, which in a stream costs little speed. Otherwise it is not taken.
    #[inline(always)]
    pub(super) fn brake<S: Simd>(&mut self, simd: S, steps: &[Words], blocks: u64, deflects: bool) {
        for block in self.blocks.iter().filter(|block| blocks >> block.number & 1 == 1) {
            let place = self.first / LANES + block.number;
            let (own, all) = (Steps::load(simd, &steps[place]), &self.contacts[block.contacts.clone()]);
            let (mut back, mut culprits) = (Vectors::zero(simd), own.0.simd_ne(own.0));
            for contacts in all {
                let normal = Steps::load(simd, &contacts.normal);
                let excess = closing(own, steps, contacts) - contacts.allowed(simd);
                let excess = excess.min(own.along(normal));
                back = back.plus(normal.scaled(when(excess.simd_gt(0), excess + MARGIN)));
                culprits |= excess.simd_gt(0);
            }
            if culprits.all_false() {
                continue;
            }
            let deflected =
                if deflects { self.confine(block, own.wide().minus(back.boxed(2 * CELL))) } else { [0; LANES] };
            self.braked.push((place, culprits.select(Ints::load_array(simd, deflected), own.0).to_array()));
            for contacts in all {
                let others = contacts.others(simd).to_array();
                self.disturbed.extend(each(culprits.to_bitmask()).map(|lane| others[lane]));
            }
        }
    }
}

/// How much closer the steps bring each pair.
#[inline(always)]
fn closing<S: Simd>(own: Steps<S>, steps: &[Words], contacts: &Contacts) -> Ints<S> {
    let (normal, others) = (Steps::load(own.0.simd, &contacts.normal), contacts.others(own.0.simd));
    shrink(own.dot(normal) - Steps(gather(steps.as_flattened(), others)).dot(normal))
}

fn slide(walls: &[Wall], steps: &mut Words, strides: &Words) {
    for walls in walls.chunk_by(|a, b| a.lane == b.lane) {
        let lane = usize::from(walls[0].lane);
        steps[lane] = walls::slide(walls, Step::from_word(steps[lane]), strides[lane]).to_word();
    }
}
