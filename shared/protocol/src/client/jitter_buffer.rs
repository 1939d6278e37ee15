//! The jitter buffer, which delivers unevenly arriving turns at an even pace.
//!
//! A turn's *lag* is its arrival time minus its arrival time on an ideal connection. Turns are held until the lag that
//! nearly all recent ones stayed within. The buffer moves to that target by stretching or squeezing each tick a little.

use std::collections::VecDeque;
use std::time::Duration;

use web_time::Instant;

use crate::limits::MAX_BUFFER_DELAY;

/// The number of recent turns whose lags are kept.
const WINDOW_TURNS: usize = 400;
/// One turn in this many may arrive after it is due.
const LATE_ONE_IN: usize = 200;
const STRETCH_PERCENT: i64 = 10;
const SQUEEZE_PERCENT: i64 = 2;
const MAX_DELAY_NS: i64 = MAX_BUFFER_DELAY.as_nanos() as i64;

/// Adaptive jitter buffer. It only computes when each turn is due; the session holds the turns.
#[derive(Debug)]
pub(super) struct JitterBuffer {
    period_ns: i64,
    /// A turn and its arrival, from which lags are counted.
    origin: Option<(u64, Instant)>,
    last_arrival: Option<Instant>,
    lags_ns: VecDeque<i64>,
    /// The smallest recent lag.
    min_lag_ns: i64,
    /// The lag that nearly all recent turns stayed within.
    target_lag_ns: i64,
    /// The lag at which turns are delivered now. It moves towards the target.
    current_lag_ns: i64,
    /// The schedule is [fixed](Self::fix_schedule).
    is_fixed: bool,
}

impl JitterBuffer {
    /// Creates a buffer for turns that are `period_ns` apart. With a period of 0, it holds nothing back.
    pub(super) fn new(period_ns: u32) -> Self {
        Self {
            period_ns: period_ns.into(),
            origin: None,
            last_arrival: None,
            lags_ns: VecDeque::new(),
            min_lag_ns: 0,
            target_lag_ns: 0,
            current_lag_ns: 0,
            is_fixed: false,
        }
    }

    /// Forgets the schedule, because the host's clock has been stopped.
    pub(super) fn reset(&mut self) {
        *self = Self::new(self.period_ns as u32);
    }

    /// Delivers the turns from `turn` on one period apart, however early they arrive. Only the first call counts.
    pub(super) fn fix_schedule(&mut self, turn: u64, now: Instant) {
        if self.period_ns > 0 && !self.is_fixed {
            let origin = Some((turn, self.due(turn).map_or(now, |due| due.clamp(now, now + MAX_BUFFER_DELAY))));
            *self = Self { origin, is_fixed: true, ..Self::new(self.period_ns as u32) };
        }
    }

    pub(super) fn is_fixed(&self) -> bool {
        self.is_fixed
    }

    /// Records that the turns `first..end` arrived together.
    pub(super) fn record_arrival(&mut self, first: u64, end: u64, now: Instant) {
        if self.period_ns == 0 || self.is_fixed || first == end {
            return;
        }
        // An outage or a catch-up says nothing about jitter, and the host's clock may have moved meanwhile.
        let silence = self.last_arrival.map_or(Duration::ZERO, |last| now.saturating_duration_since(last));
        let is_backlog = (end - first - 1) as i64 > MAX_DELAY_NS / self.period_ns;
        if is_backlog || silence > 2 * MAX_BUFFER_DELAY {
            self.reset();
        }
        self.last_arrival = Some(now);
        let first = if self.origin.is_none() { end - 1 } else { first };
        let (origin_turn, origin) = *self.origin.get_or_insert((first, now));
        let since_ns = now.saturating_duration_since(origin).as_nanos() as i64;
        self.lags_ns.extend((first..end).map(|turn| since_ns - (turn as i64 - origin_turn as i64) * self.period_ns));
        self.lags_ns.drain(..self.lags_ns.len().saturating_sub(WINDOW_TURNS));

        self.min_lag_ns = self.lags_ns.iter().copied().min().unwrap_or(0);
        let max_lag_ns = self.min_lag_ns + MAX_DELAY_NS;
        let mut lags_ns: Vec<i64> = self.lags_ns.iter().copied().filter(|&lag_ns| lag_ns <= max_lag_ns).collect();
        let rank = lags_ns.len() - 1 - lags_ns.len() / LATE_ONE_IN;
        self.target_lag_ns = *lags_ns.select_nth_unstable(rank).1;
        self.current_lag_ns = self.current_lag_ns.clamp(self.min_lag_ns, max_lag_ns);
    }

    /// When a turn is to be simulated. `None` for at once.
    pub(super) fn due(&self, turn: u64) -> Option<Instant> {
        let (origin_turn, origin) = self.origin?;
        let after_ns = (turn as i64 - origin_turn as i64) * self.period_ns + self.current_lag_ns;
        Some(origin + Duration::from_nanos(after_ns.try_into().ok()?))
    }

    /// Records that a turn was delivered, and moves the delay one step towards its target.
    pub(super) fn record_delivery(&mut self) {
        let squeeze_ns = self.period_ns * SQUEEZE_PERCENT / 100;
        let stretch_ns = self.period_ns * STRETCH_PERCENT / 100;
        self.current_lag_ns += (self.target_lag_ns - self.current_lag_ns).clamp(-squeeze_ns, stretch_ns);
    }

    /// How long the quickest turns are held.
    pub(super) fn delay(&self) -> Duration {
        Duration::from_nanos((self.current_lag_ns - self.min_lag_ns).max(0) as u64)
    }
}
