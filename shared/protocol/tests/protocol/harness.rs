//! Test harness: a host and its clients on a simulated network, with a virtual clock.

use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use phalanx_lockstep::testing::{Tally, TallySim};
use phalanx_lockstep::{
    Action, Compressed, EndStatus, Game, MatchEnd, MatchOptions, MatchSetup, Note, NoteKind, PlayerId, Simulation,
    TeamId, Turn,
};
use phalanx_math::Rng;
use phalanx_protocol::limits::{MAX_DATAGRAM_BYTES, MAX_HOST_FRAME_BYTES};
use phalanx_protocol::{
    ClientEvent, ClientSession, Credentials, DesyncDump, DisconnectReason, FrameReader, Hello, HostAction, HostPace,
    HostSession, IdentityProof, MatchId, MatchManifest, PeerId, PeerIdentity, SeatRequest, SeatToken, SpectatorKey,
    StepResult, Transmit,
};

const STEP: Duration = Duration::from_millis(5);
const SPECTATOR_KEY: SpectatorKey = SpectatorKey([9; 16]);

/// A host's session, its clients and the network between them.
pub(crate) struct Harness {
    pub(crate) host: HostSession,
    pub(crate) host_sim: TallySim,
    pub(crate) journal: Vec<Turn>,
    /// While this is set, a sealed turn stays out of the journal.
    pub(crate) disk_stalled: bool,
    /// The host is told that the game has defeated this player.
    pub(crate) defeated_player: Option<PlayerId>,
    pub(crate) notes: Vec<Note>,
    pub(crate) desync_dumps: Vec<DesyncDump>,
    pub(crate) snapshots_taken: usize,
    /// The clients that the host has asked to be sent the replay.
    pub(crate) replay_recipients: Vec<usize>,
    pub(crate) clients: Vec<TestClient>,
    pub(crate) rng: Rng,
    pub(crate) setup: MatchSetup,
    pub(crate) now: Instant,
    /// The turn that is sealed and not yet journalled.
    sealed: Option<Turn>,
    /// Counter for peer ids, and for ordering packets that are due at the same time.
    serial: u64,
    /// Packets in flight, by delivery time.
    in_flight: BTreeMap<(Instant, u64), (PeerId, Direction, Transmit)>,
}

/// A client's session and simulation, with the faults that a test injects.
pub(crate) struct TestClient {
    pub(crate) session: ClientSession,
    pub(crate) sim: Option<TallySim>,
    pub(crate) peer: Option<PeerId>,
    pub(crate) events: Vec<ClientEvent>,
    pub(crate) disconnect_reason: Option<DisconnectReason>,
    /// The game loop is not running, though the network is.
    pub(crate) hung: bool,
    pub(crate) delay_ms: u64,
    /// Datagrams are lost this often, and are also repeated and reordered.
    pub(crate) loss_percent: u32,
    /// It reports false hashes.
    pub(crate) sends_false_hashes: bool,
    /// What the host's driver has established about it.
    pub(crate) identity: PeerIdentity,
    /// The last byte of its IP address.
    pub(crate) address: u8,
    /// The first byte of that address.
    pub(crate) network: u8,
    /// It sends nothing, though its connection stays.
    pub(crate) is_cut_off: bool,
    /// When each turn was handed to it.
    pub(crate) steps: Vec<Instant>,
    /// All that it has sent and been sent.
    pub(crate) traffic: Vec<(Direction, Transmit)>,
    pub(crate) bytes_sent: usize,
    hello_delivered: bool,
}

/// The direction of a packet.
#[derive(Clone, Copy)]
pub(crate) enum Direction {
    ToHost,
    ToClient,
}

pub(crate) fn credentials(token: u8) -> Credentials {
    let (match_id, name) = (MatchId::from_number(1), format!("p{token}"));
    Credentials {
        match_id,
        game: "tally".into(),
        game_version: 1,
        build: None,
        token: SeatToken([token; 16]),
        name,
        password: None,
        spectator_key: None,
        seat_request: SeatRequest::Any,
    }
}

pub(crate) fn spectator(token: u8) -> Credentials {
    Credentials { seat_request: SeatRequest::Spectator, spectator_key: Some(SPECTATOR_KEY), ..credentials(token) }
}

