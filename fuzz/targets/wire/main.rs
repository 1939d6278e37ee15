//! A host's and a client's session talk to each other, and the input slips its own messages in between.
#![no_main]

mod club;

use std::net::IpAddr;
use std::time::{Duration, Instant};

use libfuzzer_sys::fuzz_target;
use phalanx_fuzz::BATTLE;
use phalanx_lockstep::limits::MAX_SNAPSHOT_BYTES;
use phalanx_lockstep::testing::Tally;
use phalanx_lockstep::{Compressed, EndStatus, Game, MatchEnd, MatchOptions, MatchSetup, Simulation, Tick};
use phalanx_protocol::limits::{MAX_DATAGRAM_BYTES, MAX_HELLO_BYTES};
use phalanx_protocol::{
    ClientEvent, ClientSession, Credentials, FrameReader, Hello, HostAction, IdentityProof, MatchManifest,
    PeerIdentity, SeatOwner,
};
use phalanx_protocol::{HostPace, HostSession, MatchId, PeerId, SeatRequest, SeatToken, StepResult, Transmit};
use phalanx_skirmish::Skirmish;

const LAST_TICK: Tick = Tick(40);

/// The two sessions, and the simulation that each of them drives.
struct SessionPair<G: Game> {
    game: G,
    setup: MatchSetup,
    host_sim: G::Sim,
    client_sim: Option<G::Sim>,
    host: HostSession,
    client: ClientSession,
    /// The client's connection, and whether the host has had its hello.
    peer: (PeerId, bool),
    now: Instant,
}

fuzz_target!(|data: &[u8]| {
    let Some((&mode, data)) = data.split_first() else { return };
    let seat_request = if mode % 2 == 0 { SeatRequest::Any } else { SeatRequest::Spectator };
    // Skirmish is far slower than the test game, so it gets few of the inputs.
    if mode < 8 {
        SessionPair::new(Skirmish::default(), BATTLE.setup.clone(), seat_request).run(data);
    } else if mode >= 192 {
        club::run(data);
    } else {
        let setup = Tally::default().setup(&MatchOptions::default()).unwrap();
        SessionPair::new(Tally::default(), setup, seat_request).run(data);
    }
});

impl<G: Game> SessionPair<G> {
    fn run(mut self, mut data: &[u8]) {
        while let [kind, length, rest @ ..] = data {
            let message;
            (message, data) = rest.split_at(rest.len().min((*length).into()));
            self.inject(*kind, message);
            self.converse();
        }
    }

    fn new(game: G, setup: MatchSetup, seat_request: SeatRequest) -> Self {
        let now = Instant::now();
        let mut manifest = MatchManifest::open(2);
        manifest.seats[1].owner = SeatOwner::Bot(String::new());
        if seat_request == SeatRequest::Spectator {
            manifest.seats[0].owner = SeatOwner::Bot(String::new());
        }
        let settings = &mut manifest.settings;
        (settings.spectator_delay_s, settings.snapshot_interval_s, settings.grace_s) = (1, 1, 1);
        settings.open_spectating = true;
        let credentials = Credentials {
            match_id: MatchId::from_number(1),
            game: setup.game.clone(),
            game_version: setup.version,
            build: None,
            token: SeatToken([0; 16]),
            name: String::new(),
            password: None,
            spectator_key: None,
            seat_request,
        };
        let mut client = ClientSession::new(credentials).with_jitter_buffer(true);
        client.handle_connected(IdentityProof::Guest);
        let host_sim = game.create(&setup).unwrap();
        let host = HostSession::new(&setup, manifest, HostPace::REAL_TIME, host_sim.hash(), now);
        Self { game, setup, host_sim, client_sim: None, host, client, peer: (PeerId(0), false), now }
    }

    fn inject(&mut self, kind: u8, message: &[u8]) {
        match kind % 9 {
            0 => self.host.handle_frame(self.now, self.peer.0, message),
            1 => self.host.handle_datagram(self.now, self.peer.0, message),
            2 => drop(self.client.handle_frame(self.now, message)),
            3 => drop(self.client.handle_datagram(self.now, message)),
            4 => drop(self.client.submit(message.to_vec())),
            5 => {
                self.reconnect();
                self.greet(message);
            }
            6 => self.reconnect(),
            7 => {
                let mut reader = FrameReader::default();
                reader.push(message);
                while let Ok(Some(_)) = reader.next_frame(MAX_HELLO_BYTES) {}
            }
            _ => {
                for _ in 0..kind / 9 {
                    self.now += Duration::from_millis(50) * (1 + message.len() as u32);
                    self.converse();
                }
            }
        }
    }

