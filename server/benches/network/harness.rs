//! A host with one match, behind the simulated network that all figures are for.

use std::net::Ipv4Addr;
use std::sync::Arc;
use std::time::Duration;

use phalanx_client::{Client, ClientConfig, SeatRequest, SeatToken};
use phalanx_host::{Host, HostConfig, HostedMatch, MatchConfig, MatchEvent, UnsyncedDisk, WorkerThreads};
use phalanx_lockstep::{Game, MatchSetup, PlayerId};
use phalanx_sandbox::Scenario;
use phalanx_soak::{LinkConditions, SimulatedNetwork};
use tempfile::TempDir;
use tokio::runtime::Handle;
use tokio::time::Instant;

pub(crate) const TICK: Duration = Duration::from_millis(50);
pub(crate) const CONDITIONS: LinkConditions = LinkConditions {
    delay: Duration::from_millis(40),
    jitter: Duration::from_millis(20),
    loss_percent: 5,
    duplicate_percent: 0,
};

/// A host with one open match on a simulated network.
pub(crate) struct Harness<G> {
    game: Arc<G>,
    pub(crate) network: SimulatedNetwork,
    hosted: HostedMatch,
    _host: (Host<G>, TempDir),
}

impl<G: Game> Harness<G> {
    pub(crate) async fn open(game: G, config: MatchConfig) -> Self {
        let game = Arc::new(game);
        let network = SimulatedNetwork::new(1);
        let data = tempfile::tempdir().unwrap();
        let mut host = HostConfig::new((Ipv4Addr::LOCALHOST, 0).into(), data.path());
        host.listen = network.host();
        host.workers = WorkerThreads::Inline;
        host.disk = Arc::new(UnsyncedDisk);
        let (host, _) = Host::start(Arc::clone(&game), host).await.unwrap();
        Self { game, network, hosted: host.open(config).await.unwrap(), _host: (host, data) }
    }

    /// Connects a new client to a seat, as after a restart of its process.
    pub(crate) fn client(&self, seat: u8, jitter_buffer: bool) -> Client<G> {
        self.network.set_conditions(seat, CONDITIONS);
        let mut config = ClientConfig::new(self.hosted.url().clone());
        config.socket = self.network.client(seat);
        config.jitter_buffer = jitter_buffer;
        config.token = Some(SeatToken([seat; 16]));
        config.seat_request = SeatRequest::Seat(PlayerId(seat));
        Client::connect_on(&Handle::current(), Arc::clone(&self.game), config).unwrap()
    }

    /// Waits for the match to start, and returns that instant.
    pub(crate) async fn started(&mut self) -> Instant {
        while !matches!(self.hosted.next_event().await.unwrap(), MatchEvent::Started) {}
        Instant::now()
    }
}

/// Returns a sandbox match on an empty map. Units 0 to 49 are player 0's, and units 50 to 99 player 1's.
pub(crate) fn open_field(units: usize, ticks: u32) -> MatchSetup {
    let folder = tempfile::tempdir().unwrap();
    let map = format!("type octile\nheight 280\nwidth 280\nmap\n{}", format!("{}\n", ".".repeat(280)).repeat(280));
    std::fs::write(folder.path().join("plain.map"), map).unwrap();
    let mut text = format!("map = 'plain.map'\nticks = {ticks}\n");
    let blocks = [(0, [5.5, 5.5], 50, 10), (1, [35.5, 5.5], 50, 10), (0, [5.5, 60.5], units - 100, 250)];
    for (name, (player, from, count, columns)) in blocks.into_iter().filter(|block| block.2 > 0).enumerate() {
        let block = format!("{{ from = {from:?}, count = {count}, columns = {columns} }}");
        text += &format!("[[spawn]]\nname = '{name}'\nplayer = {player}\nblock = {block}\n");
    }
    std::fs::write(folder.path().join("plain.toml"), text).unwrap();
    Scenario::load(&folder.path().join("plain.toml")).unwrap().setup().clone()
}
