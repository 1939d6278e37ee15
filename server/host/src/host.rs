//! The host: one endpoint, one data folder, and the matches on them.

use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr};
use std::sync::atomic::{AtomicU16, Ordering};
use std::sync::{Arc, Mutex, PoisonError, Weak};
use std::time::Duration;

use futures_util::future::join_all;
use phalanx_lockstep::Game;
use phalanx_lockstep::text::printable;
use phalanx_protocol::{Fingerprint, JoinUrl, MatchId};

use tokio::sync::mpsc;
use tokio::task::JoinSet;
use tokio::time::Instant;
use tracing::{Instrument, debug_span, error, warn};

use crate::admin::bans::BanList;
use crate::matches::cpu_load::CpuLoad;
use crate::matches::open::{HostContext, OpenedMatch};
use crate::matches::registry::{MatchHandle, MatchRegistry};
use crate::matches::task::MatchTask;
use crate::net::admission::AdmissionControl;
use crate::net::identity::Identity;
use crate::net::peer_event::inboxes;
use crate::net::quic_listener::QuicListener;

use crate::storage::folder::{DataFolder, FolderLayout};
use crate::thread_pool::{ThreadPool, ThreadPools};
use crate::{
    AdminHandle, HostConfig, HostError, HostLimits, HostLoad, HostedMatch, Lobby, MatchConfig, Metric, WorkerThreads,
};

/// How long a shutdown waits for clients to be told that their connections are closed.
const CLOSE_TIMEOUT: Duration = Duration::from_millis(500);

/// The step from one match's phase offset to the next one's. It is 2¹⁶ over the golden ratio, which spreads any number
/// of offsets evenly over a tick.
const PHASE_OFFSET_STEP: u16 = 40_503;
/// Phase offsets are rounded down to an eighth of a tick. The matches that share one are sealed, written, sent and
/// simulated together, so each thread wakes once for all of them.
const PHASE_OFFSET_MASK: u16 = 0xe000;
const MAX_QUEUED_ADMIN_REQUESTS: usize = 8;
/// How often the host looks for files of its own that have been deleted.
const RESTORE_INTERVAL: Duration = Duration::from_secs(1);

/// A running host. Dropping it stops every match where it is, to be resumed by the next host on its data folder.
pub struct Host<G> {
    context: Arc<HostContext<G>>,
    listener: QuicListener,
    address: SocketAddr,
    advertise: Option<(String, Option<u16>)>,
    workers: WorkerThreads,
    limits: HostLimits,
    pools: ThreadPools,
    /// The instant that the matches' phase offsets count from.
    phase_epoch: std::time::Instant,
    /// The next match's phase offset: where in a tick its turns fall due, in units of 2⁻¹⁶ ticks.
    next_phase_offset: AtomicU16,
    registry: Arc<MatchRegistry>,
    /// Held while a match is opened, so that two of one name can't both write their files.
    opening: tokio::sync::Mutex<()>,
    tasks: Mutex<JoinSet<()>>,
}

impl<G: Game> Host<G> {
    /// Starts listening, and resumes and returns the matches that an earlier host left in the data folder.
    ///
    /// A match of an earlier version is [upgraded](Game::upgrade). One that can't be resumed is logged and left as it is.
    pub async fn start(game: Arc<G>, config: HostConfig) -> Result<(Self, Vec<HostedMatch>), HostError> {
        Self::start_choosing(game, config, |_| true).await
    }

