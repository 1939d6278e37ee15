//! Soaks a club's lobbies: random requests among faults, and then a room's way to a rated match.

mod invariants;
mod requests;

use std::net::Ipv4Addr;
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use phalanx_client::club::{ClubClient, ClubClientConfig, ClubEvent, ClubRequest, RoomPhase};
use phalanx_client::{Client, Event, HostUrl, Identity, PlayerIdentity, Request};
use phalanx_host::{ClubConfig, Host, HostConfig, MatchPhase, WorkerThreads};
use phalanx_lockstep::{Game, MatchOptions};
use phalanx_math::Rng;
use tokio::runtime::{Builder, Handle};
use tokio::time::sleep;

use self::invariants::check_rooms;
use self::requests::{random_request, request_towards_match};
use crate::plan::bad_conditions;
use crate::{Coverage, SimulatedDisk, SimulatedNetwork, SoakFault};

const REQUESTS: &str = "lobby.request";
const DENIALS: &str = "lobby.denial";
const RECONNECTS: &str = "lobby.reconnect";
const CLIENT_RESTARTS: &str = "lobby.client_restart";
const HOST_RESTARTS: &str = "lobby.host_restart";
const MATCHES: &str = "lobby.match";
/// The names under which a lobby soak counts.
pub(crate) const COVERAGE_NAMES: [&str; 6] = [REQUESTS, DENIALS, RECONNECTS, CLIENT_RESTARTS, HOST_RESTARTS, MATCHES];

const PLAYERS: u8 = 4;
/// In each step, each player may send one request.
const STEP: Duration = Duration::from_millis(500);
const RANDOM_STEPS: u32 = 120;
/// How many of the steps towards the match still have faults.
const FAULTY_STEPS: u32 = 30;
/// The most steps that anything may take once there are no more faults.
const MAX_STEPS: u32 = 600;

/// The driver of a lobby soak.
struct LobbySoak<'a, G> {
    game: &'a Arc<G>,
    data: &'a Path,
    config: ClubConfig,
    network: SimulatedNetwork,
    rng: Rng,
    /// `None` while it is down.
    host: Option<Host<G>>,
    clients: Vec<ClubClient>,
    coverage: Coverage,
}

/// Runs a club in the new folder `data`, in virtual time, and returns what that has covered.
pub(crate) fn soak_lobbies<G: Game>(
    game: &Arc<G>,
    options: &MatchOptions,
    seed: u64,
    data: &Path,
) -> Result<Coverage, SoakFault> {
    let mut config = ClubConfig::default();
    config.options.clone_from(options);
    config.seed = Some(seed);
    let runtime = Builder::new_current_thread().enable_time().start_paused(true).build().map_err(SoakFault::System)?;
    runtime.block_on(async {
        let (network, rng) = (SimulatedNetwork::new(seed), Rng::stream(seed, u64::from_le_bytes(*b"lobbies.")));
        let mut soak = LobbySoak {
            game,
            data,
            config,
            network,
            rng,
            host: None,
            clients: Vec::new(),
            coverage: Coverage::default(),
        };
        soak.run().await.map(|()| soak.coverage)
    })
}

fn identity_of(number: u8) -> PlayerIdentity {
    PlayerIdentity::from_seed([number; 32])
}

