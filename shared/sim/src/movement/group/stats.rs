//! Statistics of a group's travellers in one tick.

use phalanx_math::Fx;

/// Sums and extremes over one group's travellers, or some of them.
#[derive(Clone, Copy, Debug)]
pub(in crate::movement) struct GroupStats {
    pub travellers: u32,
    pub marchers: u32,
    /// Whether any has an override.
    pub diverted: bool,
    /// How much further from the goal they got in all, in the bits of an [`Fx`].
    pub loss: i64,
    /// The least remaining distance of any.
    pub nearest: Fx,
    /// The furthest that any who thought in this tick is behind its slot.
    pub lag: Fx,
}

impl Default for GroupStats {
    fn default() -> Self {
        Self::NONE
    }
}

impl GroupStats {
    pub(in crate::movement) const NONE: Self =
        Self { travellers: 0, marchers: 0, diverted: false, loss: 0, nearest: Fx::MAX, lag: Fx::ZERO };

    #[inline]
    pub(in crate::movement) fn add(&mut self, other: Self) {
        self.travellers = self.travellers.wrapping_add(other.travellers);
        self.marchers = self.marchers.wrapping_add(other.marchers);
        self.diverted |= other.diverted;
        self.loss += other.loss;
        self.nearest = self.nearest.min(other.nearest);
        if other.lag > Fx::ZERO {
            self.lag = self.lag.max(other.lag);
        }
    }
}
