//! The palette indices of a flow field tile, and their compressed encoding.

use bincode::de::Decoder;
use bincode::enc::Encoder;
use bincode::error::{DecodeError, EncodeError};
use bincode::{Decode, Encode};
use serde::Serialize;

use crate::cluster::{AREA, SIDE};

/// For each node, an index into its tile's palette. Indices count up from 0 in the order in which they first appear.
/// Empty if all are 0.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub(super) struct PaletteIndices(Vec<u8>);

/// A node whose index is not the [`predicted`] one. Nodes with one flow cell lie together, so these are few.
#[derive(Clone, Copy, Encode, Decode)]
struct Residual {
    /// The number of nodes between it and the last residual.
    gap: u8,
    /// How far its index is below the first that has not appeared yet.
    age: u8,
}

impl PaletteIndices {
    pub(super) fn new(all: &[u8; AREA]) -> Self {
        Self(if all.iter().any(|&index| index > 0) { all.to_vec() } else { Vec::new() })
    }

    #[inline]
    pub(super) fn of(&self, local: u8) -> usize {
        self.0.get(usize::from(local)).map_or(0, |&index| index.into())
    }

    /// The number of distinct indices.
    pub(super) fn count(&self) -> usize {
        self.0.iter().max().map_or(1, |&last| usize::from(last) + 1)
    }

    fn residuals(&self) -> Vec<Residual> {
        let mut residuals = Vec::new();
        let mut unseen = 1;
        let mut from = 1;
        for (node, &index) in self.0.iter().enumerate().skip(1) {
            if index != predicted(&self.0, node) {
                residuals.push(Residual { gap: (node - from) as u8, age: (unseen - usize::from(index)) as u8 });
                unseen = unseen.max(usize::from(index) + 1);
                from = node + 1;
            }
        }
        residuals
    }

    /// The inverse of [`Self::residuals`], or `None` for a list that it never gives.
    fn from_residuals(residuals: &[Residual]) -> Option<Self> {
        let mut all = [0; AREA];
        let mut unseen = 1usize;
        let mut from = 1;
        let mut rest = residuals;
        for node in 1..AREA {
            all[node] = predicted(&all, node);
            if let Some(next) = rest.first().filter(|next| from + usize::from(next.gap) == node) {
                let index = unseen.checked_sub(next.age.into()).filter(|&index| index != usize::from(all[node]))?;
                all[node] = index as u8;
                unseen = unseen.max(index + 1);
                from = node + 1;
                rest = &rest[1..];
            }
        }
        rest.is_empty().then(|| Self::new(&all))
    }
}

/// Predicts the index of a node after the first: a border in the row above goes on, and otherwise the row does.
fn predicted(all: &[u8], node: usize) -> u8 {
    const ROW: usize = SIDE as usize;
    match node.checked_sub(ROW) {
        Some(above) if node.is_multiple_of(ROW) || all[above] != all[above - 1] => all[above],
        _ => all[node - 1],
    }
}

impl Encode for PaletteIndices {
    fn encode<E: Encoder>(&self, encoder: &mut E) -> Result<(), EncodeError> {
        self.residuals().encode(encoder)
    }
}

impl<Context> Decode<Context> for PaletteIndices {
    fn decode<D: Decoder<Context = Context>>(decoder: &mut D) -> Result<Self, DecodeError> {
        let indices = Self::from_residuals(&Vec::decode(decoder)?).ok_or(DecodeError::Other("a tile is misshapen"))?;
        // The decoder's limit is on memory, and the decoded form takes far more than its bytes.
        decoder.claim_bytes_read(indices.0.len())?;
        Ok(indices)
    }
}

bincode::impl_borrow_decode!(PaletteIndices);

#[cfg(test)]
mod tests {
    use phalanx_math::Rng;

    use super::*;

    #[test]
    fn any_indices_survive_a_round_trip() {
        let mut rng = Rng::new(1);
        for one_in in [1, 2, 10, 100, 10_000] {
            let mut last = 0;
            let all = std::array::from_fn(|node| {
                let is_new = node > 0 && rng.below(one_in) == 0;
                last += u8::from(is_new);
                if is_new { last } else { rng.below(u32::from(last) + 1) as u8 }
            });
            let indices = PaletteIndices::new(&all);
            assert_eq!(indices.count(), usize::from(last) + 1);
            assert_eq!(PaletteIndices::from_residuals(&indices.residuals()), Some(indices));
        }
    }

    #[test]
    fn four_quarters_are_three_residuals() {
        let quarter = |node: usize| (node % 16 / 8 + node / 128 * 2) as u8;
        assert_eq!(PaletteIndices::new(&std::array::from_fn(quarter)).residuals().len(), 3);
    }

    #[test]
    fn the_memory_of_indices_counts_against_the_decoders_limit() {
        let config = bincode::config::standard();
        let bytes =
            bincode::encode_to_vec(PaletteIndices::new(&std::array::from_fn(|node| (node / 128) as u8)), config)
                .unwrap();
        assert!(bincode::decode_from_slice::<PaletteIndices, _>(&bytes, config.with_limit::<{ 2 * AREA }>()).is_ok());
        let tight = bincode::decode_from_slice::<PaletteIndices, _>(&bytes, config.with_limit::<AREA>());
        assert!(matches!(tight, Err(DecodeError::LimitExceeded)), "{tight:?}");
    }

    #[test]
    fn a_list_that_no_indices_give_is_refused() {
        let read = |list: &[(u8, u8)]| {
            PaletteIndices::from_residuals(&Vec::from_iter(list.iter().map(|&(gap, age)| Residual { gap, age })))
        };
        assert!(read(&[(254, 0)]).is_some());
        assert_eq!(read(&[(254, 0), (0, 0)]), None, "past the last node");
        assert_eq!(read(&[(3, 1)]), None, "as foretold");
        assert_eq!(read(&[(3, 2)]), None, "below 0");
    }
}
