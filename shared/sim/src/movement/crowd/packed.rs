//! Discs as they are stored, eight words each, and eight of them turned into lanes.

use fearless_simd::i32x4;
use fearless_simd::prelude::*;
use phalanx_lockstep::TeamId;
use phalanx_math::{Fx, Vec2};

use super::disc::{CORE, Disc, Stance, reach_of, slow_for};
use super::lanes::{Ints, LANES, Mask, Steps, Vectors, Words, times};
use crate::movement::step::{BITS, CELL, Step};
use crate::{Level, UnitId};

/// The low bits of the last word hold the stance, then these flags. Above them are opposed, team and mass.
const STANCE: i32 = 7;
pub(super) const POSTED: i32 = 1 << 3;
pub(super) const LOOKS: i32 = 1 << 4;
pub(super) const WALLED: i32 = 1 << 5;
/// These three bits are the number of its tier in the grid. A disc is large from this reach on.
const LARGE: i32 = 1 << 6;
const LEVEL_SHIFT: u32 = 7;
const LEVEL: i32 = 3 << LEVEL_SHIFT;
/// The rest of the second byte holds `opposed`, and this.
pub(super) const PRESSED: i32 = 1 << 15;
const OPPOSED: i32 = 0x3f << 9;
const LARGE_REACH: i32 = CELL * 3 / 4;

/// A rank is the way that is left, and below it this many bits of the id to break ties.
const ID_BITS: u32 = 20;

/// A [`Disc`]: x, y, step, way, radius and stride, group, rank, and everything small.
#[derive(Clone, Copy, Debug, Default)]
#[repr(align(32))]
pub(in crate::movement) struct Compressed(Words);

impl Compressed {
    #[inline]
    pub(in crate::movement) fn new(id: UnitId, disc: Disc) -> Self {
        let flag = |is_set: bool, bit: i32| if is_set { bit } else { 0 };
        let flags = flag(disc.posted, POSTED) | flag(disc.looks, LOOKS) | flag(disc.walled, WALLED);
        let tier = flag(reach_of(disc.radius, disc.stride) > LARGE_REACH, LARGE) | (disc.level as i32) << LEVEL_SHIFT;
        let first = disc.stance as i32 | flags | tier;
        Self([
            disc.at.x.to_bits(),
            disc.at.y.to_bits(),
            disc.step.to_word(),
            disc.way.to_word(),
            disc.radius | disc.stride << 16,
            disc.group.to_word(),
            i32::from(disc.remaining).min(i32::MAX >> ID_BITS) << ID_BITS | (id.0 % (1 << ID_BITS)) as i32,
            first
                | (i32::from(disc.opposed) << 9) & OPPOSED
                | i32::from_le_bytes([0, 0, disc.team.0, disc.mass])
                | flag(disc.pressed, PRESSED),
        ])
    }

    #[inline]
    pub(super) fn at(&self) -> Vec2 {
        Vec2::new(Fx::from_bits(self.0[0]), Fx::from_bits(self.0[1]))
    }

    #[inline]
    pub(super) fn step(&self) -> Step {
        Step::from_word(self.0[2])
    }

    #[inline]
    pub(super) fn way(&self) -> Step {
        Step::from_word(self.0[3])
    }

    #[inline]
    pub(super) fn radius(&self) -> i32 {
        self.0[4] & 0xffff
    }

    #[inline]
    pub(super) fn stride(&self) -> i32 {
        self.0[4] >> 16
    }

    #[inline]
    pub(super) fn reach(&self) -> i32 {
        reach_of(self.radius(), self.stride())
    }

    #[inline]
    pub(super) fn group(&self) -> i32 {
        self.0[5]
    }

    #[inline]
    pub(super) fn remaining(&self) -> i32 {
        self.0[6] >> ID_BITS
    }

    #[inline]
    pub(super) fn is(&self, stance: Stance) -> bool {
        self.0[7] & STANCE == stance as i32
    }

    #[inline]
    pub(super) fn tier(&self) -> usize {
        ((self.0[7] & (LARGE | LEVEL)) / LARGE) as usize
    }

    #[inline]
    pub(super) fn level(&self) -> Level {
        Level::ALL[self.tier() / 2]
    }

    #[inline]
    pub(super) fn is_sized_like(&self, other: &Self) -> bool {
        (self.0[4] ^ other.0[4]) | ((self.0[7] ^ other.0[7]) & LEVEL) == 0
    }

