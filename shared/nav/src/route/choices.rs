//! Which of its tile's signs each node follows, and the short form in which that is saved.

use bincode::de::Decoder;
use bincode::enc::Encoder;
use bincode::error::{DecodeError, EncodeError};
use bincode::{Decode, Encode};
use serde::Serialize;

use crate::cluster::{AREA, SIDE};

/// For each node, a number. They count up from 0 in the order in which they first appear. Empty if all are 0.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub(super) struct Choices(Vec<u8>);

/// A node whose choice its neighbours do not [foretell](foretold). Nodes with one sign lie together, so these are few.
#[derive(Clone, Copy, Encode, Decode)]
struct Surprise {
    /// How many nodes lie between it and the last surprise.
    gap: u8,
    /// How far its choice is below the first that has not appeared yet.
    age: u8,
}

impl Choices {
    pub(super) fn new(all: &[u8; AREA]) -> Self {
        Self(if all.iter().any(|&choice| choice > 0) { all.to_vec() } else { Vec::new() })
    }

    #[inline]
    pub(super) fn of(&self, local: u8) -> usize {
        self.0.get(usize::from(local)).map_or(0, |&choice| choice.into())
    }

    /// How many different ones there are.
    pub(super) fn count(&self) -> usize {
        self.0.iter().max().map_or(1, |&last| usize::from(last) + 1)
    }

    fn surprises(&self) -> Vec<Surprise> {
        let (mut surprises, mut unseen, mut from) = (Vec::new(), 1, 1);
        for (node, &choice) in self.0.iter().enumerate().skip(1) {
            if choice != foretold(&self.0, node) {
                surprises.push(Surprise { gap: (node - from) as u8, age: (unseen - usize::from(choice)) as u8 });
                (unseen, from) = (unseen.max(usize::from(choice) + 1), node + 1);
            }
        }
        surprises
    }

    /// The inverse of [`Self::surprises`], or `None` for a list that it never gives.
    fn from_surprises(surprises: &[Surprise]) -> Option<Self> {
        let (mut all, mut unseen, mut from, mut rest) = ([0; AREA], 1usize, 1, surprises);
        for node in 1..AREA {
            all[node] = foretold(&all, node);
            if let Some(next) = rest.first().filter(|next| from + usize::from(next.gap) == node) {
                let choice = unseen.checked_sub(next.age.into()).filter(|&choice| choice != usize::from(all[node]))?;
                (all[node], unseen, from, rest) = (choice as u8, unseen.max(choice + 1), node + 1, &rest[1..]);
            }
        }
        rest.is_empty().then(|| Self::new(&all))
    }
}

/// A guess at the choice of a node after the first: a border in the row above goes on, and otherwise the row does.
fn foretold(all: &[u8], node: usize) -> u8 {
    const ROW: usize = SIDE as usize;
    match node.checked_sub(ROW) {
        Some(above) if node.is_multiple_of(ROW) || all[above] != all[above - 1] => all[above],
        _ => all[node - 1],
    }
}

impl Encode for Choices {
    fn encode<E: Encoder>(&self, encoder: &mut E) -> Result<(), EncodeError> {
        self.surprises().encode(encoder)
    }
}

impl<Context> Decode<Context> for Choices {
    fn decode<D: Decoder<Context = Context>>(decoder: &mut D) -> Result<Self, DecodeError> {
        let choices = Self::from_surprises(&Vec::decode(decoder)?).ok_or(DecodeError::Other("a tile is misshapen"))?;
        // The decoder's limit is one of memory, and this takes far more than its bytes.
        decoder.claim_bytes_read(choices.0.len())?;
        Ok(choices)
    }
}

bincode::impl_borrow_decode!(Choices);

#[cfg(test)]
mod tests {
    use phalanx_math::Rng;

    use super::*;

    #[test]
    fn any_choices_come_back_as_they_were() {
        let mut rng = Rng::new(1);
        for one_in in [1, 2, 10, 100, 10_000] {
            let mut last = 0;
            let all = std::array::from_fn(|node| {
                let is_new = node > 0 && rng.below(one_in) == 0;
                last += u8::from(is_new);
                if is_new { last } else { rng.below(u32::from(last) + 1) as u8 }
            });
            let choices = Choices::new(&all);
            assert_eq!(choices.count(), usize::from(last) + 1);
            assert_eq!(Choices::from_surprises(&choices.surprises()), Some(choices));
        }
    }

    #[test]
    fn four_quarters_are_three_surprises() {
        let quarter = |node: usize| (node % 16 / 8 + node / 128 * 2) as u8;
        assert_eq!(Choices::new(&std::array::from_fn(quarter)).surprises().len(), 3);
    }

    #[test]
    fn the_memory_of_choices_counts_against_the_decoders_limit() {
        let config = bincode::config::standard();
        let bytes =
            bincode::encode_to_vec(Choices::new(&std::array::from_fn(|node| (node / 128) as u8)), config).unwrap();
        assert!(bincode::decode_from_slice::<Choices, _>(&bytes, config.with_limit::<{ 2 * AREA }>()).is_ok());
        let tight = bincode::decode_from_slice::<Choices, _>(&bytes, config.with_limit::<AREA>());
        assert!(matches!(tight, Err(DecodeError::LimitExceeded)), "{tight:?}");
    }

    #[test]
    fn a_list_that_no_choices_give_is_refused() {
        let read = |list: &[(u8, u8)]| {
            Choices::from_surprises(&Vec::from_iter(list.iter().map(|&(gap, age)| Surprise { gap, age })))
        };
        assert!(read(&[(254, 0)]).is_some());
        assert_eq!(read(&[(254, 0), (0, 0)]), None, "past the last node");
        assert_eq!(read(&[(3, 1)]), None, "as foretold");
        assert_eq!(read(&[(3, 2)]), None, "below 0");
    }
}