    /// Like [`start`](Self::start), but discards each unstarted match for which `keep` returns false.
    pub async fn start_choosing(
        game: Arc<G>,
        config: HostConfig,
        mut keep: impl FnMut(&Lobby) -> bool,
    ) -> Result<(Self, Vec<HostedMatch>), HostError> {
        let HostConfig { listen, data, workers, job_scheduler, pace, disk, limits, advertise, metrics } = config;
        let folder = Arc::new(DataFolder::open(&data, disk)?);
        let identity = Identity::load_or_create(&folder)?;
        let listener = QuicListener::bind(listen, &identity)?;
        let pools = ThreadPools::start(workers, job_scheduler)?;
        let admission = AdmissionControl::new(limits, now());
        let registry = MatchRegistry::new(
            admission,
            BanList::load(&folder)?,
            Arc::clone(&metrics),
            FolderLayout::new(&data),
            pools.replays.clone(),
        );
        let spectator_secret = identity.derive("phalanx spectator keys 1");
        let build = pools
            .matches
            .run({
                let game = Arc::clone(&game);
                move || Ok(game.fingerprint())
            })
            .await?;
        let host = Self {
            context: Arc::new(HostContext {
                game,
                build,
                folder,
                signer: identity.signer,
                spectator_secret,
                pace,
                metrics,
            }),
            address: listener.local_address().map_err(HostError::system("learn the socket's address"))?,
            listener,
            pools,
            phase_epoch: now(),
            next_phase_offset: AtomicU16::new(0),
            advertise,
            workers,
            limits,
            registry,
            opening: tokio::sync::Mutex::default(),
            tasks: Mutex::default(),
        };
        let mut resuming = Vec::new();
        for id in host.context.folder.unclosed()? {
            if host.lobby(&id).is_some_and(|lobby| !keep(&lobby)) {
                host.context.folder.remove_manifest(&id);
                continue;
            }
            let context = Arc::clone(&host.context);
            let name = id.clone();
            let pool = host.pools.matches.clone();
            resuming.push(async move { (id, pool.run(move || context.resume(&name, now)).await) });
        }
        let mut opened = Vec::new();
        // All workers share this work, since an upgrade simulates in an interpreter and takes seconds.
        for (id, result) in join_all(resuming).await {
            match result {
                Ok(resumed) => opened.push((id, resumed)),
                Err(error @ HostError::JournalInUse(_)) => return Err(error),
                Err(error) => {
                    let reason = printable(&error.to_string()).to_string();
                    warn!("{reason}");
                    host.registry.mark_suspended(id, reason);
                }
            }
        }
        // Launch them all together, or the first would use up its wait for players while the others are restored.
        let resumed = opened.into_iter().map(|(id, opened)| host.launch(id, opened)).collect::<Result<_, _>>()?;
        // Accept connections only now, or a returning client would be told that its match is gone.
        host.spawn(host.listener.clone().accept_all(Arc::clone(&host.registry)));
        host.spawn(restore_periodically(Arc::downgrade(&host.context.folder), host.pools.replays.clone()));
        Ok((host, resumed))
    }

    /// Why a match in the data folder could not be resumed when the host started, if that is so.
    pub fn resume_failure(&self, id: &MatchId) -> Option<String> {
        self.registry.resume_failure(id)
    }

