//! What all of a host's connections share: the ways to its matches, and who may come in.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::atomic::{AtomicU64, AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use bytes::Bytes;
use phalanx_protocol::{DisconnectCode, DisconnectReason, Listing, MatchId, MatchPhase, PeerId, SpectatorKey};
use tokio::sync::{mpsc, oneshot};
use tokio::time::Instant;

use crate::admin::bans::Bans;
use crate::admin::request::AdminRequest;
use crate::matches::cpu_load::TotalCpuLoad;
use crate::net::admission::AdmissionControl;
use crate::net::peer_event::{ByRole, Inbox};
use crate::storage::folder::Layout;
use crate::thread_pool::Pool;
use crate::{AdminHandleError, MetricsSink};

/// However many ask for the list, the matches are asked no more often than this.
const LISTING_INTERVAL: Duration = Duration::from_secs(1);

/// What a host is carrying.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Load {
    /// Matches that are not closed.
    pub matches: usize,
    /// Connections that are past their handshake.
    pub connections: usize,
    /// What waits for clients beyond QUIC's send windows, apart from the setups and snapshots that they share.
    pub queued_bytes: usize,
    /// What the matches take, with their connections, in hundredths of one core. A lobby counts as a usual match.
    pub core_percent: u64,
}

/// The ways to one match's task.
#[derive(Debug)]
pub(crate) struct MatchHandle {
    pub(crate) inboxes: ByRole<Inbox>,
    pub(crate) errands: mpsc::Sender<AdminRequest>,
    pub(crate) is_public: bool,
    pub(crate) spectator_key: SpectatorKey,
}

#[derive(Debug)]
pub(crate) struct MatchRegistry {
    matches: Mutex<BTreeMap<MatchId, MatchHandle>>,
    listing: tokio::sync::Mutex<Option<(Instant, Bytes)>>,
    /// The matches in the data folder that could not be resumed.
    suspended: Mutex<BTreeSet<MatchId>>,
    /// The data folder's paths. It is not the folder itself, which a connection's task would keep locked.
    pub(crate) folder: Layout,
    /// Reads replays for clients.
    pub(crate) replay_pool: Pool,
    pub(crate) admission: AdmissionControl,
    pub(crate) bans: Arc<Bans>,
    pub(crate) meter: Arc<dyn MetricsSink>,
    pub(crate) cpu_load: TotalCpuLoad,
    pub(crate) queued_bytes: Arc<AtomicUsize>,
    next_peer_id: AtomicU64,
}

impl MatchRegistry {
    pub(crate) fn new(
        admission: AdmissionControl,
        bans: Arc<Bans>,
        meter: Arc<dyn MetricsSink>,
        folder: Layout,
        replay_pool: Pool,
    ) -> Arc<Self> {
        Arc::new(Self {
            matches: Mutex::default(),
            listing: tokio::sync::Mutex::default(),
            suspended: Mutex::default(),
            folder,
            replay_pool,
            admission,
            bans,
            meter,
            cpu_load: TotalCpuLoad::default(),
            queued_bytes: Arc::default(),
            next_peer_id: AtomicU64::new(0),
        })
    }

    /// An id that no other connection of this host has had.
    pub(crate) fn next_peer_id(&self) -> PeerId {
        PeerId(self.next_peer_id.fetch_add(1, Ordering::Relaxed))
    }

    pub(crate) fn mark_suspended(&self, id: MatchId) {
        self.suspended.lock().unwrap_or_else(PoisonError::into_inner).insert(id);
    }

    /// What a client is told that asks for a match which is not open.
    pub(crate) fn not_open(&self, id: &MatchId) -> DisconnectReason {
        let was_left = self.suspended.lock().unwrap_or_else(PoisonError::into_inner).contains(id);
        if was_left && self.folder.has_manifest(id) {
            let reason = format!("the host could not resume match {id}, and its log says why");
            return DisconnectReason::new(DisconnectCode::Suspended, reason);
        }
        DisconnectReason::new(DisconnectCode::NoSuchMatch, format!("there is no open match {id}"))
    }

    /// The open matches, by name.
    pub(crate) fn matches(&self) -> MutexGuard<'_, BTreeMap<MatchId, MatchHandle>> {
        self.matches.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub(crate) fn load(&self) -> Load {
        let (matches, connections) = (self.matches().len(), self.admission.connections());
        let (queued_bytes, core_percent) = (self.queued_bytes.load(Ordering::Relaxed), self.cpu_load.percent());
        Load { matches, connections, queued_bytes, core_percent }
    }

    pub(crate) async fn ask<T>(
        &self,
        id: &MatchId,
        errand: impl FnOnce(oneshot::Sender<T>) -> AdminRequest,
    ) -> Result<T, AdminHandleError> {
        let gone = || AdminHandleError::NoSuchMatch(id.clone());
        let errands = self.matches().get(id).map(|desk| desk.errands.clone()).ok_or_else(gone)?;
        let (answer, answered) = oneshot::channel();
        errands.send(errand(answer)).await.map_err(|_| gone())?;
        answered.await.map_err(|_| gone())
    }

    /// The public matches that are not over, those with open seats first.
    pub(crate) async fn listing(&self) -> Bytes {
        let mut kept = self.listing.lock().await;
        if let Some((_, answer)) = kept.as_ref().filter(|(made, _)| made.elapsed() < LISTING_INTERVAL) {
            return answer.clone();
        }
        let ids = Vec::from_iter(self.matches().iter().filter(|(_, desk)| desk.is_public).map(|(id, _)| id.clone()));
        let mut listings = Vec::new();
        for id in ids {
            listings.extend(self.ask(&id, AdminRequest::Inspect).await.ok().map(|found| Listing::of(id, &found.info)));
        }
        listings.retain(|listing| listing.progress != MatchPhase::Ended);
        listings.sort_by_key(|listing| listing.open_seats == 0);
        kept.insert((Instant::now(), Listing::answer(&listings))).1.clone()
    }
}
