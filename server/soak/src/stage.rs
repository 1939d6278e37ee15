//! What a match's host and its clients share.

use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use tokio::time::Instant;

use crate::plan::Plan;
use crate::testimony::Diary;
use crate::{InjectedBug, Net, Network, SimulatedDisk};

/// What the host's side and the clients share.
pub(crate) struct Stage {
    pub(crate) plan: Plan,
    pub(crate) network: Option<Network>,
    pub(crate) disk: Arc<SimulatedDisk>,
    diaries: Mutex<Vec<Diary>>,
    ended_at: OnceLock<Instant>,
}

impl Stage {
    pub(crate) fn new(plan: &Plan) -> Self {
        let disk =
            if plan.plant == Some(InjectedBug::EarlyTurn) { SimulatedDisk::lazy() } else { SimulatedDisk::default() };
        Self {
            plan: plan.clone(),
            network: (plan.net != Net::Quic).then(|| Network::new(plan.setup.seed)),
            disk: Arc::new(disk),
            diaries: Mutex::new(vec![Diary::default(); plan.parts.len()]),
            ended_at: OnceLock::new(),
        }
    }

    pub(crate) fn diary<T>(&self, number: u8, write: impl FnOnce(&mut Diary) -> T) -> T {
        write(&mut self.diaries.lock().unwrap_or_else(PoisonError::into_inner)[usize::from(number)])
    }

    /// Notes that the match has ended, and says whether that is news.
    pub(crate) fn end(&self) -> bool {
        self.ended_at.set(Instant::now()).is_ok()
    }

    pub(crate) fn ended_at(&self) -> Option<Instant> {
        self.ended_at.get().copied()
    }
}
