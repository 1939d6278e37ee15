//! The binary encoding of all commands, messages, records and snapshots.
//!
//! It is bincode's standard form: little-endian, with variable-length integers. Only this and [`digest`] call
//! bincode's functions, so that the crate can be replaced without changing a stored byte.

use bincode::config;
use bincode::de::read::Reader;
use bincode::enc::write::Writer;
use bincode::error::EncodeError;
pub use bincode::{Decode, Encode};

pub use crate::digest::digest;

/// Why bytes could not be decoded.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum DecodeError {
    /// The value goes on past the last byte.
    #[error("the data ends too early")]
    Truncated,
    /// The value would need more memory than allowed.
    #[error("the data claims a size over the limit of {0} bytes")]
    TooLarge(usize),
    /// Bytes are left after the value.
    #[error("{0} stray bytes follow the data")]
    Trailing(usize),
    /// The bytes are not a valid value of the type.
    #[error("the data is malformed: {0}")]
    Malformed(String),
}

/// Encodes a value.
pub fn encode<T: Encode + ?Sized>(value: &T) -> Vec<u8> {
    let mut bytes = Vec::new();
    encode_into(value, &mut bytes);
    bytes
}

/// Encodes a value onto the end of `bytes`.
pub fn encode_into<T: Encode + ?Sized>(value: &T, bytes: &mut Vec<u8>) {
    bincode::encode_into_writer(value, VecWriter(bytes), config::standard())
        .expect("plain data always encodes into memory");
}

/// Decodes exactly one value, claiming at most `LIMIT` bytes of memory for it.
pub fn decode<T: Decode<()>, const LIMIT: usize>(mut bytes: &[u8]) -> Result<T, DecodeError> {
    let value = decode_next::<T, LIMIT>(&mut bytes)?;
    if bytes.is_empty() { Ok(value) } else { Err(DecodeError::Trailing(bytes.len())) }
}

/// Like [`decode`], for a large `LIMIT`. Short input gets a lower limit, so that a false length can't reserve much
/// memory.
pub fn decode_large<T: Decode<()>, const LIMIT: usize>(bytes: &[u8]) -> Result<T, DecodeError> {
    if bytes.len() > 16 << 10 {
        return decode::<T, LIMIT>(bytes);
    }
    decode::<T, { 2 << 20 }>(bytes).map_err(|error| match error {
        DecodeError::TooLarge(_) => DecodeError::Truncated,
        error => error,
    })
}

/// Decodes one value from the front of `bytes`, and leaves the rest there.
pub fn decode_next<T: Decode<()>, const LIMIT: usize>(bytes: &mut &[u8]) -> Result<T, DecodeError> {
    use bincode::error::DecodeError as BincodeError;
    match bincode::decode_from_slice(bytes, config::standard().with_limit::<LIMIT>()) {
        Ok((value, used)) => {
            *bytes = &bytes[used..];
            Ok(value)
        }
        Err(BincodeError::UnexpectedEnd { .. }) => Err(DecodeError::Truncated),
        Err(BincodeError::LimitExceeded | BincodeError::OutsideUsizeRange(_)) => Err(DecodeError::TooLarge(LIMIT)),
        // Refusals quote these, so they must read the same on every platform and in every build.
        Err(BincodeError::UnexpectedVariant { found, .. }) => {
            Err(DecodeError::Malformed(format!("unknown kind {found}")))
        }
        Err(BincodeError::Other(reason)) => Err(DecodeError::Malformed(reason.to_owned())),
        Err(BincodeError::OtherString(reason)) => Err(DecodeError::Malformed(reason)),
        Err(BincodeError::Utf8 { .. }) => Err(DecodeError::Malformed("text that is not UTF-8".to_owned())),
        Err(_) => Err(DecodeError::Malformed("a value out of range".to_owned())),
    }
}

/// Takes a length-prefixed byte string from the front of `bytes`, without copying it.
#[doc(hidden)]
pub fn decode_slice<'a>(bytes: &mut &'a [u8]) -> Result<&'a [u8], DecodeError> {
    let length = usize::try_from(decode_next::<u64, 16>(bytes)?).unwrap_or(usize::MAX);
    bytes.split_off(..length).ok_or(DecodeError::Truncated)
}

/// Decodes the smallest value whose encoding starts with `prefix`, and returns it with its whole encoding.
///
/// Every number after the prefix is 0, or 1 where the type forbids 0. `None` if the prefix picks a variant that an
/// enum does not have.
#[doc(hidden)]
pub fn decode_smallest<T: Decode<()>>(prefix: &[u8]) -> Result<Option<(T, Vec<u8>)>, DecodeError> {
    use bincode::error::DecodeError as BincodeError;
    let mut bytes = prefix.to_vec();
    loop {
        let mut reader = ZeroPaddedReader { bytes: &mut bytes, position: 0, reads: 0 };
        match bincode::decode_from_reader(&mut reader, config::standard()) {
            Ok(value) => return Ok(Some((value, bytes))),
            Err(BincodeError::NonZeroTypeIsZero { .. }) if bytes.pop() == Some(0) => bytes.push(1),
            Err(BincodeError::UnexpectedVariant { .. }) => return Ok(None),
            Err(error) => return Err(DecodeError::Malformed(error.to_string())),
        }
    }
}

/// Decoder source that appends zeros to its bytes for as long as more are read.
struct ZeroPaddedReader<'a> {
    bytes: &'a mut Vec<u8>,
    position: usize,
    reads: usize,
}

impl Reader for ZeroPaddedReader<'_> {
    fn read(&mut self, into: &mut [u8]) -> Result<(), bincode::error::DecodeError> {
        /// Without a limit, an enum whose first variant holds the enum itself would overflow the stack.
        const MAX_READS: usize = 4096;
        self.reads += 1;
        if self.reads > MAX_READS {
            return Err(bincode::error::DecodeError::OtherString(format!("it has over {MAX_READS} fields")));
        }
        let end = self.position + into.len();
        self.bytes.resize(self.bytes.len().max(end), 0);
        into.copy_from_slice(&self.bytes[self.position..end]);
        self.position = end;
        Ok(())
    }
}

/// Encoder sink that appends to a vector.
struct VecWriter<'a>(&'a mut Vec<u8>);

impl Writer for VecWriter<'_> {
    #[inline]
    fn write(&mut self, bytes: &[u8]) -> Result<(), EncodeError> {
        self.0.extend_from_slice(bytes);
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Action, Input, PlayerId, Tick, Turn};

    #[test]
    fn the_bytes_are_pinned() {
        let inputs = vec![
            Input { player: PlayerId(3), action: Action::Command(vec![9, 255]) },
            Input { player: PlayerId(0), action: Action::Resign },
        ];
        assert_eq!(encode(&Turn { tick: Tick(300), inputs }), [251, 44, 1, 2, 3, 0, 2, 9, 255, 0, 1]);
        assert_eq!(encode(&(-2i32, Some(true), "é")), [3, 1, 1, 2, 0xc3, 0xa9]);
    }

    #[test]
    fn refuses_short_long_and_oversized_data() {
        assert_eq!(decode::<Vec<u8>, 64>(&[3, 1]), Err(DecodeError::Truncated));
        assert_eq!(decode::<u8, 64>(&[3, 1]), Err(DecodeError::Trailing(1)));
        assert_eq!(decode::<Vec<u64>, 64>(&[252, 0, 0, 0, 3]), Err(DecodeError::TooLarge(64)));
    }
}
