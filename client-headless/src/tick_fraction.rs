//! The interpolation factor between two ticks of an online match.

use std::collections::VecDeque;
use std::time::Duration;

use phalanx_protocol::ClientEvent;
use web_time::Instant;

/// How many recent tick intervals are used to estimate the next one. A host may run at any speed.
const WINDOW_TICKS: usize = 15;

/// Estimator of the interpolation factor, which runs from 0 at a step to 1 when the next is expected.
///
/// A pause does not stop it short of 1, since the last turns can arrive after the notice of that pause.
#[derive(Debug)]
pub(crate) struct TickFraction {
    /// The value at `from`. It is 1 at `until`.
    start: f32,
    from: Instant,
    until: Instant,
    last_step: Option<Instant>,
    /// The latest intervals between steps.
    intervals: VecDeque<Duration>,
    /// The expected interval: the median of `intervals`.
    period: Duration,
}

impl TickFraction {
    pub(crate) fn new(now: Instant) -> Self {
        Self { start: 1.0, from: now, until: now, last_step: None, intervals: VecDeque::new(), period: Duration::ZERO }
    }

    /// Sets the tick rate to assume until an interval has been measured.
    pub(crate) fn assume_rate(&mut self, tick_rate: u16) {
        self.period = Duration::from_secs(1) / tick_rate.into();
    }

    /// Returns the factor at `now`.
    pub(crate) fn at(&self, now: Instant) -> f32 {
        if now >= self.until {
            return 1.0;
        }
        if now <= self.from {
            return self.start;
        }
        let done = (now - self.from).div_duration_f32(self.until - self.from);
        (self.start + (1.0 - self.start) * done).min(1.0)
    }

    /// Updates the estimate for an event that is being polled. `due` is its release time from the jitter buffer.
    pub(crate) fn on_event(&mut self, event: &ClientEvent, due: Option<Instant>, now: Instant) {
        match event {
            // Counting from when it was due keeps the frames' own timing out of the value.
            ClientEvent::Turn(..) => self.on_step(due.unwrap_or(now)),
            ClientEvent::Snapshot { .. } => {
                self.start = 1.0;
                self.last_step = None;
            }
            // An interval that spans a pause is not a tick's length.
            ClientEvent::Status(_) | ClientEvent::Disconnected => self.last_step = None,
            _ => {}
        }
    }

    /// Makes the factor reach 1 at `due`, when the jitter buffer will release the next turn.
    pub(crate) fn set_next_step(&mut self, due: Instant, now: Instant) {
        if due != self.until {
            self.start = self.at(now);
            self.from = now;
            self.until = due;
        }
    }

    fn on_step(&mut self, at: Instant) {
        // While catching up, turns come all at once, which says nothing about the tick rate.
        let interval = self.last_step.replace(at).map(|last| at.saturating_duration_since(last));
        if let Some(interval) = interval.filter(|&interval| interval >= Duration::from_millis(1)) {
            self.intervals.push_back(interval);
            self.intervals.drain(..self.intervals.len().saturating_sub(WINDOW_TICKS));
            let mut intervals = Vec::from(self.intervals.clone());
            let middle = (intervals.len() - 1) / 2;
            self.period = *intervals.select_nth_unstable(middle).1;
        }
        self.start = 0.0;
        self.from = at;
        self.until = at + self.period;
    }
}
