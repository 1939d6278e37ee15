//! A match's clock and its random number generator.

use bevy_ecs::prelude::Resource;
use bincode::{Decode, Encode};
use phalanx_lockstep::Tick;
use phalanx_math::{Fx, Rng};
use serde::Serialize;

/// The simulation clock: the current tick and the tick rate. A simulation has no other source of time.
#[derive(Resource, Clone, Copy, Debug, PartialEq, Eq, Encode, Decode, Serialize)]
pub struct Clock {
    pub(crate) tick: Tick,
    pub(crate) rate: u16,
}

impl Clock {
    /// The current tick. During a step, the tick that the step starts from.
    pub fn tick(self) -> Tick {
        self.tick
    }

    /// Ticks a second.
    pub fn rate(self) -> u16 {
        self.rate
    }

    /// The nearest whole number of ticks to a time in seconds, and at least one.
    pub fn ticks(self, seconds: Fx) -> u32 {
        let scaled = i64::from(seconds.to_bits()) * i64::from(self.rate) + i64::from(Fx::HALF.to_bits());
        (scaled >> Fx::FRACTION_BITS).max(1) as u32
    }

    /// Whether periodic work, done every `period_ticks`, is due for `key` in this tick. Different keys spread the work
    /// over the ticks. This has nothing to do with lockstep turns.
    #[inline]
    pub fn is_turn_of(self, key: u32, period_ticks: u32) -> bool {
        self.tick.0.wrapping_add(key).is_multiple_of(period_ticks)
    }
}

/// The match's random number generator. Draw from it in id order, never in the order of a query.
#[derive(Resource, Clone, Debug, Encode, Decode, Serialize)]
pub struct Dice(pub Rng);
