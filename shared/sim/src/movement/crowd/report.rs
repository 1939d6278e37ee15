//! What became of a unit in the crowd's passes, apart from its step.

/// The highest [`Report::pressure`], and the least that is too much to fall asleep under.
pub(in crate::movement) const MAX_PRESSURE: u8 = 3;
pub(in crate::movement) const SQUEEZED: u8 = 2;

/// A set of bits, so that the findings of a unit's contacts add up in any order.
#[derive(Clone, Copy, Debug)]
pub(in crate::movement) struct Report(pub(super) i32);

impl Report {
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

    /// The bits for what a unit decided when it looked ahead.
    #[inline]
    pub(super) fn of_look(swerve: i8, opposed: u8) -> i32 {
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

    /// Its swerve, and how [opposed](super::Disc::opposed) it is.
    #[inline]
    pub(in crate::movement) fn look(self) -> (i8, u8) {
        ((self.0 >> 24) as i8, (self.0 >> 16) as u8)
    }
}
