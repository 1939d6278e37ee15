//! Measures how late turns arrive. A client lacks the host's clock, so the earliest turn of a window counts as on time.

use std::collections::BTreeMap;
use std::time::{Duration, Instant};

/// The width of a histogram bucket.
const BUCKET_WIDTH: Duration = Duration::from_micros(100);
/// The turns in one measuring window. Clocks drift apart, so each window has its own baseline.
const WINDOW_TURNS: usize = 600;

/// A histogram of turn lateness, in buckets of a tenth of a millisecond.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct LatenessHistogram(BTreeMap<u32, u64>);

impl LatenessHistogram {
    /// How many turns were timed.
    pub fn turns(&self) -> u64 {
        self.0.values().sum()
    }

    /// Returns the lateness at a quantile, given in thousandths.
    pub fn permille(&self, permille: u64) -> Duration {
        let mut left = (self.turns() * permille).div_ceil(1000);
        let is_reached = |(_, count): &(&u32, &u64)| {
            left = left.saturating_sub(**count);
            left == 0
        };
        BUCKET_WIDTH * self.0.iter().find(is_reached).map_or(0, |(steps, _)| *steps)
    }

    pub(super) fn merge(&mut self, other: Self) {
        for (steps, count) in other.0 {
            *self.0.entry(steps).or_default() += count;
        }
    }
}

/// Records when turns arrive at one client, and builds their lateness histogram.
#[derive(Debug, Default)]
pub(super) struct TurnTimer {
    arrivals: Vec<Instant>,
    lateness: LatenessHistogram,
}

impl TurnTimer {
    pub(super) fn record_arrival(&mut self, now: Instant, period: Duration) {
        self.arrivals.push(now);
        if self.arrivals.len() == WINDOW_TURNS {
            self.close_window(period);
        }
    }

    /// Adds the current window to the histogram. Call it when the host's clock restarts, as after a pause.
    pub(super) fn close_window(&mut self, period: Duration) {
        // Shifts each arrival by the turn periods that remain in the window, so that arrivals can be compared.
        let aligned = self.arrivals.drain(..).rev().zip(0..).map(|(at, turns_left)| at + period * turns_left);
        let aligned: Vec<Instant> = aligned.collect();
        let Some(&earliest) = aligned.iter().min().filter(|_| !period.is_zero()) else { return };
        for at in aligned {
            *self.lateness.0.entry((at - earliest).as_nanos().div_ceil(BUCKET_WIDTH.as_nanos()) as u32).or_default() +=
                1;
        }
    }

    pub(super) fn finish(mut self, period: Duration) -> LatenessHistogram {
        self.close_window(period);
        self.lateness
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_late_turn_counts_and_a_pause_does_not() {
        let (start, period, mut timer) = (Instant::now(), Duration::from_millis(50), TurnTimer::default());
        for turn in 0..100 {
            let late_ms = [(0, 7), (40, 20)].iter().find(|late| late.0 == turn).map_or(0, |late| late.1);
            let pause_ms = if turn >= 60 { 9000 } else { 0 };
            if turn == 60 {
                timer.close_window(period);
            }
            timer.record_arrival(start + period * turn + Duration::from_millis(late_ms + pause_ms), period);
        }
        let lateness = timer.finish(period);
        assert_eq!([500, 980, 990, 1000].map(|permille| lateness.permille(permille).as_millis()), [0, 0, 7, 20]);
        assert_eq!(lateness.turns(), 100);
    }
}
