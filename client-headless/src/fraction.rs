//! How far a client is between two ticks.

use std::collections::VecDeque;
use std::time::{Duration, Instant};

use phalanx_protocol::ClientEvent;

/// How many of the last ticks' lengths the next one's is judged by. A host may run at any speed.
const WINDOW_TICKS: usize = 15;

/// A value that runs from 0 at a step to 1 when the next is expected.
///
/// A pause does not stop it short of 1, since the last turns can arrive behind the news of that pause.
#[derive(Debug)]
pub(crate) struct Fraction {
    /// The value at `from`. It is 1 at `until`.
    start: f32,
    from: Instant,
    until: Instant,
    last_step: Option<Instant>,
    lengths: VecDeque<Duration>,
    period: Duration,
}

impl Fraction {
    pub(crate) fn new(now: Instant) -> Self {
        let (lengths, period) = (VecDeque::new(), Duration::ZERO);
        Self { start: 1.0, from: now, until: now, last_step: None, lengths, period }
    }

    /// Sets the pace that holds until one has been seen.
    pub(crate) fn assume_rate(&mut self, tick_rate: u16) {
        self.period = Duration::from_secs(1) / tick_rate.into();
    }

    pub(crate) fn at(&self, now: Instant) -> f32 {
        match () {
            () if now >= self.until => 1.0,
            () if now <= self.from => self.start,
            () => {
                let done = (now - self.from).div_duration_f32(self.until - self.from);
                (self.start + (1.0 - self.start) * done).min(1.0)
            }
        }
    }

    /// Takes note of an event that is being polled. `due` is the time that the jitter buffer gave it.
    pub(crate) fn follow(&mut self, event: &ClientEvent, due: Option<Instant>, now: Instant) {
        match event {
            // Counting from when it was due keeps the frames' own timing out of the value.
            ClientEvent::Turn(..) => self.stepped(due.unwrap_or(now)),
            ClientEvent::Snapshot { .. } => (self.start, self.last_step) = (1.0, None),
            // The time across a pause is no tick's length.
            ClientEvent::Status(_) | ClientEvent::Disconnected => self.last_step = None,
            _ => {}
        }
    }

    /// The next turn has come, and is held until this time.
    pub(crate) fn expect(&mut self, due: Instant, now: Instant) {
        if due != self.until {
            (self.start, self.from, self.until) = (self.at(now), now, due);
        }
    }

    fn stepped(&mut self, at: Instant) {
        // Turns of a catch-up come all at once, which says nothing of the pace.
        let length = self.last_step.replace(at).map(|last| at.saturating_duration_since(last));
        if let Some(length) = length.filter(|&length| length >= Duration::from_millis(1)) {
            self.lengths.push_back(length);
            self.lengths.drain(..self.lengths.len().saturating_sub(WINDOW_TICKS));
            let (mut lengths, middle) = (Vec::from(self.lengths.clone()), (self.lengths.len() - 1) / 2);
            self.period = *lengths.select_nth_unstable(middle).1;
        }
        (self.start, self.from, self.until) = (0.0, at, at + self.period);
    }
}
