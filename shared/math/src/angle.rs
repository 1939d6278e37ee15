//! Angles and trigonometry, from a table that the compiler works out in integers.

use std::ops::{Add, Neg, Sub};

use bincode::{Decode, Encode};
use serde::{Deserialize, Serialize};

use crate::scalar::operators;
use crate::{Fx, Vec2};

/// An angle in 65,536ths of a turn, from `x` towards `y`. Sums wrap around.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Encode, Decode, Serialize, Deserialize)]
pub struct Angle(pub u16);

const QUARTER: u16 = 1 << 14;
const STEPS: usize = 256;
const STEP: u16 = QUARTER / STEPS as u16;

/// The sine in 2.30 fixed point over a quarter turn, with one entry to spare for interpolation.
static SINES: [i64; STEPS + 2] = {
    const HALF_PI: i128 = 0x1921_fb54_442d_1847; // 4.60 fixed point
    let mut table = [0; STEPS + 2];
    let mut step = 0;
    while step < table.len() {
        let x = HALF_PI * step as i128 / STEPS as i128;
        let mut term = x;
        let mut sum = 0;
        let mut power = 1;
        while term != 0 {
            sum += term;
            term = -((((term * x) >> 60) * x) >> 60) / ((power + 1) * (power + 2));
            power += 2;
        }
        table[step] = ((sum + (1 << 29)) >> 30) as i64;
        step += 1;
    }
    table
};

impl Angle {
    /// The direction of `x`.
    pub const ZERO: Self = Self(0);
    /// A quarter turn: the direction of `y`.
    pub const QUARTER: Self = Self(QUARTER);
    /// A half turn: the direction opposite to `x`.
    pub const HALF: Self = Self(2 * QUARTER);

    /// The fraction `numerator / denominator` of a full turn.
    pub const fn turns(numerator: i32, denominator: i32) -> Self {
        Self(((numerator as i64) * (1 << 16) / denominator as i64) as u16)
    }

    /// An angle in degrees.
    pub const fn degrees(degrees: i32) -> Self {
        Self::turns(degrees, 360)
    }

    /// The angle that a vector points at. Zero points at [`Self::ZERO`].
    pub fn of(vector: Vec2) -> Self {
        let (x, y) = (i64::from(vector.x.to_bits()).abs(), i64::from(vector.y.to_bits()).abs());
        // Search the first eighth of a turn, and unfold the answer, so that mirrored vectors agree exactly.
        let (long, short) = (x.max(y), x.min(y));
        let mut eighth = 0;
        for bit in (0..14).rev() {
            let next = eighth | 1 << bit;
            if long > 0 && next <= QUARTER / 2 && fine_sine(next) * long <= fine_sine(QUARTER - next) * short {
                eighth = next;
            }
        }
        let quarter = Self(if y > x { QUARTER - eighth } else { eighth });
        let half = if vector.x < Fx::ZERO { Self::HALF - quarter } else { quarter };
        if vector.y < Fx::ZERO { -half } else { half }
    }

    /// The sine.
    pub fn sin(self) -> Fx {
        let within_half = self.0 % (2 * QUARTER);
        let fine = fine_sine(within_half.min(2 * QUARTER - within_half));
        let size = Fx::from_bits(((fine + (1 << 13)) >> 14) as i32);
        if self.0 < 2 * QUARTER { size } else { -size }
    }

    /// The cosine.
    pub fn cos(self) -> Fx {
        (self + Self::QUARTER).sin()
    }

    /// The unit vector that points at this angle.
    pub fn direction(self) -> Vec2 {
        Vec2::new(self.cos(), self.sin())
    }

    /// The shorter turn from this angle to another, in 65,536ths of a turn.
    pub const fn turn_to(self, other: Self) -> i16 {
        other.0.wrapping_sub(self.0) as i16
    }
}

impl Vec2 {
    /// The vector rotated by an angle.
    #[must_use]
    pub fn rotated(self, angle: Angle) -> Self {
        self.rotated_to(angle.direction())
    }
}

/// The sine of an angle of at most a quarter turn, in 2.30 fixed point.
fn fine_sine(within_quarter: u16) -> i64 {
    let step = usize::from(within_quarter / STEP);
    let rest = i64::from(within_quarter % STEP);
    SINES[step] + (SINES[step + 1] - SINES[step]) * rest / i64::from(STEP)
}

operators! {
    Add::add(a: Angle, b: Angle) -> Angle = Angle(a.0.wrapping_add(b.0));
    Sub::sub(a: Angle, b: Angle) -> Angle = Angle(a.0.wrapping_sub(b.0));
}

impl Neg for Angle {
    type Output = Self;

    fn neg(self) -> Self {
        Self(self.0.wrapping_neg())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    #[allow(clippy::float_arithmetic, reason = "floats are the oracle")]
    fn sines_are_within_one_step_of_the_truth() {
        for angle in (0..=u16::MAX).map(Angle) {
            let exact = (f64::from(angle.0) / 65536.0 * std::f64::consts::TAU).sin();
            assert!((angle.sin().to_f64() - exact).abs() < 1.0 / 65536.0, "{angle:?}");
            assert_eq!((-angle).sin(), -angle.sin());
        }
    }

    #[test]
    fn a_direction_gives_its_angle_back() {
        for angle in (0..=u16::MAX).step_by(7).map(Angle) {
            assert!(angle.turn_to(Angle::of(angle.direction() * 100)).abs() <= 1, "{angle:?}");
        }
        assert_eq!(Angle::of(Vec2::from_ints(-3, 3)), Angle::degrees(135));
        assert_eq!(Angle::of(-Vec2::Y), Angle::degrees(-90));
        assert_eq!(Angle::of(Vec2::ZERO), Angle::ZERO);
    }
}
