//! The seeded generator.

use bincode::{Decode, Encode};
use serde::{Deserialize, Serialize};

use crate::Fx;

/// A SplitMix64 generator (Steele, Lea and Flood, 2014). Its whole state is one number, saved with the match.
///
/// Stored replays depend on its exact output, which a library would be free to change.
#[derive(Clone, Debug, PartialEq, Eq, Encode, Decode, Serialize, Deserialize)]
pub struct Rng {
    state: u64,
}

impl Rng {
    /// A generator that starts from `seed`.
    pub const fn new(seed: u64) -> Self {
        Self { state: seed }
    }

    /// One of many unrelated generators from one seed, such as one for each player.
    pub fn stream(seed: u64, stream: u64) -> Self {
        Self::new(Self::new(Self::new(seed).next_u64() ^ stream).next_u64())
    }

    /// The next 64 bits.
    #[inline]
    pub fn next_u64(&mut self) -> u64 {
        self.state = self.state.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let mixed = (self.state ^ (self.state >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let mixed = (mixed ^ (mixed >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
        mixed ^ (mixed >> 31)
    }

    /// A number from 0 up to, but not including, `bound`. A bound of 0 gives 0.
    #[inline]
    pub fn below(&mut self, bound: u32) -> u32 {
        self.scaled(bound.into()) as u32
    }

    /// A whole number from `min` to `max`, both included.
    pub fn range(&mut self, min: i32, max: i32) -> i32 {
        assert!(min <= max, "an empty range");
        (i64::from(min) + self.scaled(u64::from(max.abs_diff(min)) + 1) as i64) as i32
    }

    /// A number from `min` to `max`, both included.
    pub fn between(&mut self, min: Fx, max: Fx) -> Fx {
        Fx::from_bits(self.range(min.to_bits(), max.to_bits()))
    }

    /// Returns true with a probability of `times / out_of`.
    pub fn chance(&mut self, times: u32, out_of: u32) -> bool {
        self.below(out_of) < times
    }

    /// A random item, or `None` if there are none.
    pub fn pick<'a, T>(&mut self, items: &'a [T]) -> Option<&'a T> {
        items.get(self.scaled(items.len() as u64) as usize)
    }

    /// Puts the items in a random order.
    pub fn shuffle<T>(&mut self, items: &mut [T]) {
        for last in (1..items.len()).rev() {
            items.swap(last, self.scaled(last as u64 + 1) as usize);
        }
    }

    #[inline]
    fn scaled(&mut self, bound: u64) -> u64 {
        ((u128::from(self.next_u64()) * u128::from(bound)) >> 64) as u64
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn gives_the_published_sequence() {
        let mut rng = Rng::new(0);
        assert_eq!([rng.next_u64(), rng.next_u64()], [0xe220_a839_7b1d_cdaf, 0x6e78_9e6a_a1b9_65f4]);
    }

    #[test]
    fn a_range_is_covered_evenly() {
        let (mut rng, mut counts) = (Rng::new(4), [0; 5]);
        for _ in 0..10_000 {
            counts[(rng.range(-2, 2) + 2) as usize] += 1;
        }
        assert!(counts.iter().all(|count| (1850..2150).contains(count)), "{counts:?}");
    }
}
