//! Points and directions in the plane.

use std::fmt;
use std::ops::{Add, AddAssign, Div, Mul, Neg, Sub, SubAssign};

use bincode::{Decode, Encode};
use serde::Serialize;

use crate::root::inverse_root;
use crate::scalar::operators;
use crate::{Fx, WideFx};

/// A point or a direction. `x` grows to the right and `y` down. It is read from `[x, y]`, or from a table of `x`
/// and `y`, which is how it is written.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Encode, Decode, Serialize)]
pub struct Vec2 {
    /// To the right.
    pub x: Fx,
    /// Down.
    pub y: Fx,
}

impl Vec2 {
    /// The origin.
    pub const ZERO: Self = Self::new(Fx::ZERO, Fx::ZERO);
    /// One to the right.
    pub const X: Self = Self::new(Fx::ONE, Fx::ZERO);
    /// One down.
    pub const Y: Self = Self::new(Fx::ZERO, Fx::ONE);

    /// The vector with these components.
    #[inline]
    pub const fn new(x: Fx, y: Fx) -> Self {
        Self { x, y }
    }

    /// The vector with these integer components.
    #[inline]
    pub const fn from_ints(x: i32, y: i32) -> Self {
        Self::new(Fx::from_int(x), Fx::from_int(y))
    }

    /// The [bits](Fx::to_bits) of `x` and of `y`.
    #[inline]
    pub const fn to_bits(self) -> [i32; 2] {
        [self.x.to_bits(), self.y.to_bits()]
    }

    /// The mean of some points, or `None` if there are none.
    pub fn mean(points: impl IntoIterator<Item = Self>) -> Option<Self> {
        let add =
            |(x, y, n): (i64, i64, i64), p: Self| (x + i64::from(p.x.to_bits()), y + i64::from(p.y.to_bits()), n + 1);
        let (x, y, count) = points.into_iter().fold((0, 0, 0), add);
        (count > 0).then(|| Self::new(Fx::from_bits((x / count) as i32), Fx::from_bits((y / count) as i32)))
    }

    /// The dot product.
    #[inline]
    pub fn dot(self, other: Self) -> WideFx {
        self.x.wide_mul(other.x) + self.y.wide_mul(other.y)
    }

    /// The cross product: above zero when `other` is on the side of [`Self::perpendicular`].
    #[inline]
    pub fn cross(self, other: Self) -> WideFx {
        self.x.wide_mul(other.y) - self.y.wide_mul(other.x)
    }

    /// The exact square of the length. Compare these to save a root.
    #[inline]
    pub fn length_squared(self) -> WideFx {
        self.dot(self)
    }

    /// The length, rounded down.
    #[inline]
    pub fn length(self) -> Fx {
        self.length_squared().sqrt()
    }

    /// The distance to another point, rounded down.
    #[inline]
    pub fn distance(self, other: Self) -> Fx {
        (other - self).length()
    }

    /// Whether another point is at most `reach` away.
    #[inline]
    pub fn is_within(self, reach: Fx, other: Self) -> bool {
        (other - self).length_squared() <= reach.squared()
    }

    /// The unit vector and the length, both within one part in 30,000. Zero gives zeros.
    #[inline]
    pub fn direction_and_length(self) -> (Self, Fx) {
        let square = self.length_squared().to_bits() as u64;
        if square == 0 {
            return (Self::ZERO, Fx::ZERO);
        }
        let (mantissa, shift) = inverse_root(square);
        let scale = |part: Fx| {
            let size =
                u64::from(part.to_bits().unsigned_abs()).wrapping_mul(mantissa) >> (shift - Fx::FRACTION_BITS - 1);
            Fx::from_bits(((size as i32).wrapping_add(1) >> 1).wrapping_mul(part.to_bits().signum()))
        };
        let length = (u128::from(square) * u128::from(mantissa)) >> shift;
        (Self::new(scale(self.x), scale(self.y)), Fx::from_bits(length.try_into().expect("fixed-point overflow")))
    }

    /// The unit vector. Zero stays zero.
    #[inline]
    #[must_use]
    pub fn normalized(self) -> Self {
        self.direction_and_length().0
    }

    /// The vector shortened to at most `max_length`.
    #[inline]
    #[must_use]
    pub fn clamp_length(self, max_length: Fx) -> Self {
        if self.length_squared() <= max_length.squared() { self } else { self.normalized() * max_length }
    }

    /// The vector rotated a quarter turn from `x` towards `y`: to the right hand of someone who walks along it.
    #[inline]
    #[must_use]
    pub fn perpendicular(self) -> Self {
        Self::new(-self.y, self.x)
    }

    /// The vector rotated by the angle that takes [`Self::X`] to the unit vector `facing`.
    #[inline]
    #[must_use]
    pub fn rotated_to(self, facing: Self) -> Self {
        Self::new(Self::new(self.x, -self.y).dot(facing).to_fx(), Self::new(self.y, self.x).dot(facing).to_fx())
    }
}

operators! {
    Add::add(a: Vec2, b: Vec2) -> Vec2 = Vec2::new(a.x + b.x, a.y + b.y);
    Sub::sub(a: Vec2, b: Vec2) -> Vec2 = Vec2::new(a.x - b.x, a.y - b.y);
    Mul::mul(a: Vec2, b: Fx) -> Vec2 = Vec2::new(a.x * b, a.y * b);
    Div::div(a: Vec2, b: Fx) -> Vec2 = Vec2::new(a.x / b, a.y / b);
    Mul::mul(a: Vec2, b: i32) -> Vec2 = Vec2::new(a.x * b, a.y * b);
    Div::div(a: Vec2, b: i32) -> Vec2 = Vec2::new(a.x / b, a.y / b);
}

impl Neg for Vec2 {
    type Output = Self;

    #[inline]
    fn neg(self) -> Self {
        Self::new(-self.x, -self.y)
    }
}

impl AddAssign for Vec2 {
    #[inline]
    fn add_assign(&mut self, other: Self) {
        *self = *self + other;
    }
}

impl SubAssign for Vec2 {
    #[inline]
    fn sub_assign(&mut self, other: Self) {
        *self = *self - other;
    }
}

impl fmt::Display for Vec2 {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "({}, {})", self.x, self.y)
    }
}

impl fmt::Debug for Vec2 {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Rng;

    #[test]
    fn directions_are_one_long_and_mirror_at_every_scale() {
        let mut rng = Rng::new(3);
        for bits in (0..5000).map(|n| 1 + n % 30) {
            let max_length = Fx::from_bits(1 << bits);
            let vector = Vec2::new(rng.between(Fx::EPSILON, max_length), rng.between(-max_length, max_length));
            let (direction, length) = vector.direction_and_length();
            assert!((direction.length() - Fx::ONE).abs() <= Fx::from_bits(2), "{vector} gives {direction}");
            assert!((length - vector.length()).abs() <= length / 30_000 + Fx::EPSILON, "{vector} gives {length}");
            assert_eq!((-vector).normalized(), -direction);
            assert_eq!(vector.perpendicular().normalized(), direction.perpendicular());
        }
    }

    #[test]
    fn axes_and_zero_are_exact() {
        assert_eq!(Vec2::from_ints(0, -7).normalized(), -Vec2::Y);
        assert_eq!(Vec2::ZERO.direction_and_length(), (Vec2::ZERO, Fx::ZERO));
        assert_eq!(Vec2::from_ints(9, 0).clamp_length(Fx::HALF), Vec2::X * Fx::HALF);
        assert_eq!(Vec2::mean([Vec2::ZERO, Vec2::from_ints(4, 2)]), Some(Vec2::from_ints(2, 1)));
    }
}
