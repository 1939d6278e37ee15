//! The nodes that a scout has looked at, and the queue of those that are out of date.

use std::cmp::Reverse;
use std::collections::BTreeSet;
use std::fmt;

use ahash::AHashMap;
use bincode::de::Decoder;
use bincode::enc::Encoder;
use bincode::error::{DecodeError, EncodeError};
use bincode::{Decode, Encode};
use serde::{Serialize, Serializer};
use xxhash_rust::xxh3::xxh3_64;

use crate::Cell;

/// The cost of a way that does not exist.
pub(super) const NEVER: u64 = u64::MAX;

/// What is remembered of one node.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Encode, Decode, Serialize)]
pub(super) struct Note {
    /// As it was last believed, with 0 for blocked.
    pub(super) cost: u8,
    /// Whether a shortcut begins or ends here.
    pub(super) is_mouth: bool,
    /// The cost to the goal that its neighbours go by. The literature calls it g.
    pub(super) settled: u64,
    /// The cost to the goal by way of the best neighbour, or rhs. While the two differ, the node is queued.
    pub(super) offered: u64,
    /// Its rank when it was queued, which is never above the rank that it would get now. Otherwise 0.
    pub(super) rank: u64,
}

impl Note {
    pub(super) fn new(cost: u8, is_mouth: bool) -> Self {
        Self { cost, is_mouth, settled: NEVER, offered: NEVER, rank: 0 }
    }

    fn turn(self, node: Cell) -> Option<Turn> {
        let (is_cheaper, rest) = (self.offered < self.settled, Reverse(self.offered.min(self.settled)));
        (self.settled != self.offered).then_some(Turn { rank: self.rank, is_cheaper, rest, node })
    }

    fn digest(self, node: Cell) -> u64 {
        let place = u64::from(node.x.cast_unsigned()) << 32 | u64::from(node.y.cast_unsigned());
        let words =
            [place, u64::from(self.cost) << 1 | u64::from(self.is_mouth), self.settled, self.offered, self.rank];
        xxh3_64(words.map(u64::to_le_bytes).as_flattened())
    }
}

/// A place in the queue.
///
/// Of equal ranks, nodes that became dearer go first, so that no way is built on them. Of the rest, the farthest from
/// the goal goes first. On open ground that follows one of the many equal ways, and does not fill the area between them.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Turn {
    pub(super) rank: u64,
    pub(super) is_cheaper: bool,
    rest: Reverse<u64>,
    pub(super) node: Cell,
}

/// Only the notes are saved, in the order of their nodes. The rest follows from them.
#[derive(Clone, Default)]
pub(super) struct Memory {
    notes: AHashMap<Cell, Note>,
    queue: BTreeSet<Turn>,
    /// The sum of the notes' digests.
    digest: u64,
}

impl Memory {
    pub(super) fn len(&self) -> usize {
        self.notes.len()
    }

    pub(super) fn is_empty(&self) -> bool {
        self.notes.is_empty()
    }

    pub(super) fn digest(&self) -> u64 {
        self.digest
    }

    #[inline]
    pub(super) fn get(&self, node: Cell) -> Option<Note> {
        self.notes.get(&node).copied()
    }

    /// A node that has not been looked at counts as blocked: no way has reached its neighbours.
    #[inline]
    pub(super) fn look(&self, node: Cell) -> Note {
        self.get(node).unwrap_or(Note::new(0, false))
    }

    pub(super) fn first(&self) -> Option<Turn> {
        self.queue.first().copied()
    }

    pub(super) fn set(&mut self, node: Cell, note: Note) {
        if let Some(old) = self.notes.insert(node, note) {
            self.digest = self.digest.wrapping_sub(old.digest(node));
            if let Some(turn) = old.turn(node) {
                self.queue.remove(&turn);
            }
        }
        self.digest = self.digest.wrapping_add(note.digest(node));
        self.queue.extend(note.turn(node));
    }

    pub(super) fn sorted(&self) -> Vec<(Cell, Note)> {
        let mut notes = Vec::from_iter(self.notes.iter().map(|(&node, &note)| (node, note)));
        notes.sort_unstable_by_key(|&(node, _)| node);
        notes
    }
}

impl Encode for Memory {
    fn encode<E: Encoder>(&self, encoder: &mut E) -> Result<(), EncodeError> {
        self.sorted().encode(encoder)
    }
}

impl<Context> Decode<Context> for Memory {
    fn decode<D: Decoder<Context = Context>>(decoder: &mut D) -> Result<Self, DecodeError> {
        let notes: Vec<(Cell, Note)> = Decode::decode(decoder)?;
        if !notes.is_sorted_by(|a, b| a.0 < b.0) {
            return Err(DecodeError::Other("a scout's nodes are out of order"));
        }
        let mut memory = Self::default();
        notes.into_iter().for_each(|(node, note)| memory.set(node, note));
        Ok(memory)
    }
}

bincode::impl_borrow_decode!(Memory);

impl Serialize for Memory {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.sorted().serialize(serializer)
    }
}

impl fmt::Debug for Memory {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_map().entries(self.sorted()).finish()
    }
}
