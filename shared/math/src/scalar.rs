//! The fixed-point number, and the wider one that holds its products.

use std::fmt;
use std::ops::{Add, AddAssign, Div, Mul, Neg, Sub, SubAssign};

use bincode::de::Decoder;
use bincode::enc::Encoder;
use bincode::error::{DecodeError, EncodeError};
use bincode::{Decode, Encode};
use fixed::types::{I16F16, I32F32};
use serde::{Deserialize, Deserializer, Serialize, Serializer, de};

use crate::isqrt;

/// A 16.16 fixed-point number, from -32,768 up to 32,768 in steps of 1/65,536.
///
/// The `fixed` crate's own operators wrap in release builds, and its multiplication floors. These panic on
/// overflow and round towards zero.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Fx(I16F16);

/// A 32.32 fixed-point number that holds the exact product of two [`Fx`]: a squared length, a dot product or a cross
/// product.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct WideFx(I32F32);

const SCALE: i64 = 1 << Fx::FRACTION_BITS;

impl Fx {
    /// The bits after the binary point.
    pub const FRACTION_BITS: u32 = 16;
    /// 0.
    pub const ZERO: Self = Self(I16F16::ZERO);
    /// The smallest step.
    pub const EPSILON: Self = Self(I16F16::DELTA);
    /// 0.5.
    pub const HALF: Self = Self::ratio(1, 2);
    /// 1.
    pub const ONE: Self = Self(I16F16::ONE);
    /// The largest value.
    pub const MAX: Self = Self(I16F16::MAX);

    /// The number `bits / 65536`.
    #[inline]
    pub const fn from_bits(bits: i32) -> Self {
        Self(I16F16::from_bits(bits))
    }

    /// The number times 65,536.
    #[inline]
    pub const fn to_bits(self) -> i32 {
        self.0.to_bits()
    }

    /// A whole number.
    #[inline]
    pub const fn from_int(value: i32) -> Self {
        Self::narrow(value as i64 * SCALE)
    }

    /// The fraction `numerator / denominator`.
    #[inline]
    pub const fn ratio(numerator: i32, denominator: i32) -> Self {
        Self::narrow(numerator as i64 * SCALE / denominator as i64)
    }

    /// The nearest value to a decimal from a file, if it is finite and in range. For import only.
    pub fn from_f64(value: f64) -> Option<Self> {
        value.is_finite().then(|| I16F16::checked_from_num(value)).flatten().map(Self)
    }

    /// The exact value, for display only.
    pub fn to_f64(self) -> f64 {
        self.0.to_num()
    }

    /// The largest whole number that is not above this one.
    #[inline]
    pub const fn floor(self) -> i32 {
        self.to_bits() >> Self::FRACTION_BITS
    }

    /// The smallest whole number that is not below this one.
    #[inline]
    pub const fn ceil(self) -> i32 {
        ((self.to_bits() as i64 + SCALE - 1) >> Self::FRACTION_BITS) as i32
    }

    /// The absolute value.
    #[inline]
    #[must_use]
    pub const fn abs(self) -> Self {
        Self::from_bits(self.to_bits().strict_abs())
    }

    /// The exact product with another number.
    #[inline]
    pub const fn wide_mul(self, other: Self) -> WideFx {
        WideFx::from_bits(self.to_bits() as i64 * other.to_bits() as i64)
    }

    /// The exact square.
    #[inline]
    pub const fn squared(self) -> WideFx {
        self.wide_mul(self)
    }

    /// `self * numerator / denominator`, rounded once.
    #[inline]
    #[must_use]
    pub const fn mul_div(self, numerator: Self, denominator: Self) -> Self {
        Self::narrow(self.wide_mul(numerator).to_bits() / denominator.to_bits() as i64)
    }

    /// The square root. Panics below zero.
    #[must_use]
    pub fn sqrt(self) -> Self {
        self.wide_mul(Self::ONE).sqrt()
    }

    #[inline]
    const fn narrow(bits: i64) -> Self {
        assert!(bits == bits as i32 as i64, "fixed-point overflow");
        Self::from_bits(bits as i32)
    }
}

impl WideFx {
    /// 0.
    pub const ZERO: Self = Self(I32F32::ZERO);
    /// The largest value.
    pub const MAX: Self = Self(I32F32::MAX);

    /// The number `bits / 2³²`.
    #[inline]
    pub const fn from_bits(bits: i64) -> Self {
        Self(I32F32::from_bits(bits))
    }

    /// The number times 2³².
    #[inline]
    pub const fn to_bits(self) -> i64 {
        self.0.to_bits()
    }

    /// The same value as an [`Fx`], which it must fit.
    #[inline]
    pub const fn to_fx(self) -> Fx {
        Fx::narrow(self.to_bits() / SCALE)
    }