impl Harness {
    pub(crate) fn lobby(players: u8, ticks: u32, seed: u64) -> Self {
        Self::with_manifest(MatchManifest::open(players.into()), ticks, seed)
    }

    /// A lobby in which the even seats play the odd ones.
    #[expect(clippy::disallowed_methods, reason = "only the origin of the harness's own clock")]
    pub(crate) fn with_manifest(manifest: MatchManifest, ticks: u32, seed: u64) -> Self {
        let (players, now) = (manifest.seats.len() as u8, Instant::now());
        let options = MatchOptions::default().with_players(players).with_max_ticks(ticks);
        let setup = Tally::default().setup(&options).unwrap();
        let setup = MatchSetup { teams: (0..players).map(|seat| TeamId(seat % 2)).collect(), ..setup };
        let host_sim = Tally::default().create(&setup).unwrap();
        let mut host = HostSession::new(&setup, manifest, HostPace::REAL_TIME, host_sim.hash(), now);
        host.set_spectator_key(SPECTATOR_KEY);
        Self {
            host,
            host_sim,
            journal: Vec::new(),
            disk_stalled: false,
            defeated_player: None,
            notes: Vec::new(),
            desync_dumps: Vec::new(),
            snapshots_taken: 0,
            replay_recipients: Vec::new(),
            clients: Vec::new(),
            rng: Rng::new(seed),
            setup,
            now,
            sealed: None,
            serial: 0,
            in_flight: BTreeMap::new(),
        }
    }

    /// A match that has just started, with client `n` in seat `n`.
    pub(crate) fn started(players: u8, ticks: u32, seed: u64) -> Self {
        Self::lobby(players, ticks, seed).seated()
    }

    /// Connects a client for every seat, and runs until the match has started.
    pub(crate) fn seated(mut self) -> Self {
        (0..self.setup.players() as u8).for_each(|token| self.add(credentials(token)));
        self.run_ms(30);
        self
    }

    /// The ticks and seats of the notes of one kind.
    pub(crate) fn noted(&self, kind: &NoteKind) -> Vec<(u32, u8)> {
        let notes = self.notes.iter().filter(|note| note.kind == *kind);
        notes.map(|note| (note.tick.0, note.player.unwrap().0)).collect()
    }

    /// For each lost connection, the tick of its note and the tick at which its player was last heard.
    pub(crate) fn disconnects(&self) -> Vec<(u32, u32)> {
        let ticks = |note: &Note| match note.kind {
            NoteKind::Left { silent_from } => Some((note.tick.0, silent_from.0)),
            _ => None,
        };
        self.notes.iter().filter_map(ticks).collect()
    }

    pub(crate) fn tick_of(&self, client: usize) -> u32 {
        self.clients[client].sim.as_ref().unwrap().tick().0
    }

    pub(crate) fn add(&mut self, credentials: Credentials) {
        self.add_session(ClientSession::new(credentials));
    }

    pub(crate) fn add_session(&mut self, session: ClientSession) {
        self.clients.push(TestClient {
            session,
            sim: None,
            peer: None,
            events: Vec::new(),
            disconnect_reason: None,
            hung: false,
            delay_ms: 0,
            loss_percent: 0,
            sends_false_hashes: false,
            identity: PeerIdentity::default(),
            address: 1,
            network: 127,
            is_cut_off: false,
            steps: Vec::new(),
            traffic: Vec::new(),
            bytes_sent: 0,
            hello_delivered: false,
        });
        self.connect(self.clients.len() - 1);
    }

    pub(crate) fn connect(&mut self, client: usize) {
        self.serial += 1;
        let player = &mut self.clients[client];
        (player.peer, player.hello_delivered) = (Some(PeerId(self.serial)), false);
        player.session.handle_connected(IdentityProof::Guest);
    }

    /// Ends a connection, and loses whatever is on it.
    pub(crate) fn disconnect(&mut self, client: usize) {
        self.clients[client].session.handle_disconnected();
        if let Some(peer) = self.clients[client].peer.take() {
            self.host.handle_disconnected(self.now, peer);
        }
    }