    /// Its way if anybody who goes that way too can simply follow it, and otherwise zero.
    #[inline]
    pub(super) fn flow(&self, longest_stride: i32) -> i32 {
        let is_plain = self.0[7] & (STANCE | OPPOSED) == Stance::Walking as i32;
        if is_plain & (self.stride() >= slow_for(longest_stride)) { self.0[3] } else { 0 }
    }

    #[inline]
    pub(super) fn team(&self) -> TeamId {
        TeamId((self.0[7] >> 16) as u8)
    }
}

/// A [`Disc`] in each lane.
#[derive(Clone, Copy)]
pub(super) struct Discs<S: Simd> {
    /// In the units of a step.
    pub at: Vectors<S>,
    pub step: Steps<S>,
    pub way: Steps<S>,
    pub radius: Ints<S>,
    pub stride: Ints<S>,
    pub group: Ints<S>,
    /// Of two friends who oppose each other, the lower has the right of way.
    pub rank: Ints<S>,
    pub stance: Ints<S>,
    small: Ints<S>,
}

impl<S: Simd> Discs<S> {
    #[inline(always)]
    pub(super) fn new(simd: S, discs: [&Compressed; LANES]) -> Self {
        let [x, y, step, way] = columns(simd, discs, 0);
        let [sizes, group, rank, small] = columns(simd, discs, 4);
        Self {
            at: Vectors { x, y }.shifted_down(Fx::FRACTION_BITS - BITS),
            step: Steps(step),
            way: Steps(way),
            radius: sizes & 0xffff,
            stride: sizes >> 16,
            group,
            rank,
            stance: small & STANCE,
            small,
        }
    }

    #[inline(always)]
    pub(super) fn gather(simd: S, discs: &[Compressed], slots: &Words) -> Self {
        let disc = |lane: usize| &discs[slots[lane] as u32 as usize];
        Self::new(simd, [disc(0), disc(1), disc(2), disc(3), disc(4), disc(5), disc(6), disc(7)])
    }

    #[inline(always)]
    pub(super) fn are(&self, stance: Stance) -> Mask<S> {
        self.stance.simd_eq(stance as i32)
    }

    #[inline(always)]
    pub(super) fn have(&self, flag: i32) -> Mask<S> {
        (self.small & flag).simd_eq(flag)
    }

    #[inline(always)]
    pub(super) fn reach(&self) -> Ints<S> {
        self.radius.max(times(self.radius, CORE) + self.stride)
    }

    #[inline(always)]
    pub(super) fn remaining(&self) -> Ints<S> {
        self.rank >> ID_BITS
    }

    #[inline(always)]
    pub(super) fn opposed(&self) -> Ints<S> {
        (self.small & OPPOSED) >> 9
    }

    #[inline(always)]
    pub(super) fn level(&self) -> Ints<S> {
        (self.small & LEVEL) >> LEVEL_SHIFT
    }

    #[inline(always)]
    pub(super) fn team(&self) -> Ints<S> {
        (self.small >> 16) & 0xff
    }

    #[inline(always)]
    pub(super) fn mass(&self) -> Ints<S> {
        (self.small >> 24) & 0xff
    }
}

/// Four words of each disc, from the `first` on, turned from rows into columns.
#[inline(always)]
fn columns<S: Simd>(simd: S, discs: [&Compressed; LANES], first: usize) -> [Ints<S>; 4] {
    let mut rows = [Ints::splat(simd, 0); 4];
    for (lane, row) in rows.iter_mut().enumerate() {
        let low = i32x4::from_slice(simd, &discs[lane].0[first..first + 4]);
        *row = low.combine(i32x4::from_slice(simd, &discs[lane + 4].0[first..first + 4]));
    }
    let ((a, b), (c, d)) = (zip(rows[0], rows[2]), zip(rows[1], rows[3]));
    let ((first, second), (third, fourth)) = (zip(a, c), zip(b, d));
    [first, second, third, fourth]
}

/// Interleaves within each half, which takes fewer instructions than across the whole.
#[inline(always)]
fn zip<S: Simd>(a: Ints<S>, b: Ints<S>) -> (Ints<S>, Ints<S>) {
    let (simd, a, b) = (a.simd, a.to_array(), b.to_array());
    let low = Ints::load_array(simd, [a[0], b[0], a[1], b[1], a[4], b[4], a[5], b[5]]);
    (low, Ints::load_array(simd, [a[2], b[2], a[3], b[3], a[6], b[6], a[7], b[7]]))
}