    /// The square root. Panics below zero.
    #[inline]
    pub fn sqrt(self) -> Fx {
        let bits = u64::try_from(self.to_bits()).expect("square root of a negative number");
        Fx::narrow(isqrt(bits).into())
    }
}

macro_rules! operators {
    ($($op:ident::$method:ident($a:ident: $left:ty, $b:ident: $right:ty) -> $out:ty = $body:expr;)*) => {$(
        impl $op<$right> for $left {
            type Output = $out;

            #[inline]
            fn $method(self, $b: $right) -> $out {
                let $a = self;
                $body
            }
        }
    )*};
}
pub(crate) use operators;

operators! {
    Add::add(a: Fx, b: Fx) -> Fx = Fx::from_bits(a.to_bits().strict_add(b.to_bits()));
    Sub::sub(a: Fx, b: Fx) -> Fx = Fx::from_bits(a.to_bits().strict_sub(b.to_bits()));
    Mul::mul(a: Fx, b: Fx) -> Fx = a.wide_mul(b).to_fx();
    Div::div(a: Fx, b: Fx) -> Fx = a.mul_div(Fx::ONE, b);
    Mul::mul(a: Fx, b: i32) -> Fx = Fx::from_bits(a.to_bits().strict_mul(b));
    Div::div(a: Fx, b: i32) -> Fx = Fx::from_bits(a.to_bits().strict_div(b));
    Add::add(a: WideFx, b: WideFx) -> WideFx = WideFx::from_bits(a.to_bits().strict_add(b.to_bits()));
    Sub::sub(a: WideFx, b: WideFx) -> WideFx = WideFx::from_bits(a.to_bits().strict_sub(b.to_bits()));
    Mul::mul(a: WideFx, b: i64) -> WideFx = WideFx::from_bits(a.to_bits().strict_mul(b));
    Div::div(a: WideFx, b: i64) -> WideFx = WideFx::from_bits(a.to_bits().strict_div(b));
    Div::div(a: WideFx, b: Fx) -> Fx = Fx::narrow(a.to_bits().strict_div(b.to_bits().into()));
}

impl Neg for Fx {
    type Output = Self;

    #[inline]
    fn neg(self) -> Self {
        Self::from_bits(self.to_bits().strict_neg())
    }
}

impl AddAssign for Fx {
    #[inline]
    fn add_assign(&mut self, other: Self) {
        *self = *self + other;
    }
}

impl SubAssign for Fx {
    #[inline]
    fn sub_assign(&mut self, other: Self) {
        *self = *self - other;
    }
}

impl fmt::Display for Fx {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(&self.0, f)
    }
}

impl fmt::Debug for Fx {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl Encode for Fx {
    #[inline]
    fn encode<E: Encoder>(&self, encoder: &mut E) -> Result<(), EncodeError> {
        self.to_bits().encode(encoder)
    }
}

impl<Context> Decode<Context> for Fx {
    fn decode<D: Decoder<Context = Context>>(decoder: &mut D) -> Result<Self, DecodeError> {
        i32::decode(decoder).map(Self::from_bits)
    }
}

bincode::impl_borrow_decode!(Fx);

impl Serialize for Fx {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_f64(self.to_f64())
    }
}

impl<'de> Deserialize<'de> for Fx {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let value = f64::deserialize(deserializer)?;
        Self::from_f64(value).ok_or_else(|| de::Error::custom(format!("{value} is not a number between ±32767")))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Rng;

    #[test]
    fn products_and_quotients_mirror() {
        let mut rng = Rng::new(1);
        for _ in 0..1000 {
            let (a, b) = (rng.between(Fx::HALF, Fx::from_int(100)), rng.between(Fx::HALF, Fx::from_int(100)));
            assert_eq!((-a) * b, -(a * b));
            assert_eq!((-a) / b, -(a / b));
        }
    }

    #[test]
    fn rounds_to_whole_numbers() {
        assert_eq!([Fx::ratio(-3, 2).floor(), Fx::ratio(-3, 2).ceil()], [-2, -1]);
        assert_eq!([Fx::from_int(2).floor(), Fx::from_int(2).ceil()], [2, 2]);
        assert_eq!(Fx::ratio(9, 4).sqrt(), Fx::ratio(3, 2));
    }

    #[test]
    #[should_panic(expected = "fixed-point overflow")]
    fn overflow_panics() {
        let _ = Fx::from_int(200) * Fx::from_int(200);
    }

    #[test]
    fn imports_only_finite_decimals_in_range() {
        assert_eq!(Fx::from_f64(0.4), Some(Fx::from_bits(26214)));
        assert_eq!([f64::NAN, f64::INFINITY, 40000.0].map(Fx::from_f64), [None; 3]);
    }
}
