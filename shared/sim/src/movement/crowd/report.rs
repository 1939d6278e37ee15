//! The solver's findings about a unit, apart from its step.

/// The highest [`SolverReport::pressure`].
pub(in crate::movement) const MAX_PRESSURE: u8 = 3;
/// The least pressure that keeps a unit from falling asleep.
pub(in crate::movement) const AWAKE_PRESSURE: u8 = 2;

/// The solver's findings about one unit. They are bit flags, so that those of its contacts combine in any order.
#[derive(Clone, Copy, Debug, Default)]
pub(in crate::movement) struct SolverReport(pub(super) i32);

impl SolverReport {
    /// One for each depth of overlap that the unit has reached.
    pub(super) const PRESSURES: [i32; MAX_PRESSURE as usize] = [1, 1 << 1, 1 << 2];
    /// It touches a unit that has arrived under the same order.
    pub(in crate::movement) const MEETS_ARRIVED: i32 = 1 << 3;
    /// It walks straight into a unit that stands on its own post.
    pub(in crate::movement) const MEETS_POSTED: i32 = 1 << 4;
    /// A traveller wants past it.
    pub(in crate::movement) const JOSTLED: i32 = 1 << 5;
    /// It is inside a wall.
    pub(in crate::movement) const BURIED: i32 = 1 << 6;
    /// It is asleep, and somebody needs it awake.
    pub(in crate::movement) const WOKEN: i32 = 1 << 7;

    /// Encodes the result of avoidance.
    #[inline]
    pub(super) fn of_avoidance(swerve: i8, opposed: u8) -> i32 {
        i32::from(swerve) << 24 | i32::from(opposed) << 16
    }

    #[inline]
    pub(in crate::movement) fn has(self, bit: i32) -> bool {
        self.0 & bit != 0
    }

    /// How deeply it overlaps somebody, from 0 to [`MAX_PRESSURE`].
    #[inline]
    pub(in crate::movement) fn pressure(self) -> u8 {
        self.0.trailing_ones().min(MAX_PRESSURE.into()) as u8
    }

    /// The result of avoidance: its swerve, and how [opposed](super::Disc::opposed) it is.
    #[inline]
    pub(in crate::movement) fn avoidance(self) -> (i8, u8) {
        ((self.0 >> 24) as i8, (self.0 >> 16) as u8)
    }
}
