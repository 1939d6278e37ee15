//! Sealing and opening datagrams, with ChaCha20-Poly1305 and a key for each direction.

use bytes::Bytes;
use ring::aead::{Aad, CHACHA20_POLY1305, LessSafeKey, Nonce, UnboundKey};

use crate::record::Record;

/// The label under which the keys are exported from the TLS session.
pub(crate) const KEY_LABEL: &[u8] = b"EXPORTER-Phalanx-Datagrams";
const COUNTER_BYTES: usize = 4;
/// How many datagrams may overtake one before that is dropped.
const WINDOW: u32 = u64::BITS;

/// The sending side. A datagram is its number, and then a sealed record.
pub(crate) struct Sealer {
    key: LessSafeKey,
    sealed: u32,
}

/// The receiving side. It opens no datagram twice, so that a copy is no sign of life.
pub(crate) struct Opener {
    key: LessSafeKey,
    newest: u32,
    /// Bit `n` is set if the datagram `n` before the newest has been opened.
    seen: u64,
}

/// Creates both sides of one end, from 64 exported bytes.
pub(crate) fn cipher_pair(exported: &[u8; 64], is_host: bool) -> (Sealer, Opener) {
    let [sending, receiving] = [is_host, !is_host].map(|of_host| {
        let bytes = &exported[32 * usize::from(of_host)..][..32];
        LessSafeKey::new(UnboundKey::new(&CHACHA20_POLY1305, bytes).expect("the key has 32 bytes"))
    });
    (Sealer { key: sending, sealed: 0 }, Opener { key: receiving, newest: 0, seen: 0 })
}

fn nonce_of(number: u32) -> Nonce {
    let mut nonce = [0; 12];
    nonce[..COUNTER_BYTES].copy_from_slice(&number.to_le_bytes());
    Nonce::assume_unique_for_key(nonce)
}

impl Sealer {
    /// `None` once the numbers have run out, which takes over a year at the highest tick rate.
    pub(crate) fn seal(&mut self, record: &Record) -> Option<Bytes> {
        self.sealed = self.sealed.checked_add(1)?;
        let mut bytes = self.sealed.to_le_bytes().to_vec();
        record.encode(&mut bytes);
        let tag = self
            .key
            .seal_in_place_separate_tag(nonce_of(self.sealed), Aad::empty(), &mut bytes[COUNTER_BYTES..])
            .ok()?;
        bytes.extend_from_slice(tag.as_ref());
        Some(bytes.into())
    }
}

impl Opener {
    /// `None` if the datagram is forged, repeated or too old.
    pub(crate) fn open(&mut self, datagram: &[u8]) -> Option<Record> {
        let (number, sealed) = datagram.split_first_chunk::<COUNTER_BYTES>()?;
        let number = u32::from_le_bytes(*number);
        if self.newest.checked_sub(number).is_some_and(|age| age >= WINDOW || self.seen >> age & 1 == 1) {
            return None;
        }
        let mut bytes = sealed.to_vec();
        let length = self.key.open_in_place(nonce_of(number), Aad::empty(), &mut bytes).ok()?.len();
        bytes.truncate(length);
        self.seen = self.seen.unbounded_shl(number.saturating_sub(self.newest));
        self.newest = self.newest.max(number);
        self.seen |= 1 << (self.newest - number);
        Record::decode(bytes.into())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_datagram_opens_once_in_any_order_and_only_unchanged_at_the_other_end() {
        let exported = std::array::from_fn(|at| at as u8);
        let ((mut host, mut hosts_own), (_, mut client)) =
            (cipher_pair(&exported, true), cipher_pair(&exported, false));
        let sealed = Vec::from_iter((0..100).map(|number| host.seal(&Record::Ping(number)).unwrap()));
        assert_eq!(hosts_own.open(&sealed[0]), None);
        for at in 0..sealed[1].len() {
            let mut changed = sealed[1].to_vec();
            changed[at] ^= 1;
            assert_eq!(client.open(&changed), None);
        }
        for (number, opens) in [(1, true), (0, true), (1, false), (99, true), (35, false), (36, true), (36, false)] {
            assert_eq!(client.open(&sealed[usize::from(number)]), opens.then_some(Record::Ping(number)), "{number}");
        }
    }
}