    /// The journal's commands of one player, each with its tick.
    pub(crate) fn commands_of(&self, player: u8) -> Vec<(u32, Vec<u8>)> {
        let inputs = self.journal.iter().flat_map(|turn| turn.inputs.iter().map(|input| (turn.tick.0, input)));
        let command = |(tick, input): (u32, &phalanx_lockstep::Input)| match &input.action {
            Action::Command(command) if input.player.0 == player => Some((tick, command.clone())),
            _ => None,
        };
        inputs.filter_map(command).collect()
    }

    pub(crate) fn run_ms(&mut self, ms: u64) {
        for _ in 0..ms.div_ceil(STEP.as_millis() as u64) {
            self.now += STEP;
            while let Some(due) = self.in_flight.first_entry().filter(|entry| entry.key().0 <= self.now) {
                let (peer, direction, transmit) = due.remove();
                self.deliver(peer, direction, transmit);
            }
            self.run_host();
            (0..self.clients.len()).for_each(|client| self.run_client(client));
        }
    }

    fn run_host(&mut self) {
        self.host.advance(self.now);
        loop {
            if let Some(turn) = self.sealed.take_if(|_| !self.disk_stalled) {
                self.play(turn);
            }
            match self.host.poll_action() {
                None => return,
                Some(HostAction::Send(peer, transmit)) => self.send(peer, Direction::ToClient, transmit),
                Some(HostAction::Disconnect(peer, disconnect_reason)) => {
                    if let Some(client) = self.client_of(peer) {
                        self.clients[client].disconnect_reason = Some(disconnect_reason);
                        self.disconnect(client);
                    }
                }
                Some(HostAction::Start(_)) => self.host.journal_opened(self.now),
                Some(HostAction::SetBot(..)) => {}
                Some(HostAction::Seal(turn)) => self.sealed = Some(turn),
                Some(HostAction::TakeSnapshot { .. }) => {
                    self.snapshots_taken += 1;
                    self.host.snapshot_taken(Some(Compressed::new(&self.host_sim.snapshot())));
                }
                Some(HostAction::LogAndRecordNote(note) | HostAction::LogNote(note) | HostAction::RecordNote(note)) => {
                    self.notes.push(note)
                }
                Some(HostAction::Abort(reason)) => {
                    let end = MatchEnd::new(self.host_sim.tick(), self.host_sim.hash(), EndStatus::Aborted(reason));
                    self.host.end(self.now, end);
                }
                Some(HostAction::ReportDesync(dump)) => self.desync_dumps.push(dump),
                Some(HostAction::SendReplay(peer)) => self.replay_recipients.extend(self.client_of(peer)),
            }
        }
    }

    fn play(&mut self, turn: Turn) {
        self.host.turn_journalled(self.now);
        let refusals = self.host_sim.step(&turn);
        self.journal.push(turn);
        let (ticks, hash) = (self.host_sim.tick(), self.host_sim.hash());
        let defeated = (0..self.setup.players() as u8).map(PlayerId).filter(|&seat| self.host_sim.is_defeated(seat));
        let defeated = defeated.chain(self.defeated_player).collect();
        self.host.turn_simulated(StepResult { refusals, hash, defeated });
        if let Some(outcome) = self.host_sim.outcome() {
            self.host.end(self.now, MatchEnd::new(ticks, hash, EndStatus::Decided(outcome)));
        }
    }

