//! SIMD arithmetic on eight units at once.
//!
//! It is all in integers, so every instruction set gives the same bits. Nothing here checks for overflow: each
//! function states the range that it is good for. Functions that take lanes must be `#[inline(always)]`, or they are
//! compiled without the instructions that [`vectorised`] has chosen.

use fearless_simd::prelude::*;
use fearless_simd::{i16x16, i32x8, mask32x8};

use crate::movement::short_vec::{BITS, CELL, ShortVec};

pub(super) const LANES: usize = 8;

pub(super) type IntLanes<S> = i32x8<S>;
pub(super) type LaneMask<S> = mask32x8<S>;
/// Lanes as they are kept in memory.
pub(super) type LaneArray = [i32; LANES];

/// Runs an expression with the highest [`SimdLevel`](crate::SimdLevel) that the CPU has, up to a limit.
macro_rules! vectorised {
    ($limit:expr, $simd:ident => $work:expr) => {{
        #[cfg(target_arch = "x86_64")]
        {
            let level = fearless_simd::Level::new();
            if let Some($simd) = level.as_avx512().filter(|_| $limit >= crate::SimdLevel::Avx512) {
                fearless_simd::Simd::vectorize($simd, #[inline(always)] || $work)
            } else if let Some($simd) = level.as_avx2().filter(|_| $limit >= crate::SimdLevel::Avx2) {
                fearless_simd::Simd::vectorize($simd, #[inline(always)] || $work)
            } else {
                let $simd = fearless_simd::Level::baseline().as_sse2().expect("every x86-64 has SSE2");
                $work
            }
        }
        #[cfg(not(target_arch = "x86_64"))]
        {
            let _ = $limit;
            fearless_simd::dispatch!(fearless_simd::Level::baseline(), $simd => $work)
        }
    }};
}
pub(super) use vectorised;

/// Tests of a whole mask.
pub(super) trait MaskTests {
    fn any_set(self) -> bool;
    fn all_set(self) -> bool;
}

/// WebAssembly goes by the bitmask, since LLVM fails to select `any_true` for some masks there.
impl<S: Simd> MaskTests for LaneMask<S> {
    #[inline(always)]
    fn any_set(self) -> bool {
        if cfg!(target_arch = "wasm32") { self.to_bitmask() != 0 } else { self.any_true() }
    }

    #[inline(always)]
    fn all_set(self) -> bool {
        if cfg!(target_arch = "wasm32") { self.to_bitmask() == (1 << LANES) - 1 } else { self.all_true() }
    }
}

/// The numbers of the lanes.
#[inline(always)]
pub(super) fn lane_numbers<S: Simd>(simd: S) -> IntLanes<S> {
    IntLanes::load_array(simd, [0, 1, 2, 3, 4, 5, 6, 7])
}

/// The words at eight indices.
#[inline(always)]
pub(super) fn gather<S: Simd>(words: &[i32], places: IntLanes<S>) -> IntLanes<S> {
    let mut found = places.to_array();
    for word in &mut found {
        *word = words[*word as u32 as usize];
    }
    IntLanes::load_array(places.simd, found)
}

/// `value` where the mask is set, and zero elsewhere.
#[inline(always)]
pub(super) fn when<S: Simd>(mask: LaneMask<S>, value: impl SimdInto<IntLanes<S>, S>) -> IntLanes<S> {
    mask.to_vector() & value.simd_into(mask.token())
}

/// `set` where the mask is set, and `clear` elsewhere.
#[inline(always)]
pub(super) fn choose<S: Simd>(
    mask: LaneMask<S>,
    set: impl SimdInto<IntLanes<S>, S>,
    clear: impl SimdInto<IntLanes<S>, S>,
) -> IntLanes<S> {
    mask.select(set.simd_into(mask.token()), clear.simd_into(mask.token()))
}

/// `size` with the sign of `a - b`.
#[inline(always)]
pub(super) fn by_order<S: Simd>(a: IntLanes<S>, b: IntLanes<S>, size: i32) -> IntLanes<S> {
    when(a.simd_gt(b), size) - when(a.simd_lt(b), size)
}

/// `a * b / CELL`, to the nearest. The product must fit in 31 bits.
#[inline(always)]
pub(super) fn fixed_mul<S: Simd>(a: IntLanes<S>, b: impl SimdInto<IntLanes<S>, S>) -> IntLanes<S> {
    rescale(a * b.simd_into(a.simd))
}

/// Divides each product by [`CELL`], to the nearest.
#[inline(always)]
pub(super) fn rescale<S: Simd>(product: IntLanes<S>) -> IntLanes<S> {
    (product + CELL / 2) >> BITS
}

/// `part / whole` as a share of [`CELL`], good to `DIGITS` bits. It needs `0 <= part <= whole < 2³⁰`.
#[inline(always)]
pub(super) fn fraction<S: Simd, const DIGITS: u32>(mut part: IntLanes<S>, whole: IntLanes<S>) -> IntLanes<S> {
    let mut share = IntLanes::splat(part.simd, CELL >> (DIGITS + 1));
    for digit in 1..DIGITS + 1 {
        part <<= 1;
        let is_short = part.simd_lt(whole);
        part -= when(!is_short, whole);
        share |= when(!is_short, CELL >> digit);
    }
    share
}

/// A [`ShortVec`] in each lane.
#[derive(Clone, Copy)]
pub(super) struct ShortVecs<S: Simd>(pub IntLanes<S>);

impl<S: Simd> ShortVecs<S> {
    #[inline(always)]
    pub(super) fn splat(simd: S, step: ShortVec) -> Self {
        Self(IntLanes::splat(simd, step.to_word()))
    }

    #[inline(always)]
    pub(super) fn load(simd: S, words: &LaneArray) -> Self {
        Self(IntLanes::load_array_ref(simd, words))
    }

    /// The differences, which wrap around.
    #[inline(always)]
    pub(super) fn minus(self, other: Self) -> Self {
        Self((self.halves() - other.halves()).bitcast())
    }

    #[inline(always)]
    pub(super) fn dot(self, other: Self) -> IntLanes<S> {
        self.0.simd.pairwise_dot_product_i16x16(self.halves(), other.halves())
    }

    /// How far each goes along a direction.
    #[inline(always)]
    pub(super) fn along(self, direction: Self) -> IntLanes<S> {
        rescale(self.dot(direction))
    }

    /// Times `factor / CELL`, for factors from 0 to 2¹⁵.
    #[inline(always)]
    pub(super) fn scaled(self, factor: IntLanes<S>) -> WideVecs<S> {
        WideVecs { x: rescale(self.dot(Self(factor))), y: rescale(self.dot(Self(factor << 16))) }
    }

    /// A quarter turn to the right.
    #[inline(always)]
    pub(super) fn right(self) -> Self {
        Self((self.0 << 16) | (-(self.0 >> 16) & 0xffff))
    }

    #[inline(always)]
    pub(super) fn wide(self) -> WideVecs<S> {
        WideVecs { x: (self.0 << 16) >> 16, y: self.0 >> 16 }
    }

    #[inline(always)]
    fn halves(self) -> i16x16<S> {
        self.0.bitcast()
    }
}

/// A vector in each lane, in subcells, with 32-bit components that have room for sums.
#[derive(Clone, Copy)]
pub(super) struct WideVecs<S: Simd> {
    pub x: IntLanes<S>,
    pub y: IntLanes<S>,
}

impl<S: Simd> WideVecs<S> {
    /// The largest component that [`Self::direction_and_length`] takes.
    pub(super) const MOST: i32 = 8 * CELL - 1;

    #[inline(always)]
    pub(super) fn zero(simd: S) -> Self {
        Self { x: IntLanes::splat(simd, 0), y: IntLanes::splat(simd, 0) }
    }

    #[inline(always)]
    pub(super) fn plus(self, other: Self) -> Self {
        Self { x: self.x + other.x, y: self.y + other.y }
    }

    #[inline(always)]
    pub(super) fn minus(self, other: Self) -> Self {
        Self { x: self.x - other.x, y: self.y - other.y }
    }

    #[inline(always)]
    pub(super) fn shifted_down(self, bits: u32) -> Self {
        Self { x: self.x >> bits, y: self.y >> bits }
    }

    /// Clamps each component to `most` either side of zero.
    #[inline(always)]
    pub(super) fn clamped_parts(self, most: i32) -> Self {
        Self { x: self.x.min(most).max(-most), y: self.y.min(most).max(-most) }
    }

    /// Packs into 16-bit components, which must be less than two cells.
    #[inline(always)]
    pub(super) fn narrow(self) -> ShortVecs<S> {
        ShortVecs((self.x & 0xffff) | (self.y << 16))
    }

    /// Clamps to a length of `most`, for components of less than four cells.
    #[inline(always)]
    pub(super) fn at_most(self, most: IntLanes<S>) -> ShortVecs<S> {
        let half = self.shifted_down(1).narrow();
        let is_long = half.dot(half).simd_gt((most * most) >> 2) | (most.simd_eq(0));
        if !is_long.any_set() {
            return self.narrow();
        }
        ShortVecs(is_long.select(self.direction_and_length().0.scaled(most).narrow().0, self.narrow().0))
    }

    /// The length, within 4%.
    #[inline(always)]
    pub(super) fn rough_length(self) -> IntLanes<S> {
        let (long, short) = (self.x.abs().max(self.y.abs()), self.x.abs().min(self.y.abs()));
        long.max(long - (long >> 3) + (short >> 1))
    }

    /// The direction and the length, both within one part in 700. Opposite vectors get exactly opposite
    /// directions, and zero gives zeros.
    #[inline(always)]
    pub(super) fn direction_and_length(self) -> (ShortVecs<S>, IntLanes<S>) {
        let size = Self { x: self.x.abs(), y: self.y.abs() };
        // Scale it by a power of two, to a rough length from 2²⁹ to 2³⁰.
        let mut rough = size.rough_length() << 12;
        let mut shift = IntLanes::splat(self.x.simd, 12);
        for (bits, times) in [(8, 2), (2, 3), (1, 1)] {
            let mut more = IntLanes::splat(self.x.simd, 0);
            for time in 1..times + 1 {
                more += when(rough.simd_lt(1 << (30 - bits * time)), bits);
            }
            rough <<= more;
            shift += more;
        }
        let scaled = Self { x: size.x << shift, y: size.y << shift }.shifted_down(16).narrow();
        let square = scaled.dot(scaled) >> BITS;
        // A cubic is within 2.5% of 1/√square. A step of Newton's method, y · (3 − square · y²) / 2, refines it.
        let (low, high) = (CUBIC[0] + fixed_mul(square, CUBIC[1]), CUBIC[2] + fixed_mul(square, CUBIC[3]));
        let guess = low + fixed_mul(fixed_mul(square, square), high);
        let inverse = (guess * ((3 * CELL - fixed_mul(fixed_mul(square, guess), guess)) >> 1)) >> BITS;
        let parts = scaled.wide();
        let unit = Self { x: fixed_mul(parts.x, inverse), y: fixed_mul(parts.y, inverse) };
        let signed = Self { x: with_sign_of(unit.x, self.x), y: with_sign_of(unit.y, self.y) };
        (signed.narrow(), ((square * inverse) << 2) >> shift)
    }
}

const CUBIC: [i32; 4] = [49_148, -86_543, 84_730, -30_908];

#[inline(always)]
fn with_sign_of<S: Simd>(size: IntLanes<S>, other: IntLanes<S>) -> IntLanes<S> {
    let sign = other >> 31;
    (size ^ sign) - sign
}

#[cfg(test)]
mod tests {
    use phalanx_math::{Rng, isqrt};

    use super::*;
    use crate::SimdLevel;

    #[test]
    fn finds_directions_lengths_and_fractions_alike_on_every_instruction_set() {
        let mut rng = Rng::new(4);
        for round in 0..4000 {
            let most = (8 * CELL - 1) >> (round % 17);
            let [x, y] = [0; 2].map(|_| [0; LANES].map(|_| rng.below(2 * most as u32 + 1) as i32 - most));
            let [baseline, avx2, avx512] = [SimdLevel::Baseline, SimdLevel::Avx2, SimdLevel::Avx512].map(|limit| {
                vectorised!(limit, simd => {
                    let (x, y) = (IntLanes::load_array(simd, x), IntLanes::load_array(simd, y));
                    let (direction, length) = WideVecs { x, y }.direction_and_length();
                    let back = WideVecs { x: -x, y: -y }.direction_and_length().0.wide();
                    assert_eq!([(-back.x).to_array(), (-back.y).to_array()], [*direction.wide().x, *direction.wide().y]);
                    [*direction.0, *length, *fraction::<_, 6>(x.abs(), x.abs() + y.abs() + 1)]
                })
            });
            assert_eq!([baseline, avx2], [avx512; 2]);
            for lane in 0..LANES {
                let (x, y, [direction, length, share]) = (x[lane], y[lane], avx512.map(|lanes| lanes[lane]));
                let fine = i64::from(isqrt((i64::from(x).pow(2) + i64::from(y).pow(2)) as u64 * 65536));
                let exact = (fine >> 8) as i32;
                assert!((length - exact).abs() <= 1 + exact / 700, "({x}, {y}) is {exact} long, not {length}");
                let unit = |part: i32| (i64::from(part) * i64::from(CELL) * 256 / fine.max(1)) as i32;
                let found = ShortVec::from_word(direction).wide();
                assert!(
                    (found.0 - unit(x)).abs().max((found.1 - unit(y)).abs()) <= CELL / 200,
                    "({x}, {y}): {found:?}"
                );
                assert!(
                    (share - (i64::from(x.abs()) * 16384 / i64::from(x.abs() + y.abs() + 1)) as i32).abs()
                        <= CELL / 128
                );
            }
        }
    }
}
