//! Discs as they are stored, eight words each, and eight of them turned into lanes.

use fearless_simd::i32x4;
use fearless_simd::prelude::*;
use phalanx_lockstep::TeamId;
use phalanx_math::{Fx, Vec2};

use super::disc::{CORE, CrowdRole, Disc, overtake_stride, reach_of};
use super::lanes::{IntLanes, LANES, LaneArray, LaneMask, ShortVecs, WideVecs, fixed_mul};
use crate::movement::short_vec::{BITS, CELL, ShortVec};
use crate::{CollisionLayer, UnitId};

/// The low bits of the last word hold the role, then these flags. Above them are opposed, team and mass.
const ROLE: i32 = 7;
pub(super) const POSTED: i32 = 1 << 3;
pub(super) const AVOIDS: i32 = 1 << 4;
pub(super) const NEAR_WALL: i32 = 1 << 5;
/// These three bits are the number of its tier in the grid. A disc is large from this reach on.
const LARGE: i32 = 1 << 6;
const LEVEL_SHIFT: u32 = 7;
const LEVEL: i32 = 3 << LEVEL_SHIFT;
/// The rest of the second byte holds `opposed`, and this.
pub(super) const PRESSED: i32 = 1 << 15;
const OPPOSED: i32 = 0x3f << 9;
const LARGE_REACH: i32 = CELL * 3 / 4;

/// A disc's rank is its remaining distance, and below that this many bits of the id to break ties.
const ID_BITS: u32 = 20;

/// A [`Disc`] packed into eight words: x, y, step, direction, radius and stride, group, rank, and everything small.
#[derive(Clone, Copy, Debug, Default)]
#[repr(align(32))]
pub(in crate::movement) struct PackedDisc(LaneArray);

