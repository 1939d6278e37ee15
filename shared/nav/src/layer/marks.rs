//! One place's distances to the landmarks, worked on all at once.

use fearless_simd::i16x8;
use fearless_simd::prelude::*;

use super::simd::{Baseline, baseline};

type Lanes = i16x8<Baseline>;

/// The number of landmarks in a region.
pub(super) const COUNT: usize = 24;

/// A place's distance to each landmark of its region, without the [low bits](crate::Layer::mark_shift).
#[derive(Clone, Copy)]
#[repr(align(16))]
pub(crate) struct Marks([[i16; 8]; COUNT / 8]);

impl Marks {
    /// The distance to a landmark that can't be reached, or is too far to tell.
    pub(super) const FAR: i16 = i16::MAX;
    pub(super) const NONE: Self = Self([[Self::FAR; 8]; COUNT / 8]);

    #[inline(always)]
    fn vectors(self) -> [Lanes; COUNT / 8] {
        let load = |at: usize| Lanes::load_array(baseline(), self.0[at]);
        [load(0), load(1), load(2)]
    }

    /// Combines two sets of distances lane by lane.
    #[inline(always)]
    fn zip(self, other: Self, each: impl Fn(Lanes, Lanes) -> Lanes) -> Self {
        let mut all = self.0;
        for ((result, own), other) in all.iter_mut().zip(self.vectors()).zip(other.vectors()) {
            *result = each(own, other).to_array();
        }
        Self(all)
    }

    /// The least distance between two places in one region.
    #[inline(always)]
    pub(crate) fn bound(self, other: Self) -> u32 {
        let [a, b, c] = self.zip(other, |a, b| a.max(b) - a.min(b)).vectors();
        a.max(b).max(c).reduce_max() as u32
    }

    /// These, or what a way of this length from another place gives, whichever is less.
    #[inline(always)]
    pub(super) fn or_via(self, other: Self, length: i16) -> Self {
        self.zip(other, |own, other| own.min(other.saturating_add(length)))
    }

    /// Without those that are lower than any way gives.
    #[inline(always)]
    pub(super) fn backed_by(self, ways: Self) -> Self {
        self.zip(ways, |own, ways| ways.simd_gt(own).select(Lanes::splat(baseline(), Self::FAR), own))
    }

    /// Whether the two differ in a distance that is, on either side, below that of `others`.
    #[inline(always)]
    pub(super) fn differs_below(self, new: Self, others: Self) -> bool {
        let changed =
            self.zip(new, |old, new| old.simd_eq(new).select(Lanes::splat(baseline(), Self::FAR), old.min(new)));
        let [a, b, c] = changed.zip(others, |changed, others| changed.simd_lt(others).to_vector()).vectors();
        (a | b | c).simd_lt(0).any_true()
    }

    /// Lowers the distance to one landmark.
    pub(super) fn lower(&mut self, landmark: u8, distance: i16) {
        let own = &mut self.0[usize::from(landmark) / 8][usize::from(landmark) % 8];
        *own = distance.min(*own);
    }
}

// The derived comparison calls `memcmp`, which is slow in the loop that repairs the distances.
impl PartialEq for Marks {
    #[inline(always)]
    fn eq(&self, other: &Self) -> bool {
        let [a, b, c] = self.zip(*other, |own, other| own ^ other).vectors();
        (a | b | c).simd_eq(0).all_true()
    }
}
