//! Estimates of the distance between two cells.

use crate::Cell;

/// A distance metric on a grid. For a unit that steps in eight directions, all but the first are admissible: never too
/// high.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Heuristic {
    /// Columns plus rows. Exact for four directions; for eight, a path may be up to √2 times the cheapest.
    Manhattan,
    /// The greater of columns and rows. Exact where a diagonal step costs what a straight one does.
    Chebyshev,
    /// Exact for eight directions on open ground, where a diagonal step is 99/70 of a straight one.
    #[default]
    Octile,
    /// As the crow flies.
    Euclidean,
}

impl Heuristic {
    /// The distance between two cells, rounded down, where one straight step is `step` long.
    #[inline]
    pub fn distance(self, a: Cell, b: Cell, step: u32) -> u64 {
        let [dx, dy] = [a.x.abs_diff(b.x), a.y.abs_diff(b.y)].map(|cells| u64::from(cells) * u64::from(step));
        match self {
            Self::Manhattan => dx.saturating_add(dy),
            Self::Chebyshev => dx.max(dy),
            Self::Octile => dx.max(dy).saturating_add(dx.min(dy).saturating_mul(99 - 70) / 70),
            Self::Euclidean => u128::from(dx).pow(2).saturating_add(u128::from(dy).pow(2)).isqrt() as u64,
        }
    }
}
