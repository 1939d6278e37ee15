//! The state that a match's driver and its clients share.

use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};

use tokio::time::Instant;

use crate::observations::ClientLog;
use crate::plan::MatchPlan;
use crate::{Coverage, InjectedBug, NetworkProfile, SimulatedDisk, SimulatedNetwork};

/// The plan, the simulated network and disk, and the client logs of one match, shared by its driver and its clients.
pub(crate) struct MatchContext {
    pub(crate) plan: MatchPlan,
    /// `None` if the match runs on real sockets.
    pub(crate) network: Option<SimulatedNetwork>,
    pub(crate) disk: Arc<SimulatedDisk>,
    client_logs: Mutex<Vec<ClientLog>>,
    coverage: Mutex<Coverage>,
    ended_at: OnceLock<Instant>,
}

impl MatchContext {
    pub(crate) fn new(plan: &MatchPlan) -> Self {
        let disk = if plan.injected_bug == Some(InjectedBug::EarlyTurn) {
            SimulatedDisk::write_behind()
        } else {
            SimulatedDisk::default()
        };
        Self {
            plan: plan.clone(),
            network: (plan.net != NetworkProfile::Quic).then(|| SimulatedNetwork::new(plan.seed)),
            disk: Arc::new(disk),
            client_logs: Mutex::new(vec![ClientLog::default(); plan.participants.len()]),
            coverage: Mutex::default(),
            ended_at: OnceLock::new(),
        }
    }

    /// Calls `write` with the log of one client.
    pub(crate) fn with_log<T>(&self, number: u8, write: impl FnOnce(&mut ClientLog) -> T) -> T {
        write(&mut self.client_logs.lock().unwrap_or_else(PoisonError::into_inner)[usize::from(number)])
    }

    /// The counts of the faults, restores and repairs so far.
    pub(crate) fn coverage(&self) -> MutexGuard<'_, Coverage> {
        self.coverage.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Records the time at which the match ended. Returns false if it had been recorded already.
    pub(crate) fn end(&self) -> bool {
        self.ended_at.set(Instant::now()).is_ok()
    }

    pub(crate) fn ended_at(&self) -> Option<Instant> {
        self.ended_at.get().copied()
    }
}
