//! Hashing of saved state.

use bincode::Encode;
use xxhash_rust::xxh3::xxh3_64;

/// The hash of a value's encoding, which is the same on every platform.
pub(crate) fn digest_of(value: &impl Encode) -> u64 {
    xxh3_64(&bincode::encode_to_vec(value, bincode::config::legacy()).expect("plain data always encodes"))
}
