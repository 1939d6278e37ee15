//! The club: one task that drives a [`ClubSession`] for all who are connected to the host outside a match.
//!
//! It never blocks. Whatever needs the disk or the game is a job, whose result comes back as a [`ClubNotice`].

mod config;
mod jobs;
mod room_match;
mod rooms_file;

use std::collections::BTreeMap;
use std::sync::{Arc, Weak};
use std::time::Duration;

use phalanx_lockstep::{Game, MapPreview, PlayerKey};
use phalanx_protocol::club::{
    ClubHello, ClubSession, LeaderboardEntry, MatchSetupKey, PastMatch, RatingMode, Ratings, Room, RoomId, RoomMatch,
};
use phalanx_protocol::{DisconnectCode, DisconnectReason, GameBuild, MatchId, MatchListing, PeerId};
use tokio::sync::{mpsc, oneshot};
use tokio::task::JoinSet;
use tokio::time::{Instant, sleep_until};

pub use self::config::ClubConfig;
use crate::matches::launcher::MatchLauncher;
use crate::matches::registry::MatchRegistry;
use crate::net::peer_event::{NewPeer, PeerEvent};
use crate::net::peer_sender::PeerSender;
use crate::{HostedMatch, Metric, Sanction, SanctionTarget};

/// How often the host's public matches are listed again, while anybody is connected.
const LISTING_INTERVAL: Duration = Duration::from_secs(1);

/// News for the club's task, from a match, the admin, the history or one of its own jobs.
#[derive(Debug)]
pub(crate) enum ClubNotice {
    /// A match is over, or was cancelled for this reason.
    MatchEnded(MatchId, Option<String>),
    Ratings(Vec<(PlayerKey, Ratings)>),
    /// A sanction has been imposed for this reason, or with `None` lifted.
    Sanctioned(Sanction, SanctionTarget, Option<String>),
    /// An admin has given a name to another key.
    NameRebound,
    Announce(String),
    ListRooms(oneshot::Sender<Vec<Room>>),
    CloseRoom(RoomId, oneshot::Sender<bool>),
    SetupChecked(MatchSetupKey, Result<Option<MapPreview>, String>),
    MatchOpened(RoomId, Result<RoomMatch, String>),
    Leaderboard(PeerId, RatingMode, Option<Vec<LeaderboardEntry>>),
    History(PeerId, PlayerKey, Option<Vec<PastMatch>>),
    PublicMatches(Vec<MatchListing>),
    RoomsSaved,
}

/// The club's ends of its channels.
pub(crate) struct ClubReceivers {
    pub(crate) peer_events: mpsc::Receiver<(PeerId, PeerEvent<ClubHello>)>,
    pub(crate) notices: mpsc::UnboundedReceiver<ClubNotice>,
}

/// The state of the club's task.
pub(crate) struct ClubTask<G> {
    session: ClubSession,
    config: Arc<ClubConfig>,
    /// Without rooms, the task only shows the host's public matches.
    has_rooms: bool,
    /// The launcher owns this task.
    launcher: Weak<MatchLauncher<G>>,
    registry: Arc<MatchRegistry>,
    peers: BTreeMap<PeerId, PeerSender>,
    jobs: JoinSet<Option<ClubNotice>>,
    is_saving: bool,
    /// When the public matches are next listed. `None` while they are being listed.
    list_at: Option<Instant>,
    matches_opened: u64,
}

impl<G: Game> ClubTask<G> {
    /// Creates the task, with the rooms that an earlier host left. `resumed` are the matches that it left.
    pub(crate) fn new(launcher: &Arc<MatchLauncher<G>>, config: Option<ClubConfig>, resumed: &[HostedMatch]) -> Self {
        let context = &launcher.context;
        let has_rooms = config.is_some();
        let config = config.unwrap_or_default();
        let game = &*context.game;
        let build = GameBuild { game: game.name().to_owned(), version: game.version(), fingerprint: context.build };
        let mut session = ClubSession::new(config.policy(game, build, has_rooms), Instant::now().into_std());
        if has_rooms && let Some(saved) = rooms_file::read(&context.folder) {
            session
                .restore(saved, |id| resumed.iter().any(|hosted| hosted.url().match_id == *id && !hosted.was_over()));
        }
        Self {
            session,
            config: Arc::new(config),
            has_rooms,
            launcher: Arc::downgrade(launcher),
            registry: Arc::clone(&context.registry),
            peers: BTreeMap::new(),
            jobs: JoinSet::new(),
            is_saving: false,
            list_at: Some(Instant::now()),
            matches_opened: 0,
        }
    }

