//! Redundant channels, which deliver numbered items once and in order without waiting for a retransmission.
//!
//! Every datagram repeats all items that are not yet acknowledged, so the next one makes up for a loss. What does not
//! fit goes on the stream, oldest first, and is not repeated. Turns, commands and hashes each have a channel.

use std::collections::VecDeque;

use bincode::{Decode, Encode};
use phalanx_lockstep::StateHash;

/// A batch on the stream ends with the item that takes it past this size.
const STREAM_BATCH_BYTES: u64 = 64 << 10;

/// An item that a channel can carry.
pub(crate) trait ChannelItem: Clone {
    /// An upper bound on the item's encoded size.
    fn wire_bytes(&self) -> u64;
}

impl ChannelItem for Vec<u8> {
    fn wire_bytes(&self) -> u64 {
        length_bytes(self.len()) + self.len() as u64
    }
}

impl ChannelItem for StateHash {
    fn wire_bytes(&self) -> u64 {
        9
    }
}

/// An upper bound on the encoded size of a list's length prefix.
pub(crate) fn length_bytes(length: usize) -> u64 {
    if length <= 250 { 1 } else { 5 }
}

/// Consecutive items of a channel.
#[derive(Clone, Debug, PartialEq, Eq, Encode, Decode)]
pub(crate) struct Batch<T> {
    /// The sequence number of the first item.
    pub(crate) first: u64,
    pub(crate) items: Vec<T>,
}

impl<T> Batch<T> {
    /// The items from number `next` on, or `None` if they would leave a gap. They will be repeated in that case.
    pub(crate) fn items_from(self, next: u64) -> Option<impl Iterator<Item = T>> {
        let known = next.checked_sub(self.first)?;
        Some(self.items.into_iter().skip(usize::try_from(known).unwrap_or(usize::MAX)))
    }
}

/// Queue of the items that a sender still holds, indexed by sequence number.
#[derive(Debug)]
pub(crate) struct SendBuffer<T> {
    first: u64,
    /// Each item with its byte offset, which is the total size of all items ever pushed before it.
    items: VecDeque<(u64, T)>,
    pushed_bytes: u64,
}

impl<T: ChannelItem> SendBuffer<T> {
    pub(crate) fn starting_at(first: u64) -> Self {
        Self { first, items: VecDeque::new(), pushed_bytes: 0 }
    }

    pub(crate) fn first(&self) -> u64 {
        self.first
    }

    /// The sequence number that the next item will get.
    pub(crate) fn end(&self) -> u64 {
        self.first + self.items.len() as u64
    }

    pub(crate) fn len(&self) -> usize {
        self.items.len()
    }

    pub(crate) fn bytes(&self) -> u64 {
        self.bytes_from(self.first)
    }

    pub(crate) fn get(&self, number: u64) -> Option<&T> {
        self.items.get(usize::try_from(number.checked_sub(self.first)?).ok()?).map(|(_, item)| item)
    }

    pub(crate) fn push(&mut self, item: T) {
        let before = self.pushed_bytes;
        self.pushed_bytes += item.wire_bytes();
        self.items.push_back((before, item));
    }

    pub(crate) fn pop(&mut self) -> Option<T> {
        let (_, item) = self.items.pop_front()?;
        self.first += 1;
        Some(item)
    }

    pub(crate) fn discard_before(&mut self, number: u64) {
        while self.first < number && self.pop().is_some() {}
    }

    /// Forgets the oldest items until the rest are within both limits.
    pub(crate) fn trim(&mut self, max_items: usize, max_bytes: u64) {
        while self.len() > max_items || self.bytes() > max_bytes {
            self.pop();
        }
    }

    /// Gives the items new numbers, starting at `first`.
    pub(crate) fn renumber(&mut self, first: u64) {
        self.first = first;
    }

    /// The size of the items that are kept, from `number` on.
    pub(crate) fn bytes_from(&self, number: u64) -> u64 {
        let at = usize::try_from(number.saturating_sub(self.first)).unwrap_or(usize::MAX);
        self.items.get(at).map_or(0, |(before, _)| self.pushed_bytes - before)
    }

    fn batch(&self, first: u64, end: u64) -> Batch<T> {
        Batch { first, items: (first..end).filter_map(|number| self.get(number).cloned()).collect() }
    }
}

/// One receiver's position in a [`SendBuffer`]. Its methods need [`next`](Self::next) to be within the buffer.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct SendCursor {
    /// The receiver has acknowledged every item before this one.
    acknowledged: u64,
    /// Items before this one need no repeating, because the reliable stream carries them.
    streamed: u64,
}

impl SendCursor {
    pub(crate) fn at(number: u64) -> Self {
        Self { acknowledged: number, streamed: number }
    }

    /// Notes that the receiver has every item before `number`.
    pub(crate) fn acknowledge(&mut self, number: u64) {
        self.acknowledged = self.acknowledged.max(number);
    }

    /// The first item that is not sure to arrive.
    pub(crate) fn next(&self) -> u64 {
        self.acknowledged.max(self.streamed)
    }

    /// The size of what is on the stream and not acknowledged.
    pub(crate) fn streaming_bytes<T: ChannelItem>(&self, buffer: &SendBuffer<T>) -> u64 {
        buffer.bytes_from(self.acknowledged) - buffer.bytes_from(self.next())
    }

    /// Takes the next batch for the stream. Returns `None` once the items before `end` fit in a datagram's
    /// `budget_bytes`.
    pub(crate) fn next_stream_batch<T: ChannelItem>(
        &mut self,
        buffer: &SendBuffer<T>,
        end: u64,
        budget_bytes: u64,
    ) -> Option<Batch<T>> {
        let first = self.next();
        let end = end.min(buffer.end());
        let bytes_from = |number| buffer.bytes_from(number).saturating_sub(buffer.bytes_from(end));
        let left_bytes = bytes_from(first).saturating_sub(STREAM_BATCH_BYTES).max(budget_bytes);
        let last = (first..=end).find(|&last| bytes_from(last) <= left_bytes)?;
        self.streamed = last;
        (last > first).then(|| buffer.batch(first, last))
    }

    /// The batch for a datagram: everything that is left before item `end`, or nothing if that is over `budget_bytes`.
    pub(crate) fn datagram_batch<T: ChannelItem>(
        &self,
        buffer: &SendBuffer<T>,
        end: u64,
        budget_bytes: u64,
    ) -> Batch<T> {
        let first = self.next();
        let end = end.min(buffer.end());
        let fits = buffer.bytes_from(first).saturating_sub(buffer.bytes_from(end)) <= budget_bytes;
        buffer.batch(first, if fits { end } else { first })
    }
}
