//! The registry of open matches, and the other state that all of a host's connections share.

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicBool, AtomicU64, AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use bytes::Bytes;
use phalanx_protocol::club::ClubHello;
use phalanx_protocol::{
    DisconnectCode, DisconnectReason, Fingerprint, MatchId, MatchListing, MatchPhase, PeerId, SpectatorKey,
};
use tokio::sync::{mpsc, oneshot};
use tokio::time::Instant;

use crate::admin::request::AdminRequest;
use crate::club::{ClubNotice, ClubReceivers};
use crate::history::History;
use crate::matches::cpu_load::TotalCpuLoad;
use crate::net::admission::AdmissionControl;
use crate::net::peer_event::{ByRole, INBOX_CAPACITY, Inbox};
use crate::players::authenticator::Authenticator;
use crate::storage::folder::FolderLayout;
use crate::thread_pool::{ThreadPool, ThreadPools};
use crate::{AdminHandleError, MetricsSink};

/// How long the list of matches is cached, so that many requests for it don't load the matches.
const LISTING_INTERVAL: Duration = Duration::from_secs(1);

/// A host's current load.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct HostLoad {
    /// Matches that are not closed.
    pub matches: usize,
    /// Connections that are past their handshake.
    pub connections: usize,
    /// The bytes queued for clients beyond QUIC's send windows, apart from the setups and snapshots that they share.
    pub queued_bytes: usize,
    /// The CPU load of the matches and their connections, in hundredths of one core. A lobby counts as a usual match.
    pub core_percent: u64,
}

/// A match's entry in the registry, with the channels to its task.
#[derive(Debug)]
pub(crate) struct MatchHandle {
    pub(crate) inboxes: ByRole<Inbox>,
    pub(crate) admin_requests: mpsc::Sender<AdminRequest>,
    pub(crate) is_public: bool,
    pub(crate) spectator_key: SpectatorKey,
}

/// A host's open matches by name, with the state that its connections and admin handles share.
#[derive(Debug)]
pub(crate) struct MatchRegistry {
    matches: Mutex<BTreeMap<MatchId, MatchHandle>>,
    /// The cached list of public matches, encoded, and when it was made.
    listing: tokio::sync::Mutex<Option<(Instant, Bytes)>>,
    /// The matches in the data folder that could not be resumed, each with the reason.
    suspended: Mutex<BTreeMap<MatchId, String>>,
    /// The data folder's paths. It is not the folder itself, which a connection's task would keep locked.
    pub(crate) folder: FolderLayout,
    /// Reads replays for clients.
    pub(crate) replay_pool: ThreadPool,
    pub(crate) admission: AdmissionControl,
    pub(crate) authenticator: Authenticator,
    pub(crate) history: History,
    pub(crate) club_inbox: Inbox<ClubHello>,
    club_notices: mpsc::UnboundedSender<ClubNotice>,
    /// Whether the host is about to stop, so that rooms open no more matches.
    is_draining: AtomicBool,
    pub(crate) metrics: Arc<dyn MetricsSink>,
    pub(crate) cpu_load: TotalCpuLoad,
    pub(crate) queued_bytes: Arc<AtomicUsize>,
    next_peer_id: AtomicU64,
}

impl MatchRegistry {
    pub(crate) fn new(
        admission: AdmissionControl,
        authenticator: Authenticator,
        metrics: Arc<dyn MetricsSink>,
        folder: FolderLayout,
        host: Fingerprint,
        pools: &ThreadPools,
    ) -> (Arc<Self>, ClubReceivers) {
        let (club_inbox, peer_events) = mpsc::channel(INBOX_CAPACITY);
        let (club_notices, notices) = mpsc::unbounded_channel();
        let registry = Arc::new(Self {
            history: History::start(folder.clone(), host, pools.history.clone(), club_notices.clone()),
            club_inbox,
            club_notices,
            is_draining: AtomicBool::new(false),
            matches: Mutex::default(),
            listing: tokio::sync::Mutex::default(),
            suspended: Mutex::default(),
            folder,
            replay_pool: pools.replays.clone(),
            admission,
            authenticator,
            metrics,
            cpu_load: TotalCpuLoad::default(),
            queued_bytes: Arc::default(),
            next_peer_id: AtomicU64::new(0),
        });
        (registry, ClubReceivers { peer_events, notices })
    }

