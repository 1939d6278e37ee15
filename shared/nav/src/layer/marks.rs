//! One place's distances to the landmarks, worked on all at once.

use wide::i16x8;

/// The number of landmarks in a region.
pub(super) const COUNT: usize = 24;

/// A place's distance to each landmark of its region, without the [low bits](crate::Layer::mark_shift).
#[derive(Clone, Copy, PartialEq)]
pub(crate) struct Marks([i16x8; COUNT / 8]);

impl Marks {
    /// The distance to a landmark that can't be reached, or is too far to tell.
    pub(super) const FAR: i16 = i16::MAX;
    pub(super) const NONE: Self = Self([i16x8::splat(Self::FAR); COUNT / 8]);

    #[inline(always)]
    fn zip(self, other: Self, each: impl Fn(i16x8, i16x8) -> i16x8) -> Self {
        let mut all = self.0;
        for (own, other) in all.iter_mut().zip(other.0) {
            *own = each(*own, other);
        }
        Self(all)
    }

    /// The least distance between two places in one region.
    #[inline(always)]
    pub(crate) fn bound(self, other: Self) -> u32 {
        let [a, b, c] = self.zip(other, |a, b| a.max(b) - a.min(b)).0;
        a.max(b).max(c).reduce_max() as u32
    }

    /// These, or what a way of this length from another place gives, whichever is less.
    #[inline(always)]
    pub(super) fn or_via(self, other: Self, length: i16) -> Self {
        self.zip(other, |own, other| own.min(other.saturating_add(i16x8::splat(length))))
    }

    /// Without those that are lower than any way gives.
    #[inline(always)]
    pub(super) fn backed_by(self, ways: Self) -> Self {
        self.zip(ways, |own, ways| ways.simd_gt(own).select(i16x8::splat(Self::FAR), own))
    }

    /// Whether the two differ in a distance that is, on either side, below that of `others`.
    #[inline(always)]
    pub(super) fn differs_below(self, new: Self, others: Self) -> bool {
        let changed = self.zip(new, |old, new| old.simd_eq(new).select(i16x8::splat(Self::FAR), old.min(new)));
        let [a, b, c] = changed.zip(others, |changed, others| changed.simd_lt(others)).0;
        (a | b | c).any()
    }

    /// Lowers the distance to one landmark.
    pub(super) fn lower(&mut self, landmark: u8, distance: i16) {
        let own = &mut self.0[usize::from(landmark) / 8].as_mut_array()[usize::from(landmark) % 8];
        *own = distance.min(*own);
    }
}
