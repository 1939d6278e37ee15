//! The test harness: a host on a simulated network, and helpers that connect clients to it.

use std::net::Ipv4Addr;
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use phalanx_client::{Client, ClientConfig, ClientError, Dialer, Event, SeatRequest, SeatToken, Summary, play};
use phalanx_host::{
    Host, HostConfig, HostError, HostedMatch, JoinUrl, MatchConfig, MatchEvent, MatchSummary, WorkerThreads,
};
use phalanx_lockstep::testing::{Tally, TallySim};
use phalanx_lockstep::{Game, MatchOptions, Note, NoteKind};
use phalanx_protocol::{ClientSession, Credentials, IdentityProof, Transmit};
use phalanx_recording::{Reader, Record};
use phalanx_soak::{SimulatedDisk, SimulatedNetwork};
use tempfile::TempDir;
use tokio::runtime::Handle;
use tokio::task::JoinHandle;
use tokio::time::Instant;

/// A host with its simulated network and disk.
pub(crate) struct Harness {
    pub(crate) host: Host<Tally>,
    pub(crate) resumed: Vec<HostedMatch>,
    pub(crate) network: SimulatedNetwork,
    pub(crate) disk: Arc<SimulatedDisk>,
}

/// The task of a bot-driven client. It returns the client's events other than steps, and its result.
pub(crate) type BotTask = JoinHandle<(Vec<Event>, Result<Summary, ClientError>)>;

impl Harness {
    pub(crate) async fn start(network: &SimulatedNetwork, data: &Path) -> Result<Self, HostError> {
        Self::start_with(network, data, |_| {}).await
    }

    pub(crate) async fn start_with(
        network: &SimulatedNetwork,
        data: &Path,
        change: impl FnOnce(&mut HostConfig),
    ) -> Result<Self, HostError> {
        let mut config = HostConfig::new((Ipv4Addr::LOCALHOST, 0).into(), data);
        let disk = Arc::new(SimulatedDisk::default());
        (config.listen, config.workers, config.disk) = (network.host(), WorkerThreads::Inline, disk.clone());
        change(&mut config);
        let (host, resumed) = Host::start(Arc::new(Tally::default()), config).await?;
        Ok(Self { host, resumed, network: network.clone(), disk })
    }

    /// Stops the host as SIGKILL does.
    pub(crate) async fn kill(self) -> SimulatedNetwork {
        self.network.unplug_host();
        self.host.shut_down().await;
        self.network
    }

    pub(crate) async fn open(&self, name: &str, ticks: u32) -> Result<HostedMatch, HostError> {
        let mut config = match_config(2, ticks);
        config.id = name.parse().ok();
        self.host.open(config).await
    }

    pub(crate) fn config(&self, number: u8, url: &JoinUrl) -> ClientConfig {
        let mut config = ClientConfig::new(url.clone());
        config.socket = self.network.client(number);
        config
    }

    pub(crate) fn client(&self, number: u8, url: &JoinUrl, game: Tally) -> Client<Tally> {
        connect(game, self.config(number, url))
    }

    pub(crate) fn bot(&self, number: u8, url: &JoinUrl, game: Tally, strategy: &'static str) -> BotTask {
        spawn_bot(self.client(number, url, game), strategy)
    }

    /// Spawns two ordinary bots, numbered from `first`.
    pub(crate) fn spawn_two_bots(&self, first: u8, url: &JoinUrl) -> [BotTask; 2] {
        [first, first + 1].map(|number| self.bot(number, url, Tally::default(), "steady"))
    }
}

/// Follows a match until it ends, and verifies its replay and who signed it. Returns the events before the end too.
pub(crate) async fn finish(hosted: &mut HostedMatch) -> (MatchSummary, Vec<MatchEvent>) {
    let mut events = Vec::new();
    loop {
        match hosted.next_event().await.unwrap() {
            MatchEvent::Ended(summary) => {
                let replay = std::fs::read(&summary.replay).unwrap();
                let verified = phalanx_recording::verify(&Tally::default(), replay.as_slice()).unwrap();
                assert_eq!((&verified.end, verified.header.signer()), (&summary.end, Some(hosted.url().fingerprint.0)));
                return (summary, events);
            }
            event => events.push(event),
        }
    }
}