impl PackedDisc {
    #[inline]
    pub(in crate::movement) fn new(id: UnitId, disc: Disc) -> Self {
        let flag = |is_set: bool, bit: i32| if is_set { bit } else { 0 };
        let flags = flag(disc.posted, POSTED) | flag(disc.avoids, AVOIDS) | flag(disc.near_wall, NEAR_WALL);
        let tier = flag(reach_of(disc.radius, disc.stride) > LARGE_REACH, LARGE) | (disc.level as i32) << LEVEL_SHIFT;
        let first = disc.role as i32 | flags | tier;
        Self([
            disc.at.x.to_bits(),
            disc.at.y.to_bits(),
            disc.step.to_word(),
            disc.direction.to_word(),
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
    pub(super) fn step(&self) -> ShortVec {
        ShortVec::from_word(self.0[2])
    }

    #[inline]
    pub(super) fn direction(&self) -> ShortVec {
        ShortVec::from_word(self.0[3])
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
    pub(super) fn is(&self, role: CrowdRole) -> bool {
        self.0[7] & ROLE == role as i32
    }

    #[inline]
    pub(super) fn role(&self) -> CrowdRole {
        CrowdRole::ALL[(self.0[7] & ROLE) as usize]
    }

    #[inline]
    pub(super) fn tier(&self) -> usize {
        ((self.0[7] & (LARGE | LEVEL)) / LARGE) as usize
    }

    #[inline]
    pub(super) fn level(&self) -> CollisionLayer {
        CollisionLayer::ALL[self.tier() / 2]
    }

    #[inline]
    pub(super) fn is_sized_like(&self, other: &Self) -> bool {
        (self.0[4] ^ other.0[4]) | ((self.0[7] ^ other.0[7]) & LEVEL) == 0
    }

    /// Its direction if anybody who goes that way too can simply follow it, and otherwise zero.
    #[inline]
    pub(super) fn flow(&self, longest_stride: i32) -> i32 {
        let is_plain = self.0[7] & (ROLE | OPPOSED) == CrowdRole::Walking as i32;
        if is_plain & (self.stride() >= overtake_stride(longest_stride)) { self.0[3] } else { 0 }
    }

    #[inline]
    pub(super) fn team(&self) -> TeamId {
        TeamId((self.0[7] >> 16) as u8)
    }
}

/// A [`Disc`] in each lane.
#[derive(Clone, Copy)]
pub(super) struct DiscLanes<S: Simd> {
    /// The positions, in subcells.
    pub at: WideVecs<S>,
    pub step: ShortVecs<S>,
    pub direction: ShortVecs<S>,
    pub radius: IntLanes<S>,
    pub stride: IntLanes<S>,
    pub group: IntLanes<S>,
    /// Of two friends who oppose each other, the lower has the right of way.
    pub rank: IntLanes<S>,
    pub role: IntLanes<S>,
    small: IntLanes<S>,
}

impl<S: Simd> DiscLanes<S> {
    #[inline(always)]
    pub(super) fn new(simd: S, discs: [&PackedDisc; LANES]) -> Self {
        let [x, y, step, direction] = columns(simd, discs, 0);
        let [sizes, group, rank, small] = columns(simd, discs, 4);
        Self {
            at: WideVecs { x, y }.shifted_down(Fx::FRACTION_BITS - BITS),
            step: ShortVecs(step),
            direction: ShortVecs(direction),
            radius: sizes & 0xffff,
            stride: sizes >> 16,
            group,
            rank,
            role: small & ROLE,
            small,
        }
    }

    #[inline(always)]
    pub(super) fn gather(simd: S, discs: &[PackedDisc], slots: &LaneArray) -> Self {
        let disc = |lane: usize| &discs[slots[lane] as u32 as usize];
        Self::new(simd, [disc(0), disc(1), disc(2), disc(3), disc(4), disc(5), disc(6), disc(7)])
    }

    #[inline(always)]
    pub(super) fn are(&self, role: CrowdRole) -> LaneMask<S> {
        self.role.simd_eq(role as i32)
    }

    #[inline(always)]
    pub(super) fn have(&self, flag: i32) -> LaneMask<S> {
        (self.small & flag).simd_eq(flag)
    }

    #[inline(always)]
    pub(super) fn reach(&self) -> IntLanes<S> {
        self.radius.max(fixed_mul(self.radius, CORE) + self.stride)
    }

    #[inline(always)]
    pub(super) fn remaining(&self) -> IntLanes<S> {
        self.rank >> ID_BITS
    }

    #[inline(always)]
    pub(super) fn opposed(&self) -> IntLanes<S> {
        (self.small & OPPOSED) >> 9
    }

    #[inline(always)]
    pub(super) fn level(&self) -> IntLanes<S> {
        (self.small & LEVEL) >> LEVEL_SHIFT
    }

    #[inline(always)]
    pub(super) fn team(&self) -> IntLanes<S> {
        (self.small >> 16) & 0xff
    }

    #[inline(always)]
    pub(super) fn mass(&self) -> IntLanes<S> {
        (self.small >> 24) & 0xff
    }
}

/// Four words of each disc, from the `first` on, turned from rows into columns.
#[inline(always)]
fn columns<S: Simd>(simd: S, discs: [&PackedDisc; LANES], first: usize) -> [IntLanes<S>; 4] {
    let mut rows = [IntLanes::splat(simd, 0); 4];
    for (lane, row) in rows.iter_mut().enumerate() {
        let low = i32x4::from_slice(simd, &discs[lane].0[first..first + 4]);
        *row = low.combine(i32x4::from_slice(simd, &discs[lane + 4].0[first..first + 4]));
    }
    let (a, b) = zip(rows[0], rows[2]);
    let (c, d) = zip(rows[1], rows[3]);
    let (first, second) = zip(a, c);
    let (third, fourth) = zip(b, d);
    [first, second, third, fourth]
}

/// Interleaves within each half, which takes fewer instructions than across the whole.
#[inline(always)]
fn zip<S: Simd>(a: IntLanes<S>, b: IntLanes<S>) -> (IntLanes<S>, IntLanes<S>) {
    let simd = a.simd;
    let a = a.to_array();
    let b = b.to_array();
    let low = IntLanes::load_array(simd, [a[0], b[0], a[1], b[1], a[4], b[4], a[5], b[5]]);
    (low, IntLanes::load_array(simd, [a[2], b[2], a[3], b[3], a[6], b[6], a[7], b[7]]))
}
