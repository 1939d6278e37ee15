//! The spatial grid: discs sorted into square buckets.
//!
//! The grid wraps around, so that its size follows the number of units and not the size of the map. Units far
//! apart may share a bucket, and whoever looks into one checks the distance.

use std::ops::Range;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use phalanx_math::{Fx, Vec2};

use super::PackedDisc;
use crate::{CollisionLayer, ComputePool};

const BUCKETS_PER_DISC: usize = 3;
/// The fewest columns and rows. No disc looks as far as this, so it sees no bucket twice.
const LEAST_SIDE: u32 = 16;

/// The most parts of a parallel sort. Each part reads every disc's bucket, so more would gain little.
const MAX_SORT_PARTS: usize = 4;

/// The number of tiers: small and large discs, on each level. Each has a grid of its own, so that one large unit
/// doesn't widen every small one's search.
const TIERS: usize = 2 * CollisionLayer::ALL.len();

/// How many discs each tier has, their largest reach, and the longest stride of all.
#[derive(Clone, Copy, Debug, Default)]
pub(in crate::movement) struct TierCounts {
    counts: [i32; TIERS],
    reaches: [i32; TIERS],
    pub(super) stride: i32,
}

impl TierCounts {
    pub(in crate::movement) fn of(discs: &[PackedDisc]) -> Self {
        let mut tier_counts = Self::default();
        for alike in discs.chunk_by(PackedDisc::is_sized_like) {
            let tier = alike[0].tier();
            let first = &alike[0];
            tier_counts.counts[tier] += alike.len() as i32;
            tier_counts.reaches[tier] = tier_counts.reaches[tier].max(first.reach());
            tier_counts.stride = tier_counts.stride.max(first.stride());
        }
        tier_counts
    }

    pub(in crate::movement) fn merge(self, other: Self) -> Self {
        Self {
            counts: std::array::from_fn(|tier| self.counts[tier] + other.counts[tier]),
            reaches: std::array::from_fn(|tier| self.reaches[tier].max(other.reaches[tier])),
            stride: self.stride.max(other.stride),
        }
    }
}

/// The grid for one size of disc on one level. Its buckets are numbered row by row, and the numbers wrap around at its
/// size.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct GridTier {
    /// Its first bucket among all.
    base: u32,
    /// A coordinate's bits, shifted by this, give a bucket's column or row.
    pub shift: u32,
    /// Powers of two. Both are 0 for an empty tier.
    pub columns: u32,
    pub size: u32,
    /// The largest reach of its discs.
    pub reach: i32,
}

/// Spatial hash of all discs, rebuilt in every tick.
#[derive(Debug, Default)]
pub(super) struct SpatialGrid {
    tiers: [GridTier; TIERS],
    /// The tiers from here on are empty.
    used: usize,
    /// The first slot of each bucket, and then the number of slots.
    starts: Vec<i32>,
    /// The most discs in one bucket.
    pub fullest: i32,
}

impl SpatialGrid {
    /// Sizes the buckets for a crowd on a map.
    pub(super) fn prepare(&mut self, tier_counts: TierCounts, map_width: u32, map_height: u32) {
        let mut base = 0;
        for (number, (count, reach)) in tier_counts.counts.into_iter().zip(tier_counts.reaches).enumerate() {
            let coarseness = number as u32 % 2;
            let side = |cells: u32| (cells.next_power_of_two() >> coarseness).max(LEAST_SIDE);
            let (mut columns, mut rows) = if count == 0 { (0, 0) } else { (side(map_width), side(map_height)) };
            while (columns * rows) as usize
                >= (2 * BUCKETS_PER_DISC * count as usize).max(2 * LEAST_SIDE.pow(2) as usize)
            {
                *(if rows >= columns { &mut rows } else { &mut columns }) /= 2;
            }
            self.tiers[number] =
                GridTier { base, shift: Fx::FRACTION_BITS + coarseness, columns, size: columns * rows, reach };
            base += columns * rows;
        }
        self.used = self.tiers.iter().rposition(|tier| tier.size > 0).map_or(0, |last| last + 1);
        self.starts.clear();
        self.starts.resize(base as usize + 1, 0);
    }

    #[inline]
    pub(super) fn bucket_of(&self, disc: &PackedDisc) -> u32 {
        let tier = &self.tiers[disc.tier()];
        let at = disc.at();
        tier.base.wrapping_add(tier.number(at.x.to_bits(), at.y.to_bits()) & tier.size.wrapping_sub(1))
    }

