//! The matches' CPU load, which decides where each is simulated and whether another fits.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::{Duration, Instant};

use phalanx_lockstep::cpu;

/// A tick that usually costs more than this would make the small matches behind it late.
const HEAVY_TICK_COST: Duration = Duration::from_millis(2);
/// The tick cost assumed until a match has been measured: that of a usual one-on-one. Its connections are added to it.
const DEFAULT_TICK_COST: Duration = Duration::from_micros(200);
/// QUIC's CPU time for each connection and tick.
const CONNECTION_TICK_COST: Duration = Duration::from_micros(50);

/// The processor time that all of a host's matches take in a second, in nanoseconds.
#[derive(Clone, Debug, Default)]
pub(crate) struct TotalCpuLoad(Arc<AtomicU64>);

impl TotalCpuLoad {
    /// The load, in hundredths of one core.
    pub(crate) fn percent(&self) -> u64 {
        self.0.load(Relaxed) / 10_000_000
    }
}

/// The time that simulating one tick took.
#[derive(Clone, Copy, Debug)]
pub(crate) struct TickTime {
    /// Summed over all threads that worked on it.
    pub(crate) cpu: Duration,
    pub(crate) wall: Duration,
}

impl TickTime {
    pub(crate) fn measure<T>(tick: impl FnOnce() -> T) -> (T, Self) {
        let began = Instant::now();
        let (result, cpu) = cpu::measure(tick);
        (result, Self { cpu, wall: began.elapsed() })
    }
}

/// One match's share of the total, for as long as it lasts.
#[derive(Debug)]
pub(crate) struct CpuLoad {
    total: TotalCpuLoad,
    /// This match's part of `total`.
    counted_ns: u64,
    turns_a_second: u64,
    /// A moving average over about 16 ticks.
    tick: TickTime,
}

impl CpuLoad {
    /// Adds a match to the total. A lobby counts as if it were running, or a host could open more than it can run.
    pub(crate) fn new(total: &TotalCpuLoad, turns_a_second: u32, seats: usize) -> Self {
        let mut cpu_load = Self {
            total: total.clone(),
            counted_ns: 0,
            turns_a_second: turns_a_second.into(),
            tick: TickTime { cpu: DEFAULT_TICK_COST, wall: DEFAULT_TICK_COST },
        };
        cpu_load.update_total(seats);
        cpu_load
    }

    pub(crate) fn record_tick(&mut self, time: TickTime, connections: usize) {
        self.tick =
            TickTime { cpu: (self.tick.cpu * 15 + time.cpu) / 16, wall: (self.tick.wall * 15 + time.wall) / 16 };
        self.update_total(connections);
    }

    pub(crate) fn is_heavy(&self) -> bool {
        self.tick.cpu > HEAVY_TICK_COST
    }

    /// Removes the match from the total, once it simulates no more ticks.
    pub(crate) fn end(&mut self) {
        self.turns_a_second = 0;
        self.update_total(0);
    }

    /// Updates the total. However far behind a match is, it takes no more cores than its ticks keep busy.
    fn update_total(&mut self, connections: usize) {
        let tick_cost_ns = (self.tick.cpu + CONNECTION_TICK_COST * connections as u32).as_nanos() as u64;
        let cores = self.tick.cpu.div_duration_f64(self.tick.wall).max(1.0);
        let load_ns = tick_cost_ns.saturating_mul(self.turns_a_second).min((cores * 1e9) as u64);
        self.total.0.fetch_add(load_ns.wrapping_sub(self.counted_ns), Relaxed);
        self.counted_ns = load_ns;
    }
}

impl Drop for CpuLoad {
    fn drop(&mut self) {
        self.end();
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_tick_that_waits_costs_no_cpu_time() {
        let ((), time) = TickTime::measure(|| std::thread::sleep(Duration::from_millis(100)));
        assert!(time.cpu < time.wall / 2, "{time:?}");
    }

    fn millis(cpu: u64, wall: u64) -> TickTime {
        TickTime { cpu: Duration::from_millis(cpu), wall: Duration::from_millis(wall) }
    }

    #[test]
    fn a_match_that_is_behind_counts_for_the_cores_that_it_keeps_busy() {
        for (time, percent) in [(millis(200, 200), 100), (millis(200, 900), 100), (millis(301, 100), 300)] {
            let total = TotalCpuLoad::default();
            let mut cpu_load = CpuLoad::new(&total, 20, 2);
            (0..400).for_each(|_| cpu_load.record_tick(time, 2));
            assert!(total.percent().abs_diff(percent) <= 1, "{time:?}: {}", total.percent());
        }
    }

    #[test]
    fn a_match_counts_for_what_its_ticks_cost_until_it_is_gone() {
        let total = TotalCpuLoad::default();
        let lobbies: Vec<CpuLoad> = (0..50).map(|_| CpuLoad::new(&total, 20, 2)).collect();
        assert_eq!(total.percent(), 30);
        let mut huge = CpuLoad::new(&total, 20, 2);
        huge.record_tick(millis(10, 10), 2);
        assert!(!huge.is_heavy(), "one slow tick is not enough");
        (0..200).for_each(|_| huge.record_tick(millis(20, 20), 2));
        assert_eq!((huge.is_heavy(), total.percent()), (true, 70));
        drop((lobbies, huge));
        assert_eq!(total.0.load(Relaxed), 0);
    }
}
