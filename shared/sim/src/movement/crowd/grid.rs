//! The spatial grid: discs sorted into square buckets.
//!
//! The grid wraps around, so that its size follows the number of units and not the size of the map. Units far
//! apart may share a bucket, and whoever looks into one checks the distance.

use std::ops::Range;

use phalanx_math::{Fx, Vec2};

use super::Disc;
use crate::movement::step::{CELL, cells};

/// Small and large discs have grids of their own, so that one large unit doesn't widen every small one's search.
const LARGE_REACH: u16 = (CELL * 3 / 4) as u16;
const BUCKETS_PER_DISC: usize = 4;

/// Small and large on the ground, then small and large in the air.
pub(super) const TIERS: usize = 4;

#[inline]
pub(super) fn tier_of(disc: &Disc) -> usize {
    2 * usize::from(disc.airborne) + usize::from(disc.reach > LARGE_REACH)
}

/// How many discs each tier has, and the largest reach among them.
#[derive(Clone, Copy, Debug, Default)]
pub(in crate::movement) struct Census([(u32, u16); TIERS]);

impl Census {
    pub(in crate::movement) fn of(discs: &[Disc]) -> Self {
        let mut tiers = [(0u32, 0); TIERS];
        for disc in discs {
            let (count, reach) = &mut tiers[tier_of(disc)];
            (*count, *reach) = (count.wrapping_add(1), disc.reach.max(*reach));
        }
        Self(tiers)
    }

    pub(in crate::movement) fn merge(self, other: Self) -> Self {
        Self(std::array::from_fn(|tier| (self.0[tier].0 + other.0[tier].0, self.0[tier].1.max(other.0[tier].1))))
    }
}

#[derive(Clone, Copy, Debug, Default)]
struct Tier {
    /// Its first bucket among all.
    base: usize,
    /// A coordinate's bits, shifted by this, give a bucket's column or row.
    shift: u32,
    /// Powers of two. Both are 0 for an empty tier.
    columns: u32,
    rows: u32,
    reach: Fx,
}

#[derive(Debug, Default)]
pub(super) struct Grid {
    tiers: [Tier; TIERS],
    /// The first slot of each bucket, and then the number of slots.
    starts: Vec<u32>,
}

impl Grid {
    /// Sizes the buckets for a crowd on a map.
    pub(super) fn prepare(&mut self, census: Census, map_width: u32, map_height: u32) {
        let mut base = 0;
        for (number, (count, reach)) in census.0.into_iter().enumerate() {
            let coarseness = number as u32 % 2;
            let side = |cells: u32| (cells.next_power_of_two() >> coarseness).max(1);
            let (mut columns, mut rows) = if count == 0 { (0, 0) } else { (side(map_width), side(map_height)) };
            while (columns * rows) as usize >= (2 * BUCKETS_PER_DISC * count as usize).max(512) {
                *(if rows >= columns { &mut rows } else { &mut columns }) /= 2;
            }
            let shift = Fx::FRACTION_BITS + coarseness;
            self.tiers[number] = Tier { base, shift, columns, rows, reach: cells(reach.into()) };
            base += (columns * rows) as usize;
        }
        self.starts.clear();
        self.starts.resize(base + 1, 0);
    }

    #[inline]
    pub(super) fn bucket_of(&self, disc: &Disc) -> u32 {
        let tier = &self.tiers[tier_of(disc)];
        let (column, row) = (tier.index(disc.at.x) & (tier.columns - 1), tier.index(disc.at.y) & (tier.rows - 1));
        tier.base as u32 + row * tier.columns + column
    }

    /// A counting sort. Replaces each bucket number by a slot, and writes the reverse into `rows`.
    pub(super) fn sort(&mut self, buckets: &mut [u32], rows: &mut [u32]) {
        for &bucket in buckets.iter() {
            let count = &mut self.starts[bucket as usize];
            *count = count.wrapping_add(1);
        }
        let mut total = 0u32;
        for end in &mut self.starts {
            total = total.wrapping_add(*end);
            *end = total;
        }
        for (row, bucket) in buckets.iter_mut().enumerate() {
            let start = &mut self.starts[*bucket as usize];
            *start = start.wrapping_sub(1);
            *bucket = *start;
            rows[*start as usize] = row as u32;
        }
    }

    /// How many discs share a disc's bucket.
    #[inline]
    pub(super) fn crowding(&self, disc: &Disc) -> u32 {
        let bucket = self.bucket_of(disc) as usize;
        self.starts[bucket + 1] - self.starts[bucket]
    }

    /// Visits runs of slots that hold, once each, all discs whose reach comes within `range` of `at`.
    #[inline]
    pub(super) fn runs_near(&self, airborne: bool, at: Vec2, range: Fx, mut visit: impl FnMut(Range<usize>)) {
        for tier in self.tiers[2 * usize::from(airborne)..][..2].iter().filter(|tier| tier.columns > 0) {
            let range = range + tier.reach;
            let span = |middle: Fx, most: u32| {
                let first = tier.index(middle - range);
                (first, (tier.index(middle + range).wrapping_sub(first) + 1).min(most))
            };
            let ((left, width), (top, height)) = (span(at.x, tier.columns), span(at.y, tier.rows));
            let (left, columns) = ((left & (tier.columns - 1)) as usize, tier.columns as usize);
            let right = left + width as usize;
            for row in (0..height).map(|row| top.wrapping_add(row) & (tier.rows - 1)) {
                let starts = &self.starts[tier.base + row as usize * columns..];
                visit(starts[left] as usize..starts[right.min(columns)] as usize);
                if right > columns {
                    visit(starts[0] as usize..starts[right - columns] as usize);
                }
            }
        }
    }
}

impl Tier {
    #[inline]
    fn index(&self, coordinate: Fx) -> u32 {
        (coordinate.to_bits() >> self.shift) as u32
    }
}