    /// Runs until the host stops.
    pub(crate) async fn run(mut self, mut receivers: ClubReceivers) {
        loop {
            let now = Instant::now();
            self.session.advance(now.into_std());
            while let Some(action) = self.session.poll_action() {
                self.perform(action);
            }
            self.save_rooms();
            if !self.peers.is_empty() && self.list_at.take_if(|list_at| *list_at <= now).is_some() {
                self.list_public_matches();
            }
            let timeout = self.session.next_timeout().map(Instant::from_std);
            tokio::select! {
                biased;
                Some(finished) = self.jobs.join_next() => {
                    if let Ok(Some(notice)) = finished {
                        self.handle_notice(notice);
                    }
                }
                Some(notice) = receivers.notices.recv() => self.handle_notice(notice),
                Some((peer, event)) = receivers.peer_events.recv() => self.handle_peer_event(peer, event),
                () = sleep_until(timeout.unwrap_or(now)), if timeout.is_some() => {}
            }
        }
    }

    fn handle_peer_event(&mut self, peer: PeerId, event: PeerEvent<ClubHello>) {
        let now = Instant::now().into_std();
        match event {
            PeerEvent::Hello(new_peer) => self.handle_hello(peer, *new_peer),
            PeerEvent::Frame(frame) => self.session.handle_frame(now, peer, &frame),
            PeerEvent::Datagram(_) => {
                self.close(peer, &DisconnectReason::new(DisconnectCode::Violation, "a club takes no datagrams"));
            }
            PeerEvent::Disconnected => {
                self.peers.remove(&peer);
                self.session.handle_disconnected(now, peer);
            }
        }
    }

    fn handle_hello(&mut self, peer: PeerId, NewPeer { mut hello, address, binding, sender }: NewPeer<ClubHello>) {
        let now = Instant::now().into_std();
        self.peers.insert(peer, sender);
        let authenticator = &self.registry.authenticator;
        match authenticator.authenticate((&hello.proof, &binding), &mut hello.name, address.key(), now) {
            Ok(identity) => {
                self.session.handle_hello(now, peer, address.key(), &hello, &identity);
                // Anybody may look at a host without rooms, and must not take names there by looking.
                if self.has_rooms && self.session.player_of(peer).is_some() {
                    authenticator.claim_name(&hello.name, &identity, address.key(), now);
                }
            }
            Err(reason) => self.close(peer, &reason),
        }
    }

    fn handle_notice(&mut self, notice: ClubNotice) {
        let now = Instant::now().into_std();
        let session = &mut self.session;
        match notice {
            ClubNotice::MatchEnded(id, cancellation) => session.handle_match_ended(now, &id, cancellation.as_deref()),
            ClubNotice::Ratings(changed) => {
                for (key, ratings) in changed.into_iter().filter(|_| self.has_rooms) {
                    session.handle_ratings(key, ratings);
                }
            }
            ClubNotice::Sanctioned(sanction, target, reason) => self.apply_sanction(sanction, target, reason),
            ClubNotice::NameRebound => {
                for &peer in self.peers.keys() {
                    let Some(player) = session.player_of(peer) else { continue };
                    if self.registry.authenticator.names.find(&player.name).is_some_and(|it| it.key != player.key) {
                        let reason = "an admin has given your name to another player";
                        session.remove_peer(now, peer, DisconnectReason::new(DisconnectCode::Name, reason));
                    }
                }
            }
            ClubNotice::Announce(text) => session.announce(&text),
            ClubNotice::ListRooms(reply) => _ = reply.send(session.rooms().cloned().collect()),
            ClubNotice::CloseRoom(room, reply) => _ = reply.send(session.close_room(room)),
            ClubNotice::SetupChecked(choice, result) => session.handle_setup_checked(choice, result),
            ClubNotice::MatchOpened(room, result) => session.handle_match_opened(now, room, result),
            ClubNotice::Leaderboard(peer, mode, entries) => session.handle_leaderboard(peer, mode, entries),
            ClubNotice::History(peer, player, matches) => session.handle_history(peer, player, matches),
            ClubNotice::PublicMatches(matches) => {
                self.list_at = Some(Instant::now() + LISTING_INTERVAL);
                session.handle_public_matches(matches);
            }
            ClubNotice::RoomsSaved => self.is_saving = false,
        }
    }

    fn apply_sanction(&mut self, sanction: Sanction, target: SanctionTarget, reason: Option<String>) {
        for (&peer, sender) in &self.peers {
            let key = self.session.player_of(peer).map(|player| player.key);
            let address = sender.info().address.ip();
            match (sanction, &reason) {
                _ if !target.covers(key, address) => {}
                (Sanction::Ban, Some(reason)) => {
                    self.session.remove_peer(Instant::now().into_std(), peer, DisconnectReason::kicked(reason));
                }
                _ => self.session.set_muted(peer, self.registry.authenticator.is_muted(key, address.into())),
            }
        }
    }

    /// Closes a connection. Its task then reports it as disconnected.
    fn close(&mut self, peer: PeerId, reason: &DisconnectReason) {
        if let Some(sender) = self.peers.remove(&peer) {
            self.registry.metrics.record(Metric::Disconnect(reason.kind));
            sender.close(reason);
        }
    }
}
