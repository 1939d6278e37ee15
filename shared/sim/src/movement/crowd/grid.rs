//! The spatial grid: discs sorted into square buckets.
//!
//! The grid wraps around, so that its size follows the number of units and not the size of the map. Units far
//! apart may share a bucket, and whoever looks into one checks the distance.

use std::ops::Range;

use phalanx_math::{Fx, Vec2};

use super::Packed;
use crate::movement::step::{CELL, cells};

/// Small and large discs have grids of their own, so that one large unit doesn't widen every small one's search.
const LARGE_REACH: i32 = CELL * 3 / 4;
const BUCKETS_PER_DISC: usize = 3;

/// Small and large on the ground, then small and large in the air.
const TIERS: usize = 4;

#[inline]
fn tier_of(disc: &Packed) -> usize {
    2 * usize::from(disc.is_airborne()) + usize::from(disc.reach() > LARGE_REACH)
}

/// How many discs each tier has, and the largest reach among them.
#[derive(Clone, Copy, Debug, Default)]
pub(in crate::movement) struct Census([(u32, i32); TIERS]);

impl Census {
    #[inline]
    pub(in crate::movement) fn add(&mut self, disc: &Packed) {
        let (count, reach) = &mut self.0[tier_of(disc)];
        (*count, *reach) = (count.wrapping_add(1), disc.reach().max(*reach));
    }

    pub(in crate::movement) fn merge(self, other: Self) -> Self {
        Self(std::array::from_fn(|tier| (self.0[tier].0 + other.0[tier].0, self.0[tier].1.max(other.0[tier].1))))
    }
}

/// A tier's buckets are numbered row by row, and the numbers wrap around at its size.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Tier {
    /// Its first bucket among all.
    base: u32,
    /// A coordinate's bits, shifted by this, give a bucket's column or row.
    shift: u32,
    /// Powers of two. Both are 0 for an empty tier.
    columns: u32,
    size: u32,
    /// The largest reach of its discs.
    pub reach: i32,
}

#[derive(Debug, Default)]
pub(super) struct Grid {
    tiers: [Tier; TIERS],
    /// The first slot of each bucket, and then the number of slots.
    starts: Vec<u32>,
    /// The most discs in one bucket.
    pub fullest: u32,
}

impl Grid {
    /// Sizes the buckets for a crowd on a map.
    pub(super) fn prepare(&mut self, census: Census, map_width: u32, map_height: u32) {
        let mut base = 0;
        for (number, (count, reach)) in census.0.into_iter().enumerate() {
            let coarseness = number as u32 % 2;
            let side = |cells: u32| (cells.next_power_of_two() >> coarseness).max(16);
            let (mut columns, mut rows) = if count == 0 { (0, 0) } else { (side(map_width), side(map_height)) };
            while (columns * rows) as usize >= (2 * BUCKETS_PER_DISC * count as usize).max(512) {
                *(if rows >= columns { &mut rows } else { &mut columns }) /= 2;
            }
            self.tiers[number] =
                Tier { base, shift: Fx::FRACTION_BITS + coarseness, columns, size: columns * rows, reach };
            base += columns * rows;
        }
        self.starts.clear();
        self.starts.resize(base as usize + 1, 0);
    }

    #[inline]
    pub(super) fn bucket_of(&self, disc: &Packed) -> u32 {
        let (tier, at) = (&self.tiers[tier_of(disc)], disc.at());
        tier.base.wrapping_add(tier.number(at.x.to_bits(), at.y.to_bits()) & tier.size.wrapping_sub(1))
    }

    /// A counting sort. Replaces each bucket number by a slot, and writes the reverse into `rows`.
    pub(super) fn sort(&mut self, buckets: &mut [u32], rows: &mut [u32]) {
        let (starts, mut fullest) = (self.starts.as_mut_slice(), 0);
        for &bucket in buckets.iter() {
            let count = &mut starts[bucket as usize];
            *count = count.wrapping_add(1);
            fullest = fullest.max(*count);
        }
        self.fullest = fullest;
        let mut total = 0u32;
        for end in starts.iter_mut() {
            total = total.wrapping_add(*end);
            *end = total;
        }
        for (row, bucket) in buckets.iter_mut().enumerate() {
            let start = &mut starts[*bucket as usize];
            *start = start.wrapping_sub(1);
            *bucket = *start;
            rows[*start as usize] = row as u32;
        }
    }

    /// How many discs share a disc's bucket.
    pub(super) fn crowding(&self, disc: &Packed) -> u32 {
        let bucket = self.bucket_of(disc) as usize;
        self.starts[bucket + 1] - self.starts[bucket]
    }

    /// The tiers that have discs, on the ground or in the air.
    #[inline(always)]
    pub(super) fn tiers(&self, airborne: bool) -> impl Iterator<Item = &Tier> {
        self.tiers[2 * usize::from(airborne)..][..2].iter().filter(|tier| tier.size > 0)
    }

    /// Visits runs of slots that hold, once each, all discs of a tier whose centres are within `range` of `at`.
    #[inline(always)]
    pub(super) fn runs(&self, tier: &Tier, at: Vec2, range: Fx, mut visit: impl FnMut(Range<usize>)) {
        let range = range.min(cells(1 << 27)).to_bits();
        let (left, top) = (at.x.to_bits().wrapping_sub(range), at.y.to_bits().wrapping_sub(range));
        // The height does not depend on the place, so that the processor can predict the loop.
        let mut height = ((range << 1) as u32 >> tier.shift).wrapping_add(2);
        let mut width = ((at.x.to_bits().wrapping_add(range) >> tier.shift).wrapping_sub(left >> tier.shift) as u32)
            .wrapping_add(1);
        if height > tier.columns || height.wrapping_mul(tier.columns) > tier.size {
            (width, height) = (height.wrapping_mul(tier.columns).wrapping_add(width).min(tier.size), 1);
        }
        let (starts, mut number) = (&self.starts[tier.base as usize..][..=tier.size as usize], tier.number(left, top));
        for _ in 0..height {
            let first = number & tier.size.wrapping_sub(1);
            let end = first.wrapping_add(width);
            visit(starts[first as usize] as usize..starts[end.min(tier.size) as usize] as usize);
            if end > tier.size {
                visit(starts[0] as usize..starts[(end - tier.size) as usize] as usize);
            }
            number = number.wrapping_add(tier.columns);
        }
    }
}

impl Tier {
    #[inline(always)]
    fn number(&self, x: i32, y: i32) -> u32 {
        ((y >> self.shift) as u32).wrapping_mul(self.columns).wrapping_add((x >> self.shift) as u32)
    }
}
