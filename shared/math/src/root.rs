//! Integer square roots without a division.

/// `1 / sqrt(x)` in 2.30 fixed point for x from 1/4 to 1, at the middle of each of 768 steps.
static INVERSE_ROOTS: [u32; 768] = {
    let mut table = [0; 768];
    let mut step = 0;
    while step < 768 {
        table[step] = ((1u128 << 71) / (2 * (step as u128 + 256) + 1)).isqrt() as u32;
        step += 1;
    }
    table
};

/// `1 / sqrt(value)` as `(mantissa, shift)`, meaning `mantissa / 2^shift`, within one part in 500,000.
#[inline]
pub(crate) fn inverse_root(value: u64) -> (u64, u32) {
    let zeros = value.leading_zeros() & !1;
    let x = (value << zeros) >> 32;
    let guess = u64::from(INVERSE_ROOTS[(x >> 22) as usize - 256]);
    // One step of Newton's method: y · (3 − x·y²) / 2. No term here can reach 2⁶⁴.
    let nearly_one = (guess.wrapping_mul(guess) >> 30).wrapping_mul(x) >> 32;
    (guess.wrapping_mul((3u64 << 30).wrapping_sub(nearly_one)) >> 31, 62 - zeros / 2)
}

/// The square root, rounded down. Equal to [`u64::isqrt`], and quicker for the lengths that a crowd works with.
#[inline]
pub fn isqrt(value: u64) -> u32 {
    if value == 0 || value >> 42 != 0 {
        return value.isqrt() as u32;
    }
    let (mantissa, shift) = inverse_root(value);
    let mut root = ((u128::from(value) * u128::from(mantissa)) >> shift) as u64;
    while root * root > value {
        root -= 1;
    }
    while (root + 1) * (root + 1) <= value {
        root += 1;
    }
    root as u32
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Rng;

    #[test]
    fn agrees_with_the_standard_library() {
        let mut rng = Rng::new(2);
        let squares = (1..3000u64).flat_map(|n| [n * 699, n]).flat_map(|n| [n * n - 1, n * n, n * n + 1]);
        let random = (0..20_000).map(|n| rng.next_u64() >> (n % 64));
        for value in squares.chain(random).chain([u64::MAX]) {
            assert_eq!(u64::from(isqrt(value)), value.isqrt(), "root of {value}");
        }
    }
}
