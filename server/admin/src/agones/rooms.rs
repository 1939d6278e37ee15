//! Which of the allocated rooms to give back.

use std::time::{Duration, Instant};

/// How long a matchmaker has to create its match, after it has allocated a room.
const CLAIM_TIME: Duration = Duration::from_secs(60);

#[derive(Debug)]
pub(super) struct Rooms {
    open: usize,
    /// Matches that have ended since the count was last looked at.
    ended: usize,
    last_allocation: Instant,
}

impl Rooms {
    pub(super) fn new(now: Instant) -> Self {
        Self { open: 0, ended: 0, last_allocation: now }
    }

    pub(super) fn allocated(&mut self, now: Instant) {
        self.last_allocation = now;
    }

    pub(super) fn match_opened(&mut self) {
        self.open += 1;
    }

    pub(super) fn match_ended(&mut self) {
        (self.open, self.ended) = (self.open.saturating_sub(1), self.ended + 1);
    }

    /// How far to lower this count. A change that then gets lost is made up for like a room that was never claimed.
    pub(super) fn take_spare(&mut self, count: usize, now: Instant) -> usize {
        let (spare, ended) = (count.saturating_sub(self.open), std::mem::take(&mut self.ended));
        if self.is_quiet(now) { spare } else { spare.min(ended) }
    }

    /// Whether no match is open, and none is expected.
    pub(super) fn is_idle(&self, now: Instant) -> bool {
        self.open == 0 && self.is_quiet(now)
    }

    fn is_quiet(&self, now: Instant) -> bool {
        now >= self.last_allocation + CLAIM_TIME
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_room_is_freed_when_its_match_ends_or_when_nobody_claims_it() {
        let start = Instant::now();
        let (mut rooms, at) = (Rooms::new(start), |seconds| start + Duration::from_secs(seconds));
        rooms.allocated(at(100));
        (0..2).for_each(|_| rooms.match_opened());
        assert_eq!(rooms.take_spare(3, at(101)), 0);
        rooms.match_ended();
        assert_eq!([rooms.take_spare(3, at(102)), rooms.take_spare(2, at(159))], [1, 0]);
        assert_eq!([rooms.take_spare(2, at(160)), rooms.take_spare(1, at(161))], [1, 0]);
        assert!(!rooms.is_idle(at(161)));
        rooms.match_ended();
        assert!(rooms.is_idle(at(162)));
    }

    #[test]
    fn a_match_without_a_room_frees_none_and_no_later_one() {
        let now = Instant::now();
        let mut rooms = Rooms::new(now);
        rooms.match_opened();
        rooms.match_ended();
        assert_eq!([rooms.take_spare(0, now), rooms.take_spare(1, now)], [0, 0]);
        assert!(!rooms.is_idle(now));
    }
}
