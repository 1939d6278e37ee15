//! The async half of a match: one task that drives its [`HostSession`].
//!
//! It passes the session whatever comes from the connections, the admin, the timer and the
//! [worker](crate::matches::worker), and carries out the session's actions. It never blocks.

mod admin;
mod worker_events;

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use phalanx_lockstep::{Game, MatchEnd, NoteKind};
use phalanx_protocol::limits::OUTAGE_THRESHOLD;
use phalanx_protocol::{DesyncDump, Hello, HostAction, HostSession, MatchId, PeerId};
use tokio::sync::mpsc;
use tokio::time::{Instant, sleep_until};
use tracing::Span;

use crate::admin::request::AdminRequest;
use crate::club::ClubNotice;
use crate::matches::cpu_load::CpuLoad;
use crate::matches::desync_report::write_desync_report;
use crate::matches::event::EventSender;
use crate::matches::open::{HostContext, OpenedMatch};
use crate::matches::worker::{WorkerEvent, WorkerRequest};
use crate::matches::worker_handle::WorkerHandle;
use crate::net::peer_event::{NewPeer, PeerEvent, PeerEventReceivers};
use crate::net::peer_sender::PeerSender;
use crate::net::replay_sender::{ReplayAnswer, ReplaySender};
use crate::storage::access::is_withheld;
use crate::storage::syncer::JournalSyncer;
use crate::thread_pool::ThreadPools;
use crate::{MatchEvent, MatchSummary, Metric};

/// How often a journal that can't be written is tried again.
const RETRY_INTERVAL: Duration = Duration::from_secs(1);

/// A turn's result is collected after a tick divided by this. A busy host is awake then anyway, for other matches' turns.
const COLLECT_DIVISOR: u32 = 4;
/// A result is not deferred for less than this, since timers are only exact to a millisecond.
const MIN_DEFERRAL: Duration = Duration::from_millis(2);

/// The state of one match's task.
pub(crate) struct MatchTask<G: Game> {
    id: MatchId,
    context: Arc<HostContext<G>>,
    session: HostSession,
    peers: BTreeMap<PeerId, PeerSender>,
    worker: WorkerHandle<G>,
    worker_events: mpsc::UnboundedReceiver<Vec<WorkerEvent>>,
    /// The other end of `worker_events`, for the syncer.
    worker_event_sender: mpsc::UnboundedSender<Vec<WorkerEvent>>,
    /// How many admins wait for the worker to acknowledge their commands. The task stays until they have their replies.
    unanswered_admins: usize,
    pools: ThreadPools,
    cpu_load: CpuLoad,
    syncer: Option<JournalSyncer>,
    /// When the worker's deferred results are collected.
    collect_at: Option<Instant>,
    /// When a stalled journal is next tried again.
    retry_at: Option<Instant>,
    /// The result and the replay, once that is complete. A failed match has none: a file with its name may belong to another match.
    replay: Option<(MatchEnd, Arc<ReplaySender>)>,
    /// The last readings of the monotonic clock and the wall clock, to notice that the machine has slept.
    clocks: (Instant, SystemTime),
    events: EventSender,
}

impl<G: Game> MatchTask<G> {
    /// `span` is the one that the task runs in. The worker enters it too.
    pub(crate) fn new(
        id: MatchId,
        context: Arc<HostContext<G>>,
        OpenedMatch { session, worker, end, .. }: OpenedMatch<G>,
        pools: ThreadPools,
        cpu_load: CpuLoad,
        events: EventSender,
        span: Span,
    ) -> Self {
        let (worker_event_sender, worker_events) = mpsc::unbounded_channel();
        let mut task = Self {
            id,
            context,
            session,
            peers: BTreeMap::new(),
            worker: WorkerHandle::new(worker, pools.clone(), worker_event_sender.clone(), span),
            worker_events,
            worker_event_sender,
            pools,
            cpu_load,
            unanswered_admins: 0,
            syncer: None,
            collect_at: None,
            retry_at: None,
            replay: None,
            clocks: (Instant::now(), SystemTime::now()),
            events,
        };
        if let Some(end) = end {
            task.report_end(end);
        }
        task
    }

