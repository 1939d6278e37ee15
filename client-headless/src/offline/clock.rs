//! When an offline match takes its steps.

use std::time::Duration;

use tokio::time::Instant;

use super::OfflineError;

/// A loop that was held up makes good this much. The rest is lost, so that the player misses nothing.
const MAX_DEBT: Duration = Duration::from_millis(250);
/// A match that can't keep up with its clock lets the loop draw a frame after this long.
const MAX_BURST: Duration = Duration::from_millis(100);

/// What moves an offline match on. It never changes what a given sequence of turns does.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Pace {
    /// The wall clock, at this multiple of real time, from 0.01 to 1000.
    Clock(f32),
    /// The caller alone, through [`Offline::advance`](super::Offline::advance).
    Stepped,
}

impl Pace {
    /// The pace for people.
    pub const REAL_TIME: Self = Self::Clock(1.0);
}

#[derive(Debug)]
pub(super) struct Clock {
    /// `None` if no clock sets the pace.
    ticks_a_second: Option<f64>,
    paused_since: Option<Instant>,
    /// The ticks that had passed since the last step, at `read_at`.
    owed: f64,
    read_at: Instant,
    /// When the run of steps began that is being polled. The clock is read once for each, so that each has an end.
    burst: Option<Instant>,
}

impl Clock {
    pub(super) fn new() -> Self {
        Self { ticks_a_second: None, paused_since: None, owed: 0.0, read_at: Instant::now(), burst: None }
    }

    pub(super) fn set_pace(&mut self, pace: Pace, tick_rate: u16) -> Result<(), OfflineError> {
        self.read();
        self.ticks_a_second = match pace {
            Pace::Clock(speed) if (0.01..=1000.0).contains(&speed) => Some(f64::from(speed) * f64::from(tick_rate)),
            Pace::Clock(speed) => return Err(OfflineError::Speed(speed)),
            Pace::Stepped => None,
        };
        self.owed = self.owed.min(1.0);
        Ok(())
    }

    /// Forgets the time that has passed, which a game spends on loading before its first poll.
    pub(super) fn restart(&mut self) {
        (self.owed, self.read_at) = (0.0, Instant::now());
    }

    /// False if it was paused already.
    pub(super) fn pause(&mut self) -> bool {
        self.read();
        let was_running = self.paused_since.is_none();
        self.paused_since.get_or_insert(self.read_at);
        was_running
    }

    /// How long the pause lasted, if there was one.
    pub(super) fn unpause(&mut self) -> Option<Duration> {
        self.read();
        self.paused_since.take().map(|since| since.elapsed())
    }

    /// Whether a step is due. It then counts as taken.
    pub(super) fn take_step(&mut self) -> bool {
        if self.ticks_a_second.is_none() || self.paused_since.is_some() {
            return false;
        }
        match self.burst {
            None => self.read(),
            Some(began) if began.elapsed() >= MAX_BURST => self.owed = self.owed.fract(),
            Some(_) => {}
        }
        let is_due = self.owed >= 1.0;
        self.owed -= f64::from(is_due);
        self.burst = is_due.then(|| self.burst.unwrap_or(self.read_at));
        is_due
    }

    pub(super) fn fraction(&self) -> f32 {
        if self.ticks_a_second.is_some() { self.owed_at(Instant::now()).min(1.0) as f32 } else { 1.0 }
    }

    fn read(&mut self) {
        let now = Instant::now();
        (self.owed, self.read_at, self.burst) = (self.owed_at(now), now, None);
    }

    fn owed_at(&self, now: Instant) -> f64 {
        let Some(rate) = self.ticks_a_second.filter(|_| self.paused_since.is_none()) else { return self.owed };
        (self.owed + (now - self.read_at).as_secs_f64() * rate).min(1.0 + MAX_DEBT.as_secs_f64() * rate)
    }
}