    /// Opens a match's lobby, which outlasts a restart of the host as the match does.
    pub async fn open(&self, config: MatchConfig) -> Result<HostedMatch, HostError> {
        config.check(&*self.context.game)?;
        let _opening = self.opening.lock().await;
        let id = config.id.clone().map_or_else(|| self.unused_id(), Ok)?;
        self.check_name(&id)?;
        if let Err(error) = self.check_capacity() {
            self.context.metrics.record(Metric::RefusedMatch);
            return Err(error);
        }
        let context = Arc::clone(&self.context);
        let name = id.clone();
        let create = move || {
            let opened = context.create(&name, &config.setup, config.manifest(), config.prefix(), now())?;
            // An earlier match of this name may have left these files, if its replay was deleted by hand.
            context.folder.remove(&context.folder.released(&name))?;
            context.folder.remove(&context.folder.access(&name))?;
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
    pub fn check_name(&self, id: &MatchId) -> Result<(), HostError> {
        if self.has_replay(id) {
            Err(HostError::ReplayExists(self.context.folder.replay(id)))
        } else if self.registry.matches().contains_key(id) {
            Err(HostError::MatchExists(id.clone()))
        } else if self.context.folder.has_manifest(id) {
            Err(HostError::Suspended(self.context.folder.manifest(id)))
        } else {
            Ok(())
        }
    }

    /// The host's current load.
    pub fn load(&self) -> HostLoad {
        self.registry.load()
    }

    /// Checks that the host has the capacity for another match.
    pub fn check_capacity(&self) -> Result<(), HostError> {
        let HostLoad { matches, core_percent, .. } = self.load();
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

    /// A handle for administering the host and its matches.
    pub fn admin_handle(&self) -> AdminHandle {
        let registry = Arc::clone(&self.registry);
        let folder = Arc::clone(&self.context.folder);
        AdminHandle { registry, folder, url: self.url(MatchId::from_number(0)) }
    }

    /// The address that the socket is bound to.
    pub fn address(&self) -> SocketAddr {
        self.address
    }

    /// The fingerprint of the host's key, by which clients identify it.
    pub fn fingerprint(&self) -> Fingerprint {
        self.context.fingerprint()
    }

    /// Like dropping the host, but tells its clients first.
    pub async fn shut_down(self) {
        self.suspend().await;
    }

    /// Like [`shut_down`](Self::shut_down), for a host that is shared. Its data folder stays locked until it is dropped.
    pub async fn suspend(&self) {
        self.listener.close();
        // Restore deleted files while the matches still have their journals open.
        let folder = Arc::clone(&self.context.folder);
        if let Err(error) = self.pools.replays.run(move || folder.restore()).await {
            error!("{error}");
        }
        let mut tasks = std::mem::take(&mut *self.tasks.lock().unwrap_or_else(PoisonError::into_inner));
        tasks.shutdown().await;
        // A client that doesn't hear of it in time finds out by its own timeout.
        let _ = tokio::time::timeout(CLOSE_TIMEOUT, self.listener.wait_idle()).await;
    }

    /// Registers an opened match, and spawns its task.
    fn launch(&self, id: MatchId, mut opened: OpenedMatch<G>) -> Result<HostedMatch, HostError> {
        let (inboxes, peer_events) = inboxes();
        let (admin_requests, admin_receiver) = mpsc::channel(MAX_QUEUED_ADMIN_REQUESTS);
        match self.registry.matches() {
            matches if matches.contains_key(&id) => return Err(HostError::MatchExists(id)),
            mut matches => matches.insert(
                id.clone(),
                MatchHandle { inboxes, admin_requests, is_public: false, spectator_key: opened.spectator_key },
            ),
        };
        let session = &mut opened.session;
        session.set_spectator_key(opened.spectator_key);
        session.set_build(self.context.build);
        // In virtual time, no match waits for another.
        if self.workers != WorkerThreads::Inline {
            let offset = self.next_phase_offset.fetch_add(PHASE_OFFSET_STEP, Ordering::Relaxed);
            session.stagger(self.phase_epoch, offset & PHASE_OFFSET_MASK);
        }
        let cpu_load =
            CpuLoad::new(&self.registry.cpu_load, session.turns_a_second().unwrap_or(0), session.status().seats.len());
        let (hosted, event_sender) = HostedMatch::new(self.url(id.clone()), opened.spectator_key, opened.end.is_some());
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
        let registry = Arc::clone(&self.registry);
        self.spawn(async move {
            task.run(peer_events, admin_receiver).instrument(span).await;
            registry.matches().remove(&id);
        });
        Ok(hosted)
    }

    fn spawn(&self, task: impl Future<Output = ()> + Send + 'static) {
        let mut tasks = self.tasks.lock().unwrap_or_else(PoisonError::into_inner);
        while tasks.try_join_next().is_some() {}
        tasks.spawn(task);
    }

    /// Reads a stored lobby. `None` if the match has started, or its manifest can't be read, which resuming then reports.
    fn lobby(&self, id: &MatchId) -> Option<Lobby> {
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
    pub fn unused_id(&self) -> Result<MatchId, HostError> {
        loop {
            let id = MatchId::from_number(getrandom::u32().map_err(HostError::system("get random bytes"))?);
            if self.check_name(&id).is_ok() {
                return Ok(id);
            }
        }
    }

    fn url(&self, match_id: MatchId) -> JoinUrl {
        // A host on every address doesn't know which one others reach it by. Loopback at least works here.
        let address = match self.address.ip() {
            IpAddr::V4(Ipv4Addr::UNSPECIFIED) => Ipv4Addr::LOCALHOST.into(),
            IpAddr::V6(Ipv6Addr::UNSPECIFIED) => Ipv6Addr::LOCALHOST.into(),
            address => address,
        };
        let (host, port) = self.advertise.clone().unwrap_or((address.to_string(), None));
        JoinUrl {
            host,
            port: port.unwrap_or(self.address.port()),
            match_id,
            fingerprint: self.fingerprint(),
            spectator_key: None,
        }
    }
}

/// Writes again whatever is deleted from the data folder, and logs the first failure of each series.
async fn restore_periodically(folder: Weak<DataFolder>, pool: ThreadPool) {
    let mut was_failing = false;
    loop {
        tokio::time::sleep(RESTORE_INTERVAL).await;
        let Some(folder) = folder.upgrade() else { return };
        let result = pool.run(move || folder.restore()).await;
        if let Err(error) = &result
            && !was_failing
        {
            error!("{error}; the host keeps trying");
        }
        was_failing = result.is_err();
    }
}

fn now() -> std::time::Instant {
    Instant::now().into_std()
}
