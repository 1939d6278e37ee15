//! A host and its clients on wires that a test controls, with a clock that it winds.

use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use phalanx_lockstep::testing::{Tally, TallySim};
use phalanx_lockstep::{
    Action, Conclusion, Game, MatchEnd, MatchOptions, MatchSetup, Packed, PlayerId, Simulation, Turn,
};
use phalanx_math::Rng;
use phalanx_protocol::limits::{MAX_DATAGRAM_BYTES, MAX_HOST_FRAME_BYTES};
use phalanx_protocol::{
    ClientEvent, ClientSession, Credentials, Dismissal, FrameReader, Hello, HostAction, HostSession, MatchId, Pace,
    PeerId, SeatEvent, SeatToken, Transmit,
};

const STEP: Duration = Duration::from_millis(5);

pub(crate) struct Bench {
    pub(crate) host: HostSession,
    pub(crate) referee: TallySim,
    pub(crate) journal: Vec<Turn>,
    /// While this is set, a sealed turn stays out of the journal.
    pub(crate) disk_stalled: bool,
    pub(crate) reports: Vec<(PlayerId, SeatEvent)>,
    pub(crate) clients: Vec<Player>,
    pub(crate) rng: Rng,
    setup: MatchSetup,
    now: Instant,
    sealed: Option<Turn>,
    serial: u64,
    wire: BTreeMap<(Instant, u64), (PeerId, Way, Transmit)>,
}

pub(crate) struct Player {
    pub(crate) session: ClientSession,
    pub(crate) sim: Option<TallySim>,
    pub(crate) peer: Option<PeerId>,
    pub(crate) events: Vec<ClientEvent>,
    pub(crate) dismissal: Option<Dismissal>,
    /// The game loop is not running, though the network is.
    pub(crate) hung: bool,
    pub(crate) delay_ms: u64,
    /// Datagrams are lost this often, and are also repeated and reordered.
    pub(crate) loss_percent: u32,
    pub(crate) bytes_sent: usize,
    greeted: bool,
}

#[derive(Clone, Copy)]
enum Way {
    Up,
    Down,
}

pub(crate) fn credentials(token: u8) -> Credentials {
    let (match_id, name) = (MatchId::from_number(1), format!("p{token}"));
    Credentials { match_id, game: "tally".into(), game_version: 1, token: SeatToken([token; 16]), name }
}

impl Bench {
    #[expect(clippy::disallowed_methods, reason = "only the origin of the bench's own clock")]
    pub(crate) fn lobby(players: u8, ticks: u32, seed: u64) -> Self {
        let options = MatchOptions { players, max_ticks: Some(ticks), ..MatchOptions::default() };
        let setup = Tally::default().setup(&options).unwrap();
        let referee = Tally::default().create(&setup).unwrap();
        Self {
            host: HostSession::new(&setup, referee.hash(), Pace::REAL_TIME),
            referee,
            journal: Vec::new(),
            disk_stalled: false,
            reports: Vec::new(),
            clients: Vec::new(),
            rng: Rng::new(seed),
            setup,
            now: Instant::now(),
            sealed: None,
            serial: 0,
            wire: BTreeMap::new(),
        }
    }

    /// A match that has just started, with client `n` in seat `n`.
    pub(crate) fn started(players: u8, ticks: u32, seed: u64) -> Self {
        let mut bench = Self::lobby(players, ticks, seed);
        (0..players).for_each(|token| bench.add(credentials(token)));
        bench.run_ms(30);
        bench
    }

    pub(crate) fn add(&mut self, credentials: Credentials) {
        self.clients.push(Player {
            session: ClientSession::new(credentials),
            sim: None,
            peer: None,
            events: Vec::new(),
            dismissal: None,
            hung: false,
            delay_ms: 0,
            loss_percent: 0,
            bytes_sent: 0,
            greeted: false,
        });
        self.connect(self.clients.len() - 1);
    }

    pub(crate) fn connect(&mut self, client: usize) {
        self.serial += 1;
        let player = &mut self.clients[client];
        (player.peer, player.greeted) = (Some(PeerId(self.serial)), false);
        player.session.handle_connected();
    }