/// Waits for a client to finish, and asserts that it ended in sync with the host.
pub(crate) async fn finish_in_sync(task: BotTask, host: &MatchSummary) -> (Summary, Vec<Event>) {
    let (events, summary) = task.await.unwrap();
    let summary = summary.unwrap();
    assert_eq!((summary.ticks, summary.hash, summary.desyncs), (host.end.ticks, host.end.hash, 0));
    (summary, events)
}

pub(crate) async fn start_harness(seed: u64) -> (Harness, TempDir) {
    let data = tempfile::tempdir().unwrap();
    (Harness::start(&SimulatedNetwork::new(seed), data.path()).await.unwrap(), data)
}

/// Configures a match named `m`, which anyone may watch.
pub(crate) fn match_config(players: u8, ticks: u32) -> MatchConfig {
    let options = MatchOptions::default().with_players(players).with_max_ticks(ticks);
    let mut config = MatchConfig::new(Tally::default().setup(&options).unwrap());
    (config.id, config.settings.grace_s) = ("m".parse().ok(), 600);
    config.settings.open_spectating = true;
    config
}

pub(crate) fn connect(game: Tally, config: ClientConfig) -> Client<Tally> {
    Client::connect_on(&Handle::current(), Arc::new(game), config).unwrap()
}

pub(crate) fn spawn_bot(client: Client<Tally>, strategy: &'static str) -> BotTask {
    tokio::spawn(async move {
        let mut events = Vec::new();
        let note = |event: &Event, _: &TallySim| {
            events.extend(Some(event.clone()).filter(|event| !matches!(event, Event::Stepped(_))));
        };
        let result = play(client, |_, player| Tally::default().bot(strategy, player, 1), note).await;
        (events, result)
    })
}

/// Opens a connection, and sends it these bytes.
pub(crate) async fn connect_raw(
    harness: &Harness,
    number: u8,
    url: &JoinUrl,
    bytes: &[u8],
) -> (quinn::Connection, quinn::SendStream, quinn::RecvStream) {
    let mut dialer = Dialer::new(url.clone(), harness.network.client(number)).unwrap();
    let connection = dialer.dial(Instant::now() + seconds(10)).await.unwrap();
    let (mut send, receive) = connection.open_bi().await.unwrap();
    send.write_all(bytes).await.unwrap();
    (connection, send, receive)
}

/// Encodes the first frame of a client with a token made of this number.
pub(crate) fn hello(number: u8, url: &JoinUrl, seat_request: SeatRequest) -> Vec<u8> {
    let mut session = ClientSession::new(Credentials {
        match_id: url.match_id.clone(),
        game: "tally".to_owned(),
        game_version: 1,
        build: None,
        token: SeatToken([number; 16]),
        name: String::new(),
        password: None,
        spectator_key: url.spectator_key,
        seat_request,
    });
    session.handle_connected(IdentityProof::Guest);
    let Some(Transmit::Stream(hello)) = session.poll_transmit(Instant::now().into_std()) else { panic!() };
    hello.to_vec()
}

/// Polls a client up to a tick, or a little beyond it.
pub(crate) async fn poll_to_tick(client: &mut Client<Tally>, tick: u32) {
    while !matches!(client.next_event().await.unwrap(), Event::Stepped(reached) if reached.0 >= tick) {}
}

/// Returns a replay's complete records.
pub(crate) fn records(replay: &[u8]) -> Vec<Record> {
    let (mut reader, _) = Reader::new(replay).unwrap();
    std::iter::from_fn(|| reader.next_record().ok().flatten()).collect()
}

pub(crate) fn turns(replay: &[u8]) -> u32 {
    records(replay).iter().filter(|record| matches!(record, Record::Turn { .. })).count() as u32
}

pub(crate) fn notes(summary: &MatchSummary) -> Vec<Note> {
    let records = records(&std::fs::read(&summary.replay).unwrap()).into_iter();
    records.filter_map(|record| if let Record::Note(note) = record { Some(note) } else { None }).collect()
}

pub(crate) fn note_kinds(summary: &MatchSummary) -> Vec<NoteKind> {
    notes(summary).into_iter().map(|note| note.kind).collect()
}

pub(crate) fn seconds(seconds: u64) -> Duration {
    Duration::from_secs(seconds)
}
