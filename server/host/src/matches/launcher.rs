//! Opening matches, and starting their tasks.

use std::sync::atomic::{AtomicU16, Ordering};
use std::sync::{Arc, Mutex, PoisonError};

use phalanx_lockstep::Game;
use phalanx_protocol::{HostUrl, MatchId};
use tokio::sync::mpsc;
use tokio::task::JoinSet;
use tokio::time::Instant;
use tracing::{Instrument, debug_span, warn};

use crate::matches::cpu_load::CpuLoad;
use crate::matches::open::{HostContext, OpenedMatch};
use crate::matches::registry::MatchHandle;
use crate::matches::task::MatchTask;
use crate::net::peer_event::inboxes;
use crate::thread_pool::ThreadPools;
use crate::{HostError, HostLimits, HostLoad, HostedMatch, Lobby, MatchConfig, Metric, WorkerThreads};

/// The step from one match's phase offset to the next one's. It is 2¹⁶ over the golden ratio, which spreads any number
/// of offsets evenly over a tick.
const PHASE_OFFSET_STEP: u16 = 40_503;
/// Phase offsets are rounded down to an eighth of a tick. The matches that share one are sealed, written, sent and
/// simulated together, so each thread wakes once for all of them.
const PHASE_OFFSET_MASK: u16 = 0xe000;
const MAX_QUEUED_ADMIN_REQUESTS: usize = 8;

/// The part of a host that opens matches, for its owner and for its club. It owns all of the host's tasks.
pub(crate) struct MatchLauncher<G> {
    pub(crate) context: Arc<HostContext<G>>,
    pub(crate) url: HostUrl,
    pub(crate) pools: ThreadPools,
    workers: WorkerThreads,
    limits: HostLimits,
    /// The instant that the matches' phase offsets count from.
    phase_epoch: std::time::Instant,
    /// The next match's phase offset: where in a tick its turns fall due, in units of 2⁻¹⁶ ticks.
    next_phase_offset: AtomicU16,
    /// Held while a match is opened, so that two of one name can't both write their files.
    opening: tokio::sync::Mutex<()>,
    tasks: Mutex<JoinSet<()>>,
}

impl<G: Game> MatchLauncher<G> {
    pub(crate) fn new(
        context: HostContext<G>,
        url: HostUrl,
        pools: ThreadPools,
        workers: WorkerThreads,
        limits: HostLimits,
    ) -> Self {
        Self {
            context: Arc::new(context),
            url,
            pools,
            workers,
            limits,
            phase_epoch: now(),
            next_phase_offset: AtomicU16::new(0),
            opening: tokio::sync::Mutex::default(),
            tasks: Mutex::default(),
        }
    }

    /// Stops every task, and waits for that.
    pub(crate) async fn stop_tasks(&self) {
        let mut tasks = std::mem::take(&mut *self.tasks.lock().unwrap_or_else(PoisonError::into_inner));
        tasks.shutdown().await;
    }

    /// Opens a match's lobby, which outlasts a restart of the host as the match does.
    pub(crate) async fn open(&self, config: MatchConfig) -> Result<HostedMatch, HostError> {
        config.check(&*self.context.game)?;
        let _opening = self.opening.lock().await;
        let id = config.id.clone().map_or_else(|| self.unused_id(), Ok)?;
        self.check_name(&id)?;
        if let Err(error) = self.check_capacity() {
            self.context.registry.metrics.record(Metric::RefusedMatch);
            return Err(error);
        }
        let context = Arc::clone(&self.context);
        let name = id.clone();
        let create = move || {
            let opened = context.create(&name, &config.setup, config.manifest(), config.prefix(), now())?;
            // An earlier match of this name may have left these files, if its replay was deleted by hand.
            context.folder.remove(&context.folder.released(&name))?;
            context.folder.remove(&context.folder.access(&name))?;
            context.folder.remove(&context.folder.ruling(&name))?;
            match context.folder.write_manifest(&name, &config.setup, &config.manifest(), config.prefix()) {
                // Tokens must outlast a restart. Any other lobby is better open without its file than not at all.
                Err(error) if config.seats.iter().any(|plan| plan.is_reserved()) => {
                    return Err(error);
                }
                Err(error) => {
                    warn!(
                        "the lobby of match {name} will outlast a restart only once its file can be written: {error}"
                    );
                    context.folder.mark_manifest_restorable(&name, &config.setup, &config.manifest(), config.prefix());
                }
                Ok(()) => {}
            }
            Ok(opened)
        };
        let opened = self.pools.heavy.run(create).await?;
        self.launch(id, opened)
    }