    /// Runs the match until it is closed.
    pub(crate) async fn run(
        &mut self,
        mut peer_events: PeerEventReceivers,
        mut admin_requests: mpsc::Receiver<AdminRequest>,
    ) {
        let mut timer = std::pin::pin!(sleep_until(Instant::now()));
        loop {
            let now = Instant::now();
            self.detect_sleep(now);
            if self.collect_at.take_if(|collect_at| *collect_at <= now).is_some() {
                self.worker.collect_results();
            }
            self.session.advance(now.into_std());
            self.perform_actions();
            if self.session.is_closed() && self.unanswered_admins == 0 {
                return self.context.folder.remove_manifest(&self.id);
            }
            self.poll_journal(now);
            self.worker.schedule(self.pools.is_heavy(&self.cpu_load));
            let sync_at = self.syncer.as_ref().and_then(JournalSyncer::due);
            let timeouts =
                [self.session.next_timeout().map(Instant::from_std), self.collect_at, self.retry_at, sync_at];
            let timeout = timeouts.into_iter().flatten().min();
            if let Some(deadline) = timeout.filter(|&deadline| deadline != timer.deadline()) {
                timer.as_mut().reset(deadline);
            }
            tokio::select! {
                biased;
                Some(events) = self.worker_events.recv() => self.handle_worker_events(events),
                Some((peer, event)) = peer_events.players.recv() => self.handle_peer_event(peer, event),
                () = &mut timer, if timeout.is_some() => {}
                Some(request) = admin_requests.recv() => self.handle_admin_request(request),
                Some((peer, event)) = peer_events.spectators.recv() => self.handle_peer_event(peer, event),
            }
        }
    }

    /// Tells the session if the machine has slept. The monotonic clock stands still then, so only the wall clock shows it.
    fn detect_sleep(&mut self, now: Instant) {
        // In virtual time the two clocks have nothing to do with each other.
        if self.pools.is_in_virtual_time() {
            return;
        }
        let (before, wall_before) = std::mem::replace(&mut self.clocks, (now, SystemTime::now()));
        if self.clocks.1.duration_since(wall_before).is_ok_and(|wall| wall >= now - before + OUTAGE_THRESHOLD) {
            self.session.handle_stall(now.into_std());
        }
    }

    fn handle_peer_event(&mut self, peer: PeerId, event: PeerEvent) {
        let now = Instant::now().into_std();
        match event {
            PeerEvent::Hello(new_peer) => self.handle_hello(peer, *new_peer),
            PeerEvent::Frame(frame) => self.session.handle_frame(now, peer, &frame),
            PeerEvent::Datagram(datagram) => self.session.handle_datagram(now, peer, &datagram),
            PeerEvent::Disconnected => {
                self.peers.remove(&peer);
                self.session.handle_disconnected(now, peer);
            }
        }
    }

    fn handle_hello(&mut self, peer: PeerId, NewPeer { mut hello, address, binding, sender }: NewPeer<Hello>) {
        let now = Instant::now().into_std();
        self.peers.insert(peer, sender);
        let authenticator = &self.context.registry.authenticator;
        match authenticator.authenticate((&hello.proof, &binding), &mut hello.credentials.name, address.key(), now) {
            Ok(identity) => {
                self.session.handle_hello(now, peer, address, &hello, &identity);
                // A seat's token lets its player in without a key, and must not be a way round a mute.
                self.session.set_muted(
                    peer,
                    identity.is_muted || authenticator.is_muted(self.session.key_of(peer), address.key()),
                );
                if self.session.is_player(peer) {
                    authenticator.claim_name(&hello.credentials.name, &identity, address.key(), now);
                }
            }
            Err(reason) => self.perform(HostAction::Disconnect(peer, reason)),
        }
    }

    fn perform_actions(&mut self) {
        while let Some(action) = self.session.poll_action() {
            self.perform(action);
        }
    }

