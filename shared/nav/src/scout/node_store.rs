//! The nodes that D* Lite has visited, and the priority queue of the inconsistent ones.

use std::cmp::Reverse;
use std::collections::BTreeSet;
use std::fmt;

use ahash::AHashMap;
use bincode::de::Decoder;
use bincode::enc::Encoder;
use bincode::error::{DecodeError, EncodeError};
use bincode::{Decode, Encode};
use phalanx_lockstep::codec::digest;
use serde::{Serialize, Serializer};

use crate::Cell;

/// The cost of a path that does not exist.
pub(super) const INFINITE: u64 = u64::MAX;

/// The D* Lite state of one node.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Encode, Decode, Serialize)]
pub(super) struct NodeRecord {
    /// The node's cost as it was last believed, with 0 for blocked.
    pub(super) cost: u8,
    /// Whether a shortcut begins or ends here.
    pub(super) is_mouth: bool,
    /// The g value: the cost to the goal that the node's neighbours rely on.
    pub(super) settled: u64,
    /// The rhs value: the cost to the goal through the best neighbour. While it differs from g, the node is queued.
    pub(super) offered: u64,
    /// The node's priority key when it was queued, which is never above the key that it would get now. Otherwise 0.
    pub(super) rank: u64,
}

impl NodeRecord {
    pub(super) fn new(cost: u8, is_mouth: bool) -> Self {
        Self { cost, is_mouth, settled: INFINITE, offered: INFINITE, rank: 0 }
    }

    fn queue_entry(self, node: Cell) -> Option<QueueEntry> {
        let is_cheaper = self.offered < self.settled;
        let rest = Reverse(self.offered.min(self.settled));
        (self.settled != self.offered).then_some(QueueEntry { rank: self.rank, is_cheaper, rest, node })
    }

    fn digest(self, node: Cell) -> u64 {
        digest(&(node, self))
    }
}

/// An entry of the priority queue.
///
/// Of equal ranks, nodes that became costlier go first, so that no path is built on them. Of the rest, the farthest
/// from the goal goes first. On open ground that follows one of the many equal paths, and does not fill the area
/// between them.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct QueueEntry {
    pub(super) rank: u64,
    pub(super) is_cheaper: bool,
    rest: Reverse<u64>,
    pub(super) node: Cell,
}

/// The visited nodes and the priority queue. Only the records are saved, in the order of their nodes. The rest follows
/// from them.
#[derive(Clone, Default)]
pub(super) struct NodeStore {
    records: AHashMap<Cell, NodeRecord>,
    queue: BTreeSet<QueueEntry>,
    /// The sum of the records' digests.
    digest: u64,
}

impl NodeStore {
    pub(super) fn len(&self) -> usize {
        self.records.len()
    }

    pub(super) fn is_empty(&self) -> bool {
        self.records.is_empty()
    }

    pub(super) fn digest(&self) -> u64 {
        self.digest
    }

    #[inline]
    pub(super) fn get(&self, node: Cell) -> Option<NodeRecord> {
        self.records.get(&node).copied()
    }

    /// A node's record. One that has not been visited counts as blocked: no path has reached its neighbours.
    #[inline]
    pub(super) fn lookup(&self, node: Cell) -> NodeRecord {
        self.get(node).unwrap_or(NodeRecord::new(0, false))
    }

    pub(super) fn first(&self) -> Option<QueueEntry> {
        self.queue.first().copied()
    }

    pub(super) fn set(&mut self, node: Cell, record: NodeRecord) {
        if let Some(old) = self.records.insert(node, record) {
            self.digest = self.digest.wrapping_sub(old.digest(node));
            if let Some(queue_entry) = old.queue_entry(node) {
                self.queue.remove(&queue_entry);
            }
        }
        self.digest = self.digest.wrapping_add(record.digest(node));
        if let Some(queue_entry) = record.queue_entry(node) {
            self.queue.insert(queue_entry);
        }
    }

    pub(super) fn sorted(&self) -> Vec<(Cell, NodeRecord)> {
        let mut records = Vec::from_iter(self.records.iter().map(|(&node, &record)| (node, record)));
        records.sort_unstable_by_key(|&(node, _)| node);
        records
    }
}

impl Encode for NodeStore {
    fn encode<E: Encoder>(&self, encoder: &mut E) -> Result<(), EncodeError> {
        self.sorted().encode(encoder)
    }
}

impl<Context> Decode<Context> for NodeStore {
    fn decode<D: Decoder<Context = Context>>(decoder: &mut D) -> Result<Self, DecodeError> {
        let records: Vec<(Cell, NodeRecord)> = Decode::decode(decoder)?;
        if !records.is_sorted_by(|a, b| a.0 < b.0) {
            return Err(DecodeError::Other("a scout's nodes are out of order"));
        }
        let mut memory = Self::default();
        for (node, record) in records {
            memory.set(node, record);
        }
        Ok(memory)
    }
}

bincode::impl_borrow_decode!(NodeStore);

impl Serialize for NodeStore {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.sorted().serialize(serializer)
    }
}

impl fmt::Debug for NodeStore {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_map().entries(self.sorted()).finish()
    }
}
