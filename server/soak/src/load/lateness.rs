//! How late turns arrive. A client doesn't have the host's clock, so the earliest turn of a stretch counts as on time.

use std::collections::BTreeMap;
use std::time::{Duration, Instant};

const STEP: Duration = Duration::from_micros(100);
/// Clocks drift apart, so each stretch of this many turns has its own earliest.
const STRETCH_TURNS: usize = 600;

/// How many turns were how late, to a tenth of a millisecond.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Lateness(BTreeMap<u32, u64>);

impl Lateness {
    /// How many turns were timed.
    pub fn turns(&self) -> u64 {
        self.0.values().sum()
    }

    /// What this many thousandths of the turns were late by at most.
    pub fn permille(&self, permille: u64) -> Duration {
        let mut left = (self.turns() * permille).div_ceil(1000);
        let is_reached = |(_, count): &(&u32, &u64)| {
            left = left.saturating_sub(**count);
            left == 0
        };
        STEP * self.0.iter().find(is_reached).map_or(0, |(steps, _)| *steps)
    }

    pub(super) fn merge(&mut self, other: Self) {
        other.0.into_iter().for_each(|(steps, count)| *self.0.entry(steps).or_default() += count);
    }
}

/// Times the turns of one client.
#[derive(Debug, Default)]
pub(super) struct Stopwatch {
    arrivals: Vec<Instant>,
    lateness: Lateness,
}

impl Stopwatch {
    pub(super) fn arrived(&mut self, now: Instant, period: Duration) {
        self.arrivals.push(now);
        if self.arrivals.len() == STRETCH_TURNS {
            self.close_stretch(period);
        }
    }

    /// To be called when the host's clock starts anew, as after a pause.
    pub(super) fn close_stretch(&mut self, period: Duration) {
        // Each moved on to when the last was due, so that they can be compared.
        let levelled = self.arrivals.drain(..).rev().zip(0..).map(|(at, turns_left)| at + period * turns_left);
        let levelled: Vec<Instant> = levelled.collect();
        let Some(&earliest) = levelled.iter().min().filter(|_| !period.is_zero()) else { return };
        for at in levelled {
            *self.lateness.0.entry((at - earliest).as_nanos().div_ceil(STEP.as_nanos()) as u32).or_default() += 1;
        }
    }

    pub(super) fn finish(mut self, period: Duration) -> Lateness {
        self.close_stretch(period);
        self.lateness
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_late_turn_counts_and_a_pause_does_not() {
        let (start, period, mut watch) = (Instant::now(), Duration::from_millis(50), Stopwatch::default());
        for turn in 0..100 {
            let late_ms = [(0, 7), (40, 20)].iter().find(|late| late.0 == turn).map_or(0, |late| late.1);
            let pause_ms = if turn >= 60 { 9000 } else { 0 };
            if turn == 60 {
                watch.close_stretch(period);
            }
            watch.arrived(start + period * turn + Duration::from_millis(late_ms + pause_ms), period);
        }
        let lateness = watch.finish(period);
        assert_eq!([500, 980, 990, 1000].map(|permille| lateness.permille(permille).as_millis()), [0, 0, 7, 20]);
        assert_eq!(lateness.turns(), 100);
    }
}
