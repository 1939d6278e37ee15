//! A node's distances to the landmarks, as SIMD vectors.

use std::sync::Arc;

use fearless_simd::i16x8;
use fearless_simd::prelude::*;

use super::simd::{Baseline, baseline};
use crate::chunked_vec::ChunkedVec;

type Lanes = i16x8<Baseline>;

/// The landmark distances of every portal, by cluster and slot.
pub(crate) type PortalLandmarkDistances = ChunkedVec<Arc<[LandmarkDistances]>>;

/// The number of landmarks in a region.
pub(super) const COUNT: usize = 24;

/// A node's distance to each landmark of its region, without the [low bits](crate::Layer::landmark_shift).
#[derive(Clone, Copy)]
#[repr(align(16))]
pub(crate) struct LandmarkDistances([[i16; 8]; COUNT / 8]);

impl LandmarkDistances {
    /// The distance to a landmark that can't be reached, or is too far to tell.
    pub(super) const UNREACHABLE: i16 = i16::MAX;
    pub(super) const NONE: Self = Self([[Self::UNREACHABLE; 8]; COUNT / 8]);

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

    /// A lower bound on the distance between two nodes in one region.
    #[inline(always)]
    pub(crate) fn lower_bound(self, other: Self) -> u32 {
        let [a, b, c] = self.zip(other, |a, b| a.max(b) - a.min(b)).vectors();
        a.max(b).max(c).reduce_max() as u32
    }

    /// For each landmark, the lesser of this distance and `other`'s plus `length`.
    #[inline(always)]
    pub(super) fn min_via(self, other: Self, length: i16) -> Self {
        self.zip(other, |own, other| own.min(other.saturating_add(length)))
    }

    /// Resets to unreachable each distance that is lower than the one in `paths`.
    #[inline(always)]
    pub(super) fn supported_by(self, paths: Self) -> Self {
        self.zip(paths, |own, paths| paths.simd_gt(own).select(Lanes::splat(baseline(), Self::UNREACHABLE), own))
    }

    /// Whether the two differ in a distance that is, on either side, below that of `others`.
    #[inline(always)]
    pub(super) fn differs_below(self, new: Self, others: Self) -> bool {
        let changed = self
            .zip(new, |old, new| old.simd_eq(new).select(Lanes::splat(baseline(), Self::UNREACHABLE), old.min(new)));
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
impl PartialEq for LandmarkDistances {
    #[inline(always)]
    fn eq(&self, other: &Self) -> bool {
        let [a, b, c] = self.zip(*other, |own, other| own ^ other).vectors();
        (a | b | c).simd_eq(0).all_true()
    }
}
