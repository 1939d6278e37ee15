//! How much of the machine the matches take, which decides where each is simulated and whether another fits.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::Duration;

/// A tick that usually costs more than this would make the small matches behind it late.
const HEAVY: Duration = Duration::from_millis(2);
/// What a match counts for before it has been measured: a usual one-on-one, and its connections.
const USUAL_TICK: Duration = Duration::from_micros(200);
/// What QUIC costs for a connection and a tick.
const CONNECTION_TICK: Duration = Duration::from_micros(50);

/// The processor time that all of a host's matches take in a second, in nanoseconds.
#[derive(Clone, Debug, Default)]
pub(crate) struct TotalEffort(Arc<AtomicU64>);

impl TotalEffort {
    /// In hundredths of one core.
    pub(crate) fn percent(&self) -> u64 {
        self.0.load(Relaxed) / 10_000_000
    }
}

/// One match's share of the total, for as long as it lasts.
#[derive(Debug)]
pub(crate) struct Effort {
    total: TotalEffort,
    counted_ns: u64,
    turns_a_second: u64,
    /// A moving average over about 16 ticks.
    tick: Duration,
}

impl Effort {
    /// A lobby counts as if it were running, or a host could promise more than it can start.
    pub(crate) fn new(total: &TotalEffort, turns_a_second: u32, seats: usize) -> Self {
        let mut effort =
            Self { total: total.clone(), counted_ns: 0, turns_a_second: turns_a_second.into(), tick: USUAL_TICK };
        effort.count(seats);
        effort
    }

    pub(crate) fn note_tick(&mut self, cost: Duration, connections: usize) {
        self.tick = (self.tick * 15 + cost) / 16;
        self.count(connections);
    }

    pub(crate) fn is_heavy(&self) -> bool {
        self.tick > HEAVY
    }

    /// The match takes no more steps.
    pub(crate) fn end(&mut self) {
        self.turns_a_second = 0;
        self.count(0);
    }

    /// A match is simulated on one thread at a time, so however far behind it is, it takes no more than a core.
    fn count(&mut self, connections: usize) {
        let tick_ns = (self.tick + CONNECTION_TICK * connections as u32).as_nanos() as u64;
        let now_ns = tick_ns.saturating_mul(self.turns_a_second).min(1_000_000_000);
        self.total.0.fetch_add(now_ns.wrapping_sub(std::mem::replace(&mut self.counted_ns, now_ns)), Relaxed);
    }
}

impl Drop for Effort {
    fn drop(&mut self) {
        self.end();
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_match_counts_for_what_its_ticks_cost_until_it_is_gone() {
        let total = TotalEffort::default();
        let lobbies: Vec<Effort> = (0..50).map(|_| Effort::new(&total, 20, 2)).collect();
        assert_eq!(total.percent(), 30);
        let mut huge = Effort::new(&total, 20, 2);
        huge.note_tick(Duration::from_millis(10), 2);
        assert!(!huge.is_heavy(), "one slow tick is not enough");
        (0..200).for_each(|_| huge.note_tick(Duration::from_millis(20), 2));
        assert_eq!((huge.is_heavy(), total.percent()), (true, 70));
        drop((lobbies, huge));
        assert_eq!(total.0.load(Relaxed), 0);
    }
}
