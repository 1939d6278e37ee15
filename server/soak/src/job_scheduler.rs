//! The seeded timing of a host's worker threads.

use std::sync::{Mutex, PoisonError};
use std::time::Duration;

use phalanx_host::JobScheduler;
use phalanx_math::Rng;

/// Longer than a tick, so that requests pile up behind a job. A killed host's jobs are over well before the next host starts.
const MAX_DELAY_MS: u32 = 60;

/// A [`JobScheduler`] that delays some jobs by a random virtual time.
#[derive(Debug)]
pub(crate) struct SeededScheduler {
    rng: Mutex<Rng>,
    are_matches_heavy: bool,
}

impl SeededScheduler {
    pub(crate) fn new(seed: u64) -> Self {
        let mut rng = Rng::stream(seed, u64::from_le_bytes(*b"jobtimes"));
        Self { are_matches_heavy: rng.chance(1, 2), rng: Mutex::new(rng) }
    }
}

impl JobScheduler for SeededScheduler {
    fn schedule(&self, run: Box<dyn FnOnce() + Send>) {
        let mut rng = self.rng.lock().unwrap_or_else(PoisonError::into_inner);
        let delay_ms = if rng.chance(1, 4) { rng.below(MAX_DELAY_MS) } else { 0 };
        tokio::spawn(async move {
            tokio::time::sleep(Duration::from_millis(delay_ms.into())).await;
            run();
        });
    }

    fn are_matches_heavy(&self) -> bool {
        self.are_matches_heavy
    }
}