    /// Ends a connection, and loses whatever is on it.
    pub(crate) fn disconnect(&mut self, client: usize) {
        self.clients[client].session.handle_disconnected();
        if let Some(peer) = self.clients[client].peer.take() {
            self.host.handle_disconnected(peer);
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
            while let Some(due) = self.wire.first_entry().filter(|entry| entry.key().0 <= self.now) {
                let (peer, way, transmit) = due.remove();
                self.deliver(peer, way, transmit);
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
                Some(HostAction::Send(peer, transmit)) => self.send(peer, Way::Down, transmit),
                Some(HostAction::Dismiss(peer, dismissal)) => {
                    if let Some(client) = self.client_of(peer) {
                        self.clients[client].dismissal = Some(dismissal);
                        self.disconnect(client);
                    }
                }
                Some(HostAction::Start(_)) => {}
                Some(HostAction::Seal(turn)) => self.sealed = Some(turn),
                Some(HostAction::TakeSnapshot) => self.host.snapshot_taken(Some(Packed::new(&self.referee.snapshot()))),
                Some(HostAction::Report(player, event)) => self.reports.push((player, event)),
            }
        }
    }

    fn play(&mut self, turn: Turn) {
        self.host.turn_journalled(self.now);
        let refusals = self.referee.step(&turn);
        self.journal.push(turn);
        let (ticks, hash) = (self.referee.tick(), self.referee.hash());
        self.host.turn_simulated(&refusals, hash);
        if let Some(outcome) = self.referee.outcome() {
            self.host.end(self.now, MatchEnd { ticks, hash, conclusion: Conclusion::Decided(outcome) });
        }
    }

    fn run_client(&mut self, client: usize) {
        let Player { session, sim, events, hung, .. } = &mut self.clients[client];
        while !*hung && let Some(event) = session.poll_event() {
            match &event {
                ClientEvent::Setup(setup) => {
                    *sim = Tally::default().create(&setup.to_setup().unwrap()).ok();
                    session.loaded();
                }
                ClientEvent::Snapshot { state, .. } => {
                    *sim = Tally::default().restore(&self.setup, &state.unpack(1024).unwrap()).ok();
                }
                ClientEvent::Turn(turn) => drop(sim.as_mut().unwrap().step(turn)),
                ClientEvent::Ended(_) => session.finish(),
                _ => {}
            }
            if let (ClientEvent::Started | ClientEvent::Snapshot { .. } | ClientEvent::Turn(_), Some(sim)) =
                (&event, &sim)
            {
                session.report_hash(sim.tick(), sim.hash());
            }
            events.push(event);
        }
        while let Some(peer) = self.clients[client].peer
            && let Some(transmit) = self.clients[client].session.poll_transmit(self.now)
        {
            let (Transmit::Stream(bytes) | Transmit::Datagram(bytes)) = &transmit;
            self.clients[client].bytes_sent += bytes.len();
            self.send(peer, Way::Up, transmit);
        }
        if self.clients[client].session.is_done() {
            self.disconnect(client);
        }
    }

    fn send(&mut self, peer: PeerId, way: Way, transmit: Transmit) {
        let Some(client) = self.client_of(peer) else { return };
        let Player { delay_ms, loss_percent, .. } = self.clients[client];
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
            self.wire.insert((self.now + Duration::from_millis(delay_ms), self.serial), (peer, way, transmit.clone()));
        }
    }

    fn deliver(&mut self, peer: PeerId, way: Way, transmit: Transmit) {
        let Some(client) = self.client_of(peer) else { return };
        let player = &mut self.clients[client];
        match (way, transmit) {
            (Way::Up, Transmit::Datagram(datagram)) => self.host.handle_datagram(peer, &datagram),
            (Way::Up, Transmit::Stream(bytes)) if player.greeted => self.host.handle_frame(peer, &unframe(&bytes)),
            (Way::Up, Transmit::Stream(bytes)) => {
                player.greeted = true;
                self.host.handle_hello(peer, &Hello::from_frame(&unframe(&bytes)).unwrap());
            }
            (Way::Down, Transmit::Datagram(datagram)) => player.session.handle_datagram(&datagram).unwrap(),
            (Way::Down, Transmit::Stream(bytes)) => player.session.handle_frame(&unframe(&bytes)).unwrap(),
        }
    }

    fn client_of(&self, peer: PeerId) -> Option<usize> {
        self.clients.iter().position(|player| player.peer == Some(peer))
    }
}

/// The one frame in the bytes, fed to a reader in two pieces.
fn unframe(bytes: &[u8]) -> Vec<u8> {
    let (mut reader, (front, back)) = (FrameReader::default(), bytes.split_at(bytes.len() / 2));
    reader.push(front);
    assert_eq!(reader.next_frame(MAX_HOST_FRAME_BYTES), Ok(None));
    reader.push(back);
    reader.next_frame(MAX_HOST_FRAME_BYTES).unwrap().unwrap().into()
}
