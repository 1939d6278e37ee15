//! The short vectors that the crowd's inner loops work in.

use bincode::{Decode, Encode};
use phalanx_math::{Fx, Vec2};
use serde::Serialize;

/// One cell in subcells, the length unit of a [`ShortVec`].
pub(super) const CELL: i32 = 1 << BITS;
pub(super) const BITS: u32 = 14;
const TO_FX: i32 = 1 << (Fx::FRACTION_BITS - BITS);

/// A 16-bit fixed-point vector in subcells: one tick's displacement (a *step*), or a direction one [`CELL`] long.
///
/// The limits on a body keep every step under 1.2 cells. So the products here fit in 32 bits, and skip the
/// overflow checks that would otherwise take a large share of a tick.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Encode, Decode, Serialize)]
pub(super) struct ShortVec {
    pub(super) x: i16,
    pub(super) y: i16,
}

/// Converts a length from cells to subcells.
#[inline]
pub(super) const fn to_subcells(length: Fx) -> i32 {
    length.to_bits() / TO_FX
}

/// Converts a length from subcells to cells.
#[inline]
pub(super) const fn from_subcells(length: i32) -> Fx {
    Fx::from_bits(length.wrapping_mul(TO_FX))
}

/// `a * b / CELL`, to the nearest.
#[inline]
pub(super) const fn fixed_mul(a: i32, b: i32) -> i32 {
    rescale(a.wrapping_mul(b))
}

/// Divides a product by [`CELL`], to the nearest.
#[inline]
const fn rescale(product: i32) -> i32 {
    product.wrapping_add(CELL / 2) >> BITS
}

impl ShortVec {
    pub(super) const ZERO: Self = Self { x: 0, y: 0 };

    #[inline]
    pub(super) const fn new(x: i32, y: i32) -> Self {
        Self { x: x as i16, y: y as i16 }
    }

    /// Converts a vector that is less than two cells long.
    #[inline]
    pub(super) fn of(vector: Vec2) -> Self {
        Self::new(to_subcells(vector.x), to_subcells(vector.y))
    }

    /// The vector (x, y) of any length, clamped to a length of `most`.
    #[inline]
    pub(super) fn at_most(x: i32, y: i32, most: i32) -> Self {
        let square = |value: i32| i64::from(value).wrapping_mul(value.into());
        if square(x).wrapping_add(square(y)) <= square(most) {
            return Self::new(x, y);
        }
        Self::of(Vec2::new(Fx::from_bits(x), Fx::from_bits(y)).normalized()).scaled(most)
    }

    /// Packs both components into one number.
    #[inline]
    pub(super) const fn to_word(self) -> i32 {
        self.x as u16 as i32 | (self.y as i32) << 16
    }

    #[inline]
    pub(super) const fn from_word(word: i32) -> Self {
        Self::new(word, word >> 16)
    }

    #[inline]
    pub(super) fn to_vec(self) -> Vec2 {
        Vec2::new(from_subcells(self.x.into()), from_subcells(self.y.into()))
    }

    #[inline]
    pub(super) fn wide(self) -> (i32, i32) {
        (self.x.into(), self.y.into())
    }

    /// The length of its projection onto a direction.
    #[inline]
    pub(super) fn along(self, direction: Self) -> i32 {
        let (x, y) = self.wide();
        let (dx, dy) = direction.wide();
        rescale(x.wrapping_mul(dx).wrapping_add(y.wrapping_mul(dy)))
    }

    /// A quarter turn to the right.
    #[inline]
    pub(super) fn right(self) -> Self {
        Self { x: self.y.wrapping_neg(), y: self.x }
    }

    /// Times `factor / CELL`.
    #[inline]
    pub(super) fn scaled(self, factor: i32) -> Self {
        Self::new(fixed_mul(self.x.into(), factor), fixed_mul(self.y.into(), factor))
    }

    /// Turned by the angle that takes the x axis to the direction `turn`.
    #[inline]
    pub(super) fn turned(self, turn: Self) -> Self {
        let mirrored = Self { x: turn.x, y: turn.y.wrapping_neg() };
        Self::new(self.along(mirrored), self.along(mirrored.right()))
    }

    /// Eases half way to another step, or less under pressure, so that a unit that is hemmed in hardly pushes.
    #[inline]
    pub(super) fn towards(self, other: Self, pressure: u8) -> Self {
        let share = [CELL / 2, CELL / 2, CELL / 3, CELL / 5][usize::from(pressure) % 4];
        let (x, y) = self.wide();
        let (ox, oy) = other.wide();
        // Rounding towards zero lets a step die away.
        let eased = |from: i32, to: i32| to.wrapping_add(from.wrapping_sub(to).wrapping_mul(CELL - share) / CELL);
        Self::new(eased(x, ox), eased(y, oy))
    }

    #[inline]
    pub(super) fn is_shorter_than(self, length: i32) -> bool {
        let (x, y) = self.wide();
        x.wrapping_mul(x).wrapping_add(y.wrapping_mul(y)) < length.wrapping_mul(length)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn turns_and_cuts() {
        let down = ShortVec::new(0, CELL);
        assert_eq!(ShortVec::new(300, 100).turned(down), ShortVec::new(-100, 300));
        assert_eq!(ShortVec::new(300, 100).right(), ShortVec::new(-100, 300));
        assert_eq!(ShortVec::at_most(300_000, -400_000, 500), ShortVec::new(300, -400));
        assert_eq!(ShortVec::new(300, -400).along(down), -400);
    }
}
