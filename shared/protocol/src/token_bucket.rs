//! Token-bucket rate limiting.

use std::time::Duration;

use web_time::Instant;

/// A rate limit: the capacity and the refill rate of a [`TokenBucket`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct RateLimit {
    /// The capacity, which is the most tokens that can be taken at once.
    pub burst: u32,
    /// The time to refill one token.
    pub refill: Duration,
}

impl RateLimit {
    /// A rate of `amount` tokens a second, in bursts of up to `burst`.
    pub const fn per_second(amount: u32, burst: u32) -> Self {
        Self { burst, refill: Duration::from_nanos(1_000_000_000 / amount as u64) }
    }
}

/// Rate limiter that allows bursts of up to [`RateLimit::burst`] tokens.
#[derive(Clone, Copy, Debug)]
pub struct TokenBucket {
    rate: RateLimit,
    /// The time at which the bucket will be full again.
    full_at: Instant,
}

impl TokenBucket {
    /// Creates a full bucket.
    pub fn new(rate: RateLimit, now: Instant) -> Self {
        Self { rate, full_at: now }
    }

    /// Takes `amount` tokens. Returns false, and takes none, if there are too few.
    pub fn take(&mut self, amount: u32, now: Instant) -> bool {
        let full_at = self.full_at.max(now) + self.rate.refill * amount;
        let allowed = full_at <= now + self.rate.refill * self.rate.burst;
        if allowed {
            self.full_at = full_at;
        }
        allowed
    }

    /// Refills `amount` tokens at once.
    pub fn grant(&mut self, amount: u32) {
        self.full_at = self.full_at.checked_sub(self.rate.refill * amount).unwrap_or(self.full_at);
    }

    /// Whether the bucket is full. A full bucket equals a new one, so it need not be stored.
    pub fn is_full(&self, now: Instant) -> bool {
        self.full_at <= now
    }
}