    fn perform(&mut self, action: HostAction) {
        match action {
            HostAction::Send(peer, transmit) => {
                if let Some(sender) = self.peers.get(&peer)
                    && let Err(reason) = sender.send(transmit)
                {
                    self.record_metric(Metric::Disconnect(reason.kind));
                    sender.close(&reason);
                    self.peers.remove(&peer);
                }
            }
            HostAction::Disconnect(peer, reason) => {
                self.record_metric(Metric::Disconnect(reason.kind));
                if let Some(sender) = self.peers.remove(&peer) {
                    sender.close(&reason);
                }
            }
            HostAction::SendReplay(peer) => {
                if let Some(sender) = self.peers.get(&peer) {
                    sender.send_replay(self.replay_answer());
                }
            }
            HostAction::Start(manifest) => self.worker.push(WorkerRequest::Start(manifest)),
            HostAction::Seal(turn) => {
                self.defer_result();
                self.worker.push(WorkerRequest::Turn(turn));
            }
            HostAction::TakeSnapshot { session_state } => self.worker.push(WorkerRequest::Snapshot { session_state }),
            HostAction::SetBot(player, strategy) => self.worker.push(WorkerRequest::SetBot(player, strategy)),
            HostAction::Abort(reason) => self.worker.push(WorkerRequest::Abort(reason)),
            HostAction::ReportDesync(dump) => self.spawn_desync_report(dump),
            HostAction::LogNote(note) => self.events.send(MatchEvent::Note(note)),
            HostAction::RecordNote(note) => self.worker.push(WorkerRequest::Note(note)),
            HostAction::LogAndRecordNote(note) => {
                match note.kind {
                    NoteKind::Desynced => self.record_metric(Metric::Desync),
                    NoteKind::Rejoined => self.record_metric(Metric::Reconnect),
                    _ => {}
                }
                self.worker.push(WorkerRequest::Note(note.clone()));
                self.events.send(MatchEvent::Note(note));
            }
        }
    }

    /// Lets the result of the turn that has just been sealed wait for a timer, unless the match is behind or runs fast.
    fn defer_result(&mut self) {
        let Some(rate) = self.session.turns_a_second().filter(|&rate| rate > 0 && !self.pools.is_inline()) else {
            return;
        };
        let collect_at = Instant::from_std(self.session.last_due()) + Duration::from_secs(1) / rate / COLLECT_DIVISOR;
        if collect_at >= Instant::now() + MIN_DEFERRAL {
            self.collect_at = Some(collect_at);
            self.worker.defer_results();
        }
    }

    /// Retries a stalled journal, and starts a background sync, if due.
    fn poll_journal(&mut self, now: Instant) {
        if self.retry_at.is_some_and(|retry_at| now >= retry_at) {
            self.retry_at = Some(now + RETRY_INTERVAL);
            self.worker.push(WorkerRequest::RetryWrite);
        }
        if let Some(syncer) = &mut self.syncer {
            let sender = self.worker_event_sender.clone();
            syncer.poll(now, move || {
                let _ = sender.send(vec![WorkerEvent::SyncFailed]);
            });
        }
    }

    fn replay_answer(&self) -> ReplayAnswer {
        match &self.replay {
            Some((end, _)) if is_withheld(&self.context.folder, &self.id, end) => ReplayAnswer::Withheld,
            Some((_, sender)) => ReplayAnswer::Send(Arc::clone(sender)),
            None => ReplayAnswer::Unavailable,
        }
    }

    fn record_metric(&self, metric: Metric) {
        self.context.registry.metrics.record(metric);
    }

    fn spawn_desync_report(&self, dump: DesyncDump) {
        let context = Arc::clone(&self.context);
        let id = self.id.clone();
        let send_report = self.events.desync_report_sender();
        self.pools.desync_reports.spawn(move || send_report(write_desync_report(&context, &id, &dump)));
    }

    fn report_end(&mut self, end: MatchEnd) {
        let replay = self.context.folder.replay(&self.id);
        self.cpu_load.end();
        self.replay = Some((end.clone(), ReplaySender::new(replay.clone(), self.pools.replays.clone())));
        let commands = self.session.commands_applied();
        let players = self.session.player_infos();
        // First, so that whoever hears of the end finds it in the history.
        if players.iter().any(|player| player.key.is_some()) {
            self.context.registry.history.update(self.id.clone());
        }
        self.notify_club(None);
        self.events.send(MatchEvent::Ended(MatchSummary { end, replay, commands, players, metadata: self.metadata() }));
    }

    /// Tells the club that the match is over, or that it never started for this reason.
    fn notify_club(&self, cancellation: Option<&str>) {
        self.context.registry.notify_club(ClubNotice::MatchEnded(self.id.clone(), cancellation.map(str::to_owned)));
    }

    fn metadata(&self) -> Option<serde_json::Value> {
        serde_json::from_str(&self.session.info().metadata?).ok()
    }
}
