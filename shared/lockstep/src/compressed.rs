//! Compression of setups and snapshots.

use std::io::{self, Read, Write};

use bincode::{Decode, Encode};

use crate::MatchSetup;
use crate::codec::{self, DecodeError};
use crate::limits::MAX_SETUP_BYTES;

/// Log2 of the decoder's largest window, which bounds its memory whatever a frame claims. The default compression level
/// never uses more.
const MAX_WINDOW_LOG: u32 = 23;
/// Compression level for patches. The default overlooks much of what two states share, and higher levels cost far more
/// than they gain.
const PATCH_LEVEL: i32 = 7;

/// Bytes compressed as a Zstandard frame.
#[derive(Clone, Debug, PartialEq, Eq, Encode, Decode)]
pub struct Compressed(Vec<u8>);

impl Compressed {
    /// Compresses bytes.
    pub fn new(bytes: &[u8]) -> Self {
        Self(zstd::bulk::compress(bytes, zstd::DEFAULT_COMPRESSION_LEVEL).expect("compressing in memory can't fail"))
    }

    /// Compresses bytes into a patch, which leaves out what they share with `base`.
    #[doc(hidden)]
    pub fn against(base: &[u8], bytes: &[u8]) -> Self {
        let compress = || -> io::Result<_> {
            let mut encoder = zstd::Encoder::with_ref_prefix(Vec::new(), PATCH_LEVEL, base)?;
            encoder.set_pledged_src_size(Some(bytes.len() as u64))?;
            encoder.write_all(bytes)?;
            encoder.finish()
        };
        Self(compress().expect("compressing in memory can't fail"))
    }

    /// Wraps bytes that are already compressed. They are only validated by [`unpack`](Self::unpack).
    #[doc(hidden)]
    pub fn from_compressed(bytes: Vec<u8>) -> Self {
        Self(bytes)
    }

    /// Encodes and compresses a setup.
    #[doc(hidden)]
    pub fn from_setup(setup: &MatchSetup) -> Self {
        Self::new(&codec::encode(setup))
    }

    /// The compressed size.
    pub fn size_bytes(&self) -> usize {
        self.0.len()
    }

    /// Decompresses the bytes. Fails if the result would exceed `limit_bytes`.
    pub fn unpack(&self, limit_bytes: usize) -> Result<Vec<u8>, DecodeError> {
        self.unpack_against(&[], limit_bytes)
    }

    /// Decompresses a patch that was made against `base`. Fails if the result would exceed `limit_bytes`.
    #[doc(hidden)]
    pub fn unpack_against(&self, base: &[u8], limit_bytes: usize) -> Result<Vec<u8>, DecodeError> {
        let malformed = |error| DecodeError::Malformed(format!("bad compression ({error})"));
        let mut decoder = zstd::Decoder::with_ref_prefix(self.0.as_slice(), base).map_err(malformed)?;
        decoder.window_log_max(MAX_WINDOW_LOG).map_err(malformed)?;
        let mut bytes = Vec::new();
        decoder.take(limit_bytes as u64 + 1).read_to_end(&mut bytes).map_err(malformed)?;
        if bytes.len() > limit_bytes { Err(DecodeError::TooLarge(limit_bytes)) } else { Ok(bytes) }
    }

    /// Decompresses and decodes the result of `from_setup`.
    #[doc(hidden)]
    pub fn to_setup(&self) -> Result<MatchSetup, DecodeError> {
        codec::decode_large::<MatchSetup, MAX_SETUP_BYTES>(&self.unpack(MAX_SETUP_BYTES)?)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn unpacks_up_to_the_limit_and_no_further() {
        let large = vec![7; 20 << 20];
        let compressed = Compressed::new(&large);
        assert!(compressed.unpack(large.len()).unwrap() == large);
        assert_eq!(compressed.unpack(1000), Err(DecodeError::TooLarge(1000)));
        assert!(matches!(Compressed(vec![1, 2, 3, 4, 5]).unpack(1000), Err(DecodeError::Malformed(_))));
    }
}
