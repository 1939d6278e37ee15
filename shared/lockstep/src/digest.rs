//! A quick hash of anything that can be encoded, for state that is hashed unit by unit every tick.
//!
//! It is multilinear: each field is multiplied by an odd key of its own, and the products are summed. So a change to
//! one field always changes the sum. For a plain struct the compiler works out the keys, and what is left is a
//! multiplication a field, several times quicker than hashing the encoded bytes. It finds accidents, not forgeries.

use bincode::Encode;
use bincode::enc::write::Writer;
use bincode::error::EncodeError;

const KEY_MULTIPLIER: u64 = 0x9e37_79b9_7f4a_7c15;

/// The hash of a value. It is the same on every platform.
#[inline]
pub fn digest<T: Encode + ?Sized>(value: &T) -> u64 {
    let mut sum = MultilinearSum { total: 0, key: KEY_MULTIPLIER };
    // In this form an integer is written in one piece, at its full width.
    bincode::encode_into_writer(value, &mut sum, bincode::config::legacy()).expect("plain data always encodes");
    // Hashes get added up, so they must not be linear themselves.
    let product = u128::from(sum.total ^ KEY_MULTIPLIER) * u128::from(sum.total.rotate_left(32) ^ sum.key);
    (product >> 64) as u64 ^ product as u64 ^ sum.total
}

/// Encoder sink that sums each 32-bit word times a key, which changes from word to word.
struct MultilinearSum {
    total: u64,
    key: u64,
}

impl Writer for MultilinearSum {
    #[inline(always)]
    fn write(&mut self, bytes: &[u8]) -> Result<(), EncodeError> {
        for piece in bytes.chunks(4) {
            let mut word = [0; 4];
            word[..piece.len()].copy_from_slice(piece);
            self.key = self.key.wrapping_mul(KEY_MULTIPLIER).rotate_left(29);
            self.total = self.total.wrapping_add(u64::from(u32::from_le_bytes(word)).wrapping_mul(self.key | 1));
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use super::*;

    #[test]
    fn tells_near_values_and_their_sums_apart() {
        let small = |n: u32| (n as u8 % 16, (n / 16 % 16) as i32 - 8, u64::from(n / 256) << 59);
        assert_eq!((0..8192).map(|n| digest(&small(n))).collect::<BTreeSet<_>>().len(), 8192);
        // Two units that trade a value, or pass some of it on, must not cancel out.
        let pair = |a: u32, b: u32| digest(&(0u32, a)).wrapping_add(digest(&(1u32, b)));
        assert_eq!((0..4096).map(|n| pair(n / 64, n % 64)).collect::<BTreeSet<_>>().len(), 4096);
        assert_ne!(digest(&(vec![0u8], Vec::<u8>::new())), digest(&(Vec::<u8>::new(), vec![0u8])));
    }
}