    /// A counting sort of the rows by their `buckets`. It writes the slot of each row, and the row of each slot.
    ///
    /// Each thread sorts a range of buckets, and so writes to a range of `rows`, but to any of the `slots`.
    pub(super) fn sort(&mut self, buckets: &[u32], slots: &[AtomicU32], mut rows: &mut [u32], pool: &ComputePool) {
        let span = self.starts.len().div_ceil(pool.active_threads().min(MAX_SORT_PARTS));
        let counts = pool.map(self.starts.chunks_mut(span).zip((0..).step_by(span)), |(ends, first)| {
            let mut fullest = 0;
            for &bucket in buckets {
                if let Some(count) = ends.get_mut(bucket.wrapping_sub(first) as usize) {
                    *count = count.wrapping_add(1);
                    fullest = fullest.max(*count);
                }
            }
            let mut total = 0i32;
            for end in ends {
                total = total.wrapping_add(*end);
                *end = total;
            }
            (total, fullest)
        });
        self.fullest = counts.iter().map(|&(_, fullest)| fullest).max().unwrap_or(0);
        let mut next_slot = 0;
        let parts = counts.into_iter().map(|(total, _)| {
            next_slot += total;
            (next_slot - total, rows.split_off_mut(..total as usize).expect("there is a slot for every row"))
        });
        let parts = self.starts.chunks_mut(span).zip((0..).step_by(span)).zip(parts);
        pool.map(parts, |((starts, first), (first_slot, rows))| {
            for (row, (&bucket, slot)) in buckets.iter().zip(slots).enumerate() {
                if let Some(start) = starts.get_mut(bucket.wrapping_sub(first) as usize) {
                    *start = start.wrapping_sub(1);
                    slot.store(start.wrapping_add(first_slot) as u32, Relaxed);
                    rows[*start as usize] = row as u32;
                }
            }
            if first_slot > 0 {
                starts.iter_mut().for_each(|start| *start = start.wrapping_add(first_slot));
            }
        });
    }

    /// The slots of a disc's bucket.
    #[inline]
    pub(super) fn bucket_slots(&self, disc: &PackedDisc) -> Range<usize> {
        let bucket = self.bucket_of(disc) as usize;
        self.starts[bucket] as usize..self.starts[bucket + 1] as usize
    }

    /// The tiers that have discs, each with its level.
    #[inline(always)]
    pub(super) fn tiers(&self) -> impl Iterator<Item = (&GridTier, CollisionLayer)> {
        let tiers = self.tiers[..self.used].iter().enumerate().filter(|(_, tier)| tier.size > 0);
        tiers.map(|(number, tier)| (tier, CollisionLayer::ALL[number / 2 % 4]))
    }

    /// The first slot of each of a tier's buckets, and then the end of its last.
    #[inline(always)]
    pub(super) fn starts(&self, tier: &GridTier) -> &[i32] {
        &self.starts[tier.base as usize..][..=tier.size as usize]
    }

    /// Visits runs of slots that hold, once each, all discs of a tier whose centres are within `range` of `at`.
    #[inline]
    pub(super) fn runs(&self, tier: &GridTier, at: Vec2, range: Fx, mut visit: impl FnMut(Range<usize>)) {
        let corner = at - Vec2::new(range, range);
        let starts = self.starts(tier);
        let span = |first: Fx, middle: Fx| {
            (((middle + range).to_bits() >> tier.shift) - (first.to_bits() >> tier.shift) + 1).max(0) as u32
        };
        let (mut width, mut height) = (span(corner.x, at.x), span(corner.y, at.y));
        // Rows that would overlap become one long run.
        if width > tier.columns || height * tier.columns > tier.size {
            width = (height * tier.columns + width).min(tier.size);
            height = 1;
        }
        for row in 0..height {
            let first =
                tier.number(corner.x.to_bits(), corner.y.to_bits()).wrapping_add(row * tier.columns) & (tier.size - 1);
            let end = first + width;
            visit(starts[first as usize] as usize..starts[end.min(tier.size) as usize] as usize);
            if end > tier.size {
                visit(starts[0] as usize..starts[(end - tier.size) as usize] as usize);
            }
        }
    }
}

impl GridTier {
    #[inline(always)]
    fn number(&self, x: i32, y: i32) -> u32 {
        ((y >> self.shift) as u32).wrapping_mul(self.columns).wrapping_add((x >> self.shift) as u32)
    }
}
