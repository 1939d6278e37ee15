//! The records of a tunnel. In the stream, each has its length before it in two bytes. A datagram is one record.

use bytes::{Buf, BufMut, Bytes, BytesMut};
use phalanx_protocol::DisconnectReason;

/// The most bytes of a session's stream in one record.
pub(crate) const MAX_PAYLOAD_BYTES: usize = 16_000;

/// One message between the two ends of a tunnel.
#[derive(Debug, PartialEq, Eq)]
pub(crate) enum Record {
    /// The next bytes of the session's stream.
    Stream(Bytes),
    Datagram(Bytes),
    /// A keep-alive with its number, which the other end repeats in a `Pong`.
    Ping(u8),
    Pong(u8),
    /// The last record.
    Close(DisconnectReason),
}

impl Record {
    /// Appends the kind in one byte, and the payload.
    pub(crate) fn encode(&self, out: &mut Vec<u8>) {
        let (head, tail): (&[u8], &[u8]) = match self {
            Self::Stream(bytes) => (&[0], bytes),
            Self::Datagram(bytes) => (&[1], bytes),
            Self::Ping(number) => (&[2, *number], &[]),
            Self::Pong(number) => (&[3, *number], &[]),
            Self::Close(close) => (&[4, close.code() as u8], close.reason.as_bytes()),
        };
        out.put_slice(head);
        out.put_slice(&tail[..tail.len().min(MAX_PAYLOAD_BYTES)]);
    }

    pub(crate) fn decode(bytes: Bytes) -> Option<Self> {
        Some(match bytes[..] {
            [0, ..] => Self::Stream(bytes.slice(1..)),
            [1, ..] => Self::Datagram(bytes.slice(1..)),
            [2, number] => Self::Ping(number),
            [3, number] => Self::Pong(number),
            [4, code, ref reason @ ..] => Self::Close(DisconnectReason::from_close(code.into(), reason)),
            _ => return None,
        })
    }

    pub(crate) fn with_length(&self) -> Vec<u8> {
        let mut bytes = vec![0; 2];
        self.encode(&mut bytes);
        let length = (bytes.len() - 2) as u16;
        bytes[..2].copy_from_slice(&length.to_le_bytes());
        bytes
    }
}

/// Takes the bytes of the next whole record from the front of a stream.
pub(crate) fn split_record(unread: &mut BytesMut) -> Option<Bytes> {
    let length = usize::from(u16::from_le_bytes(*unread.first_chunk()?));
    (unread.len() >= 2 + length).then(|| {
        unread.advance(2);
        unread.split_to(length).freeze()
    })
}
