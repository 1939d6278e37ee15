//! Tracks Agones's `rooms` counter, to decide how many allocated rooms to free.

use std::collections::VecDeque;
use std::time::{Duration, Instant};

/// How long a matchmaker has to create its match after it has allocated a room, and to fetch the replay after the end.
const CLAIM_TIMEOUT: Duration = Duration::from_secs(60);

/// Pairs allocated rooms with open matches, and expires the allocations that get no match.
#[derive(Debug)]
pub(super) struct RoomTracker {
    /// The number of open matches.
    open: usize,
    /// The matches opened since the counter was last read.
    opened: usize,
    /// The count after the last update. Any rise above it is new allocations.
    expected: usize,
    /// When each allocation that has no match yet expires.
    claims: VecDeque<Instant>,
    /// When a room was last allocated, or a match last ended.
    last_activity: Instant,
}

impl RoomTracker {
    pub(super) fn new(now: Instant) -> Self {
        Self { open: 0, opened: 0, expected: 0, claims: VecDeque::new(), last_activity: now }
    }

    pub(super) fn allocated(&mut self, now: Instant) {
        self.last_activity = now;
    }

    pub(super) fn match_opened(&mut self) {
        self.open += 1;
        self.opened += 1;
    }

    pub(super) fn match_ended(&mut self, now: Instant) {
        self.open = self.open.saturating_sub(1);
        self.last_activity = now;
    }

    /// Returns how many rooms to free, given the current count. A decrement that gets lost looks like an allocation,
    /// and expires unclaimed.
    pub(super) fn take_spare(&mut self, count: usize, now: Instant) -> usize {
        let opened = std::mem::take(&mut self.opened);
        self.claims.extend((self.expected..count).map(|_| now + CLAIM_TIMEOUT));
        // Matches follow their allocations at once, so the old claims are those that nobody will come for.
        self.claims.truncate(self.claims.len().saturating_sub(opened));
        self.claims.retain(|&until| now < until);
        self.expected = count.min(self.open + self.claims.len());
        count - self.expected
    }

    /// Whether no match is open, and none is expected or has just ended.
    pub(super) fn is_idle(&self, now: Instant) -> bool {
        !self.is_in_use() && now >= self.last_activity + CLAIM_TIMEOUT
    }

    pub(super) fn is_in_use(&self) -> bool {
        self.open + self.claims.len() > 0
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_room_is_freed_when_its_match_ends_or_when_nobody_claims_it() {
        let start = Instant::now();
        let (mut rooms, at) = (RoomTracker::new(start), |seconds| start + Duration::from_secs(seconds));
        (0..2).for_each(|_| rooms.match_opened());
        assert_eq!(rooms.take_spare(3, at(100)), 0);
        rooms.match_ended(at(102));
        assert_eq!([rooms.take_spare(3, at(102)), rooms.take_spare(2, at(159))], [1, 0]);
        assert_eq!([rooms.take_spare(2, at(160)), rooms.take_spare(1, at(161))], [1, 0]);
        rooms.match_ended(at(170));
        assert_eq!([rooms.is_idle(at(229)), rooms.is_idle(at(230))], [false, true]);
    }

    #[test]
    fn later_allocations_do_not_keep_an_unclaimed_room() {
        let start = Instant::now();
        let (mut rooms, at) = (RoomTracker::new(start), |seconds| start + Duration::from_secs(seconds));
        assert_eq!(rooms.take_spare(1, at(0)), 0);
        let freed = [(2, 20), (3, 40), (4, 60)].map(|(count, seconds)| {
            rooms.match_opened();
            rooms.take_spare(count, at(seconds))
        });
        assert_eq!(freed, [0, 0, 1]);
    }

    #[test]
    fn a_match_without_a_room_frees_none_and_no_later_one() {
        let now = Instant::now();
        let mut rooms = RoomTracker::new(now);
        rooms.match_opened();
        rooms.match_ended(now);
        assert_eq!([rooms.take_spare(0, now), rooms.take_spare(1, now)], [0, 0]);
        assert!(!rooms.is_idle(now));
    }
}