    pub(crate) fn notify_club(&self, notice: ClubNotice) {
        // The club is gone only if the host is.
        let _ = self.club_notices.send(notice);
    }

    pub(crate) fn drain(&self) {
        self.is_draining.store(true, Ordering::Relaxed);
    }

    pub(crate) fn is_draining(&self) -> bool {
        self.is_draining.load(Ordering::Relaxed)
    }

    /// An id that no other connection of this host has had.
    pub(crate) fn next_peer_id(&self) -> PeerId {
        PeerId(self.next_peer_id.fetch_add(1, Ordering::Relaxed))
    }

    pub(crate) fn mark_suspended(&self, id: MatchId, reason: String) {
        self.suspended.lock().unwrap_or_else(PoisonError::into_inner).insert(id, reason);
    }

    /// The reason with which a match was [marked as suspended](Self::mark_suspended).
    pub(crate) fn resume_failure(&self, id: &MatchId) -> Option<String> {
        self.suspended.lock().unwrap_or_else(PoisonError::into_inner).get(id).cloned()
    }

    /// The reason for disconnecting a client that asks for a match which is not open.
    pub(crate) fn not_open_reason(&self, id: &MatchId) -> DisconnectReason {
        let is_suspended = self.suspended.lock().unwrap_or_else(PoisonError::into_inner).contains_key(id);
        if is_suspended && self.folder.has_manifest(id) {
            let reason = format!("the host could not resume match {id}, and its log says why");
            return DisconnectReason::new(DisconnectCode::Suspended, reason);
        }
        DisconnectReason::new(DisconnectCode::NoSuchMatch, format!("there is no open match {id}"))
    }

    /// The open matches, by name.
    pub(crate) fn matches(&self) -> MutexGuard<'_, BTreeMap<MatchId, MatchHandle>> {
        self.matches.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub(crate) fn load(&self) -> HostLoad {
        let matches = self.matches().len();
        let connections = self.admission.connections();
        let queued_bytes = self.queued_bytes.load(Ordering::Relaxed);
        let core_percent = self.cpu_load.percent();
        HostLoad { matches, connections, queued_bytes, core_percent }
    }

    /// Sends a request to a match's task, and waits for the reply.
    pub(crate) async fn request<T>(
        &self,
        id: &MatchId,
        make_request: impl FnOnce(oneshot::Sender<T>) -> AdminRequest,
    ) -> Result<T, AdminHandleError> {
        let gone = || AdminHandleError::NoSuchMatch(id.clone());
        let admin_requests = self.matches().get(id).map(|handle| handle.admin_requests.clone()).ok_or_else(gone)?;
        let (reply_sender, reply) = oneshot::channel();
        admin_requests.send(make_request(reply_sender)).await.map_err(|_| gone())?;
        reply.await.map_err(|_| gone())
    }

    /// The encoded list of the public matches that are not over, those with open seats first.
    pub(crate) async fn listing(&self) -> Bytes {
        let mut cached = self.listing.lock().await;
        if let Some((_, answer)) = cached.as_ref().filter(|(made, _)| made.elapsed() < LISTING_INTERVAL) {
            return answer.clone();
        }
        let ids =
            Vec::from_iter(self.matches().iter().filter(|(_, handle)| handle.is_public).map(|(id, _)| id.clone()));
        let mut listings = Vec::new();
        for id in ids {
            if let Ok(details) = self.request(&id, AdminRequest::Inspect).await {
                listings.push(MatchListing::of(id, &details.info));
            }
        }
        listings.retain(|listing| listing.phase != MatchPhase::Ended);
        listings.sort_by_key(|listing| listing.open_seats == 0);
        let made = Instant::now();
        let answer = MatchListing::answer(&listings);
        *cached = Some((made, answer.clone()));
        answer
    }
}