impl<G: Game> LobbySoak<'_, G> {
    async fn run(&mut self) -> Result<(), SoakFault> {
        let url = self.start_host().await?;
        for number in 0..PLAYERS {
            self.network.set_conditions(number, bad_conditions(&mut self.rng));
            self.clients.push(self.connect(number, &url));
        }
        let keys = Vec::from_iter((0..PLAYERS).map(|number| identity_of(number).key()));
        for _ in 0..RANDOM_STEPS {
            for number in 0..self.clients.len() {
                let request = random_request(self.clients[number].view(), &keys, &mut self.rng);
                self.send(number, request);
            }
            self.maybe_inject_fault(&url).await?;
            self.step().await?;
        }
        self.await_agreement().await?;
        for _ in 0..FAULTY_STEPS {
            self.maybe_inject_fault(&url).await?;
            self.step_towards_match().await?;
        }
        self.await_agreement().await?;
        self.play_match().await?;
        self.await_agreement().await
    }

    fn host(&self) -> &Host<G> {
        self.host.as_ref().expect("the host is down only within a fault")
    }

    async fn start_host(&mut self) -> Result<HostUrl, SoakFault> {
        let mut config = HostConfig::new((Ipv4Addr::LOCALHOST, 0).into(), self.data);
        config.listen = self.network.host();
        config.workers = WorkerThreads::Inline;
        config.disk = Arc::new(SimulatedDisk::default());
        config.club = Some(self.config.clone());
        Ok(self.host.insert(Host::start(Arc::clone(self.game), config).await?.0).url().clone())
    }

    fn connect(&self, number: u8, url: &HostUrl) -> ClubClient {
        let mut config = ClubClientConfig::new(url.clone(), Identity::Key(identity_of(number)));
        config.name = format!("member {number}");
        config.socket = self.network.client(number);
        config.connect_timeout = STEP * MAX_STEPS;
        ClubClient::connect_on(&Handle::current(), &**self.game, config)
    }

    fn send(&mut self, number: usize, request: ClubRequest) {
        if self.clients[number].request(request).is_ok() {
            self.coverage.count(REQUESTS);
        }
    }

    async fn maybe_inject_fault(&mut self, url: &HostUrl) -> Result<(), SoakFault> {
        let number = self.rng.below(PLAYERS.into()) as u8;
        let time = Duration::from_secs(self.rng.below(15).into());
        match self.rng.below(100) {
            0..=1 => self.network.cut_client(number, time),
            2 => self.network.stall_client(number, time),
            3 => self.network.move_client(number),
            4..=5 => {
                self.network.unplug_client(number);
                self.clients[usize::from(number)] = self.connect(number, url);
                self.coverage.count(CLIENT_RESTARTS);
            }
            6 => {
                self.network.unplug_host();
                self.host.take().expect("the host is up").shut_down().await;
                sleep(time).await;
                self.start_host().await?;
                self.coverage.count(HOST_RESTARTS);
            }
            _ => {}
        }
        Ok(())
    }

    /// Lets a step's time pass, polls the clients, and checks the host's rooms.
    async fn step(&mut self) -> Result<(), SoakFault> {
        sleep(STEP).await;
        for client in &mut self.clients {
            while let Some(event) = client.poll()? {
                match event {
                    ClubEvent::Denied(_) => self.coverage.count(DENIALS),
                    ClubEvent::Disconnected => self.coverage.count(RECONNECTS),
                    _ => {}
                }
            }
        }
        check_rooms(&self.host().admin_handle().rooms().await).map_err(SoakFault::Lobby)
    }

    async fn step_towards_match(&mut self) -> Result<(), SoakFault> {
        for number in 0..self.clients.len() {
            if let Some(request) = request_towards_match(number, self.clients[number].view()) {
                self.send(number, request);
            }
        }
        self.step().await
    }

    /// Waits until every client is connected, and has its room and its ratings as the host has them.
    async fn await_agreement(&mut self) -> Result<(), SoakFault> {
        let mut differing = 0;
        for _ in 0..MAX_STEPS {
            self.step().await?;
            let admin_handle = self.host().admin_handle();
            let rooms = admin_handle.rooms().await;
            let mut first_differing = None;
            for (number, client) in (0..).zip(&self.clients) {
                let (key, view) = (identity_of(number).key(), client.view());
                let ratings = admin_handle.ratings(key).await?;
                let agrees = client.is_connected()
                    && view.room.as_ref() == rooms.iter().find(|room| room.member(key).is_some())
                    && view.me.as_ref().is_some_and(|me| me.ratings == ratings);
                first_differing = first_differing.or((!agrees).then_some(number));
            }
            let Some(number) = first_differing else { return Ok(()) };
            differing = usize::from(number);
        }
        Err(SoakFault::Lobby(format!(
            "member {differing} never saw what the host has, but {:?}",
            self.clients[differing].view().room
        )))
    }

    /// Waits for the room's match, and joins it as players 0 and 1. The second is not ready.
    async fn join_match(&mut self) -> Result<[Client<G>; 2], SoakFault> {
        for _ in 0..MAX_STEPS {
            self.step_towards_match().await?;
            let passes = [0, 1].map(|number| {
                self.clients[number]
                    .match_config()
                    .filter(|_| request_towards_match(number, self.clients[number].view()).is_none())
            });
            let [Some(mut first), Some(mut second)] = passes else { continue };
            let Ok(details) = self.host().admin_handle().inspect(&first.url.match_id).await else { continue };
            if details.info.phase == MatchPhase::Lobby && first.url == second.url {
                (first.socket, second.socket) = (self.network.client(PLAYERS), self.network.client(PLAYERS + 1));
                second.ready = false;
                let connect = |config| Client::connect_on(&Handle::current(), Arc::clone(self.game), config);
                return Ok([connect(first)?, connect(second)?]);
            }
        }
        Err(SoakFault::Lobby(format!("no match opened for {:?}", self.clients[0].view().room)))
    }

    /// Plays the room's match until player 1 has surrendered, and checks that it counts.
    async fn play_match(&mut self) -> Result<(), SoakFault> {
        const UNREADY_STEPS: u32 = 4;
        let mut players = self.join_match().await?;
        for step in 0..MAX_STEPS {
            self.step().await?;
            players[1].set_ready(step >= UNREADY_STEPS);
            for (number, player) in players.iter_mut().enumerate() {
                while let Some(event) = player.poll()? {
                    match event {
                        Event::Started(_) if step <= UNREADY_STEPS => {
                            return Err(SoakFault::Lobby("the match started before a player was ready".to_owned()));
                        }
                        // It fails only if the match has ended already.
                        Event::Started(_) if number == 1 => _ = player.request(Request::Surrender),
                        _ => {}
                    }
                }
            }
            let is_over = |client: &ClubClient| {
                let is_back = client
                    .view()
                    .room
                    .as_ref()
                    .is_some_and(|room| room.phase == RoomPhase::Lobby && room.last_match.is_some());
                is_back && client.view().me.as_ref().is_some_and(|me| me.ratings.duel.matches == 1)
            };
            if self.clients[..2].iter().all(is_over) {
                self.coverage.count(MATCHES);
                return Ok(());
            }
        }
        Err(SoakFault::Lobby(format!(
            "the match was not rated, or its room is not back: {:?}",
            self.clients[0].view().room
        )))
    }
}