    fn run_client(&mut self, client: usize) {
        let TestClient { session, sim, events, hung, sends_false_hashes, steps, .. } = &mut self.clients[client];
        while !*hung && let Some(event) = session.poll_event(self.now) {
            match &event {
                ClientEvent::Setup(setup) => {
                    *sim = Tally::default().create(&setup.to_setup().unwrap()).ok();
                    session.loaded();
                }
                ClientEvent::Snapshot { state: None, .. } => *sim = Tally::default().create(&self.setup).ok(),
                ClientEvent::Snapshot { state: Some(state), .. } => {
                    *sim = Tally::default().restore(&self.setup, &state.unpack(1024).unwrap()).ok();
                }
                ClientEvent::Turn(turn, _) => {
                    sim.as_mut().unwrap().step(turn);
                    steps.push(self.now);
                }
                ClientEvent::Desync { wants_dump: true, .. } => session.send_desync_dump(None),
                ClientEvent::Ended(_) => session.finish(),
                _ => {}
            }
            if let (ClientEvent::Started | ClientEvent::Snapshot { .. } | ClientEvent::Turn(..), Some(sim)) =
                (&event, &sim)
            {
                session.report_hash(
                    sim.tick(),
                    phalanx_lockstep::StateHash(sim.hash().0 ^ u64::from(*sends_false_hashes)),
                );
            }
            events.push(event);
        }
        while let Some(peer) = self.clients[client].peer.filter(|_| !self.clients[client].is_cut_off)
            && let Some(transmit) = self.clients[client].session.poll_transmit(self.now)
        {
            let (Transmit::Stream(bytes) | Transmit::Bulk(bytes) | Transmit::Datagram(bytes)) = &transmit;
            self.clients[client].bytes_sent += bytes.len();
            self.send(peer, Direction::ToHost, transmit);
        }
        let session = &self.clients[client].session;
        if session.is_done() && !session.awaits_replay(self.now) {
            self.disconnect(client);
        }
    }

    fn send(&mut self, peer: PeerId, direction: Direction, transmit: Transmit) {
        let Some(client) = self.client_of(peer) else { return };
        self.clients[client].traffic.push((direction, transmit.clone()));
        let TestClient { delay_ms, loss_percent, .. } = self.clients[client];
        let delays_ms = match &transmit {
            Transmit::Datagram(bytes) if bytes.len() > MAX_DATAGRAM_BYTES => panic!("a datagram of {}", bytes.len()),
            Transmit::Datagram(_) if self.rng.chance(loss_percent, 100) => vec![],
            Transmit::Datagram(_) if loss_percent > 0 => {
                (0..=self.rng.below(2)).map(|_| self.rng.below(2 * delay_ms as u32 + 1).into()).collect()
            }
            _ => vec![delay_ms],
        };
        for delay_ms in delays_ms {
            self.serial += 1;
            self.in_flight
                .insert((self.now + Duration::from_millis(delay_ms), self.serial), (peer, direction, transmit.clone()));
        }
    }

    fn deliver(&mut self, peer: PeerId, direction: Direction, transmit: Transmit) {
        let Some(client) = self.client_of(peer) else { return };
        let player = &mut self.clients[client];
        match (direction, transmit) {
            (Direction::ToHost, Transmit::Datagram(datagram)) => self.host.handle_datagram(self.now, peer, &datagram),
            (Direction::ToHost, Transmit::Stream(bytes)) if player.hello_delivered => {
                self.host.handle_frame(self.now, peer, &unframe(&bytes))
            }
            (Direction::ToHost, Transmit::Stream(bytes) | Transmit::Bulk(bytes)) => {
                let address = std::net::IpAddr::from([player.network, 0, 0, player.address]).into();
                player.hello_delivered = true;
                self.host.handle_hello(
                    self.now,
                    peer,
                    address,
                    &Hello::from_frame(&unframe(&bytes)).unwrap(),
                    &player.identity,
                );
            }
            (Direction::ToClient, Transmit::Datagram(datagram)) => {
                player.session.handle_datagram(self.now, &datagram).unwrap()
            }
            (Direction::ToClient, Transmit::Stream(bytes) | Transmit::Bulk(bytes)) => {
                player.session.handle_frame(self.now, &unframe(&bytes)).unwrap()
            }
        }
    }

    fn client_of(&self, peer: PeerId) -> Option<usize> {
        self.clients.iter().position(|player| player.peer == Some(peer))
    }
}

/// The one frame in the bytes, fed to a reader in two pieces.
pub(crate) fn unframe(bytes: &[u8]) -> Vec<u8> {
    let (mut reader, (front, back)) = (FrameReader::default(), bytes.split_at(bytes.len() / 2));
    reader.push(front);
    assert_eq!(reader.next_frame(MAX_HOST_FRAME_BYTES), Ok(None));
    reader.push(back);
    reader.next_frame(MAX_HOST_FRAME_BYTES).unwrap().unwrap().into()
}