    fn reconnect(&mut self) {
        self.host.handle_disconnected(self.now, self.peer.0);
        self.client.handle_disconnected();
        self.client.handle_connected(IdentityProof::Guest);
        self.peer = (PeerId(self.peer.0.0 + 1), false);
    }

    fn greet(&mut self, frame: &[u8]) {
        if let Ok(hello) = Hello::from_frame(frame) {
            self.host.handle_hello(
                self.now,
                self.peer.0,
                IpAddr::from([127, 0, 0, 1]).into(),
                &hello,
                &PeerIdentity::default(),
            );
            self.peer.1 = true;
        }
    }

    /// Drives the client's simulation. A real client would stop at a snapshot or a turn that does not fit; this one goes on.
    fn handle_client_event(&mut self, event: ClientEvent) {
        match event {
            ClientEvent::Setup(_) => {
                self.client_sim = self.game.create(&self.setup).ok();
                return self.client.loaded();
            }
            ClientEvent::Started => {}
            ClientEvent::Snapshot { state: None, .. } => self.client_sim = self.game.create(&self.setup).ok(),
            ClientEvent::Snapshot { state: Some(state), .. } => {
                let state = state.unpack(MAX_SNAPSHOT_BYTES).ok();
                self.client_sim = state.and_then(|state| self.game.restore(&self.setup, &state).ok());
            }
            ClientEvent::Turn(turn, _) => {
                let fits = |sim: &G::Sim| sim.tick() == turn.tick && sim.outcome().is_none();
                self.client_sim = self.client_sim.take().filter(fits);
                if let Some(sim) = &mut self.client_sim {
                    sim.step(&turn);
                }
            }
            ClientEvent::Ended(_) => return self.client.finish(),
            _ => return,
        }
        if let Some(sim) = &self.client_sim {
            self.client.report_hash(sim.tick(), sim.hash());
        }
    }

    fn converse(&mut self) {
        while let Some(event) = self.client.poll_event(self.now) {
            self.handle_client_event(event);
        }
        while let Some(transmit) = self.client.poll_transmit(self.now) {
            match transmit {
                Transmit::Datagram(bytes) => self.host.handle_datagram(self.now, self.peer.0, within_limit(&bytes)),
                Transmit::Stream(bytes) if self.peer.1 => self.host.handle_frame(self.now, self.peer.0, &bytes[4..]),
                Transmit::Stream(bytes) | Transmit::Bulk(bytes) => self.greet(&bytes[4..]),
            }
        }
        self.host.advance(self.now);
        while let Some(action) = self.host.poll_action() {
            match action {
                HostAction::Send(peer, _) if peer != self.peer.0 => {}
                HostAction::Send(_, Transmit::Datagram(bytes)) => {
                    drop(self.client.handle_datagram(self.now, within_limit(&bytes)))
                }
                HostAction::Send(_, Transmit::Stream(bytes) | Transmit::Bulk(bytes)) => {
                    drop(self.client.handle_frame(self.now, &bytes[4..]));
                }
                HostAction::TakeSnapshot { .. } => {
                    self.host.snapshot_taken(Some(Compressed::new(&self.host_sim.snapshot())))
                }
                HostAction::Start(_) => self.host.journal_opened(self.now),
                HostAction::Seal(turn) => {
                    self.host.turn_journalled(self.now);
                    let refusals = self.host_sim.step(&turn);
                    let hash = self.host_sim.hash();
                    self.host.turn_simulated(StepResult { refusals, hash, defeated: Vec::new() });
                    if self.host_sim.tick() == LAST_TICK || self.host_sim.outcome().is_some() {
                        let conclusion = EndStatus::Aborted(String::new());
                        self.host.end(self.now, MatchEnd::new(self.host_sim.tick(), hash, conclusion));
                    }
                }
                _ => {}
            }
        }
    }
}

fn within_limit(datagram: &[u8]) -> &[u8] {
    assert!(datagram.len() <= MAX_DATAGRAM_BYTES);
    datagram
}
