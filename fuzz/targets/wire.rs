//! A host's and a client's session talk to each other, and the input slips its own messages in between.
#![no_main]

use std::net::IpAddr;
use std::time::{Duration, Instant};

use libfuzzer_sys::fuzz_target;
use phalanx_lockstep::testing::Tally;
use phalanx_lockstep::{Compressed, EndStatus, Game, MatchEnd, MatchOptions, StateHash, Tick};
use phalanx_protocol::limits::{MAX_DATAGRAM_BYTES, MAX_HELLO_BYTES};
use phalanx_protocol::{
    ClientEvent, ClientSession, Credentials, FrameReader, Hello, HostAction, MatchManifest, SeatOwner,
};
use phalanx_protocol::{HostPace, HostSession, MatchId, PeerId, SeatRequest, SeatToken, StepResult, Transmit};

const LAST_TICK: Tick = Tick(40);

struct Table {
    host: HostSession,
    client: ClientSession,
    /// The client's connection, and whether the host has had its hello.
    peer: (PeerId, bool),
    now: Instant,
}

fuzz_target!(|data: &[u8]| {
    let Some((&role, mut data)) = data.split_first() else { return };
    let mut table = Table::new(if role % 2 == 0 { SeatRequest::Any } else { SeatRequest::Spectator });
    while let [kind, length, rest @ ..] = data {
        let message;
        (message, data) = rest.split_at(rest.len().min((*length).into()));
        table.inject(*kind, message);
        table.converse();
    }
});

impl Table {
    fn new(seat_request: SeatRequest) -> Self {
        let (setup, now) = (Tally::default().setup(&MatchOptions::default()).unwrap(), Instant::now());
        let mut manifest = MatchManifest::open(2);
        manifest.seats[1].owner = SeatOwner::Bot(String::new());
        if seat_request == SeatRequest::Spectator {
            manifest.seats[0].owner = SeatOwner::Bot(String::new());
        }
        let settings = &mut manifest.settings;
        (settings.spectator_delay_s, settings.snapshot_interval_s, settings.grace_s) = (1, 1, 1);
        settings.open_spectating = true;
        let (match_id, game, token) = (MatchId::from_number(1), "tally".to_owned(), SeatToken([0; 16]));
        let credentials = Credentials {
            match_id,
            game,
            game_version: 1,
            build: None,
            token,
            name: String::new(),
            password: None,
            spectator_key: None,
            seat_request,
        };
        let mut client = ClientSession::new(credentials).with_jitter_buffer(true);
        client.handle_connected();
        let host = HostSession::new(&setup, manifest, HostPace::REAL_TIME, StateHash(0), now);
        Self { host, client, peer: (PeerId(0), false), now }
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
        self.client.handle_connected();
        self.peer = (PeerId(self.peer.0.0 + 1), false);
    }

    fn greet(&mut self, frame: &[u8]) {
        if let Ok(hello) = Hello::from_frame(frame) {
            self.host.handle_hello(self.now, self.peer.0, IpAddr::from([127, 0, 0, 1]).into(), &hello);
            self.peer.1 = true;
        }
    }

    fn converse(&mut self) {
        while let Some(event) = self.client.poll_event(self.now) {
            match event {
                ClientEvent::Setup(_) => self.client.loaded(),
                ClientEvent::Started => self.client.report_hash(Tick(0), StateHash(0)),
                ClientEvent::Snapshot { tick, .. } => self.client.report_hash(tick, StateHash(0)),
                ClientEvent::Turn(turn, _) => self.client.report_hash(turn.tick.next(), StateHash(0)),
                ClientEvent::Ended(_) => self.client.finish(),
                _ => {}
            }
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
                    self.host.snapshot_taken(Some(Compressed::from_compressed(Vec::new())))
                }
                HostAction::Start(_) => self.host.journal_opened(self.now),
                HostAction::Seal(turn) => {
                    self.host.turn_journalled(self.now);
                    self.host.turn_simulated(StepResult::default());
                    if turn.tick.next() == LAST_TICK {
                        let conclusion = EndStatus::Aborted(String::new());
                        self.host.end(self.now, MatchEnd::new(LAST_TICK, StateHash(0), conclusion));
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
