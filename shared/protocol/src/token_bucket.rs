//! Limits on how often something may happen.

use std::time::Duration;

use web_time::Instant;

/// How much is allowed at once, and how quickly that comes back.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Rate {
    /// How much may be taken at once.
    pub burst: u32,
    /// How long one unit takes to come back.
    pub refill: Duration,
}

impl Rate {
    /// `amount` a second, and up to `burst` at once.
    pub const fn per_second(amount: u32, burst: u32) -> Self {
        Self { burst, refill: Duration::from_nanos(1_000_000_000 / amount as u64) }
    }
}

/// A token bucket.
#[derive(Clone, Copy, Debug)]
pub struct TokenBucket {
    rate: Rate,
    /// When all that has been taken will have come back.
    full_at: Instant,
}

impl TokenBucket {
    /// A full one.
    pub fn new(rate: Rate, now: Instant) -> Self {
        Self { rate, full_at: now }
    }

    /// Takes `amount`, or nothing if there is less than that.
    pub fn take(&mut self, amount: u32, now: Instant) -> bool {
        let full_at = self.full_at.max(now) + self.rate.refill * amount;
        let allowed = full_at <= now + self.rate.refill * self.rate.burst;
        if allowed {
            self.full_at = full_at;
        }
        allowed
    }

    /// Gives some back early.
    pub fn grant(&mut self, amount: u32) {
        self.full_at = self.full_at.checked_sub(self.rate.refill * amount).unwrap_or(self.full_at);
    }

    /// Whether it is as good as new, and so need not be remembered.
    pub fn is_full(&self, now: Instant) -> bool {
        self.full_at <= now
    }
}