    /// Checks that no match has this name: no open one, no suspended one, and none with a replay.
    pub(crate) fn check_name(&self, id: &MatchId) -> Result<(), HostError> {
        if self.has_replay(id) {
            Err(HostError::ReplayExists(self.context.folder.replay(id)))
        } else if self.context.registry.matches().contains_key(id) {
            Err(HostError::MatchExists(id.clone()))
        } else if self.context.folder.has_manifest(id) {
            Err(HostError::Suspended(self.context.folder.manifest(id)))
        } else {
            Ok(())
        }
    }

    /// Checks that the host has the capacity for another match.
    pub(crate) fn check_capacity(&self) -> Result<(), HostError> {
        let HostLoad { matches, core_percent, .. } = self.context.registry.load();
        match (self.limits.load_percent, self.workers) {
            _ if matches >= self.limits.matches => Err(HostError::Full(format!("it has {matches} matches open"))),
            (Some(limit), WorkerThreads::Threads(threads))
                if core_percent >= u64::from(limit) * threads.get() as u64 =>
            {
                Err(HostError::Full(format!("its matches take {}% of its time", core_percent / threads.get() as u64)))
            }
            _ => Ok(()),
        }
    }

    /// Registers an opened match, and spawns its task.
    pub(crate) fn launch(&self, id: MatchId, mut opened: OpenedMatch<G>) -> Result<HostedMatch, HostError> {
        let (inboxes, peer_events) = inboxes();
        let (admin_requests, admin_receiver) = mpsc::channel(MAX_QUEUED_ADMIN_REQUESTS);
        match self.context.registry.matches() {
            matches if matches.contains_key(&id) => return Err(HostError::MatchExists(id)),
            mut matches => matches.insert(
                id.clone(),
                MatchHandle { inboxes, admin_requests, is_public: false, spectator_key: opened.spectator_key },
            ),
        };
        let session = &mut opened.session;
        session.set_spectator_key(opened.spectator_key);
        session.set_build(self.context.build);
        session.set_has_bots(!self.context.game.strategies().is_empty());
        // In virtual time, no match waits for another.
        if self.workers != WorkerThreads::Inline {
            let offset = self.next_phase_offset.fetch_add(PHASE_OFFSET_STEP, Ordering::Relaxed);
            session.stagger(self.phase_epoch, offset & PHASE_OFFSET_MASK);
        }
        let cpu_load = CpuLoad::new(
            &self.context.registry.cpu_load,
            session.turns_a_second().unwrap_or(0),
            session.status().seats.len(),
        );
        let (mut hosted, event_sender) =
            HostedMatch::new(self.url.join_url(id.clone()), opened.spectator_key, opened.end.is_some());
        hosted.is_from_room = opened.session.is_from_room();
        let span = debug_span!("match", %id);
        let mut task = MatchTask::new(
            id.clone(),
            Arc::clone(&self.context),
            opened,
            self.pools.clone(),
            cpu_load,
            event_sender,
            span.clone(),
        );
        let registry = Arc::clone(&self.context.registry);
        self.spawn(async move {
            task.run(peer_events, admin_receiver).instrument(span).await;
            registry.matches().remove(&id);
        });
        Ok(hosted)
    }

    pub(crate) fn spawn(&self, task: impl Future<Output = ()> + Send + 'static) {
        let mut tasks = self.tasks.lock().unwrap_or_else(PoisonError::into_inner);
        while tasks.try_join_next().is_some() {}
        tasks.spawn(task);
    }

    /// Reads a stored lobby. `None` if the match has started, or its manifest can't be read, which resuming then reports.
    pub(crate) fn lobby(&self, id: &MatchId) -> Option<Lobby> {
        if self.has_replay(id) {
            return None;
        }
        let (setup, manifest, prefix) = self.context.folder.read_manifest(id).ok()?;
        Some(Lobby { id: id.clone(), setup, manifest, prefix })
    }

    fn has_replay(&self, id: &MatchId) -> bool {
        self.context.folder.replay(id).symlink_metadata().is_ok()
    }

    /// A random name that no match of this host has had.
    pub(crate) fn unused_id(&self) -> Result<MatchId, HostError> {
        loop {
            let id = MatchId::from_number(getrandom::u32().map_err(HostError::system("get random bytes"))?);
            if self.check_name(&id).is_ok() {
                return Ok(id);
            }
        }
    }
}

/// The runtime's time, which in a simulation is virtual.
pub(crate) fn now() -> std::time::Instant {
    Instant::now().into_std()
}
