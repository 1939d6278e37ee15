//! The fixed-timestep clock of an offline match.

use std::time::Duration;

use super::OfflineError;
use crate::platform::Instant;

/// The most time that a stalled game loop catches up on. The rest is dropped, so that the player misses nothing.
const MAX_CATCH_UP: Duration = Duration::from_millis(250);
/// The longest run of steps, after which a match that can't keep up with its clock lets the loop draw a frame.
const MAX_BURST: Duration = Duration::from_millis(100);

/// The source of an offline match's steps. It never changes what a given sequence of turns does.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Pace {
    /// The wall clock, at this multiple of real time, from 0.01 to 1000.
    Clock(f32),
    /// The caller alone, through [`Offline::advance`](super::Offline::advance).
    Stepped,
}

impl Pace {
    /// Normal speed, for human players.
    pub const REAL_TIME: Self = Self::Clock(1.0);
}

/// Fixed-timestep accumulator, which turns elapsed time into due steps.
#[derive(Debug)]
pub(super) struct TickClock {
    /// `None` if no clock sets the pace.
    ticks_per_second: Option<f64>,
    paused_since: Option<Instant>,
    /// The ticks that had elapsed since the last step, as of `updated_at`.
    accumulated_ticks: f64,
    updated_at: Instant,
    /// When the current run of steps began. The time is read only once for each run, so that each has an end.
    burst_start: Option<Instant>,
}

impl TickClock {
    pub(super) fn new() -> Self {
        Self {
            ticks_per_second: None,
            paused_since: None,
            accumulated_ticks: 0.0,
            updated_at: Instant::now(),
            burst_start: None,
        }
    }

    pub(super) fn set_pace(&mut self, pace: Pace, tick_rate: u16) -> Result<(), OfflineError> {
        self.accumulate();
        self.ticks_per_second = match pace {
            Pace::Clock(speed) if (0.01..=1000.0).contains(&speed) => Some(f64::from(speed) * f64::from(tick_rate)),
            Pace::Clock(speed) => return Err(OfflineError::Speed(speed)),
            Pace::Stepped => None,
        };
        self.accumulated_ticks = self.accumulated_ticks.min(1.0);
        Ok(())
    }

    /// Discards the elapsed time, which a game spends on loading before its first poll.
    pub(super) fn restart(&mut self) {
        self.accumulated_ticks = 0.0;
        self.updated_at = Instant::now();
    }

    /// Pauses the clock. Returns false if it was paused already.
    pub(super) fn pause(&mut self) -> bool {
        self.accumulate();
        let was_running = self.paused_since.is_none();
        self.paused_since.get_or_insert(self.updated_at);
        was_running
    }

    /// Ends a pause, and returns how long it lasted, if there was one.
    pub(super) fn unpause(&mut self) -> Option<Duration> {
        self.accumulate();
        self.paused_since.take().map(|since| since.elapsed())
    }

    /// Returns whether a step is due, and if so counts it as taken.
    pub(super) fn take_step(&mut self) -> bool {
        if self.ticks_per_second.is_none() || self.paused_since.is_some() {
            return false;
        }
        match self.burst_start {
            None => self.accumulate(),
            Some(began) if began.elapsed() >= MAX_BURST => self.accumulated_ticks = self.accumulated_ticks.fract(),
            Some(_) => {}
        }
        let is_due = self.accumulated_ticks >= 1.0;
        if is_due {
            self.accumulated_ticks -= 1.0;
            self.burst_start.get_or_insert(self.updated_at);
        } else {
            self.burst_start = None;
        }
        is_due
    }

    pub(super) fn fraction(&self) -> f32 {
        if self.ticks_per_second.is_some() { self.accumulated_at(Instant::now()).min(1.0) as f32 } else { 1.0 }
    }

    /// Adds the elapsed time to the accumulator, and ends the current run of steps.
    fn accumulate(&mut self) {
        let now = Instant::now();
        self.accumulated_ticks = self.accumulated_at(now);
        self.updated_at = now;
        self.burst_start = None;
    }

    fn accumulated_at(&self, now: Instant) -> f64 {
        let Some(rate) = self.ticks_per_second.filter(|_| self.paused_since.is_none()) else {
            return self.accumulated_ticks;
        };
        (self.accumulated_ticks + (now - self.updated_at).as_secs_f64() * rate)
            .min(1.0 + MAX_CATCH_UP.as_secs_f64() * rate)
    }
}
