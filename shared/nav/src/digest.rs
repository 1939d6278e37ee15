//! Hashing of saved state.

use bincode::Encode;
use xxhash_rust::xxh3::xxh3_64;

/// The hash of a value's encoding, which is the same on every platform.
pub(crate) fn digest_of(value: &impl Encode) -> u64 {
    let config = bincode::config::legacy();
    let mut small = [0; 256];
    match bincode::encode_into_slice(value, &mut small, config) {
        Ok(length) => xxh3_64(&small[..length]),
        Err(_) => xxh3_64(&bincode::encode_to_vec(value, config).expect("plain data always encodes")),
    }
}
