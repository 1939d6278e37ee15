//! A host on a simulated network, and ways to seat players at it.

use std::net::Ipv4Addr;
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use phalanx_client::{Client, ClientConfig, ClientError, Dialer, Event, SeatRequest, SeatToken, Summary, play};
use phalanx_host::{Host, HostConfig, HostError, HostedMatch, JoinUrl, MatchConfig, MatchEvent, MatchSummary, Workers};
use phalanx_lockstep::testing::{Tally, TallySim};
use phalanx_lockstep::{Game, MatchOptions, Note, NoteKind};
use phalanx_protocol::{ClientSession, Credentials, Transmit};
use phalanx_recording::{Reader, Record};
use phalanx_soak::{Network, SimulatedDisk};
use tempfile::TempDir;
use tokio::runtime::Handle;
use tokio::task::JoinHandle;
use tokio::time::Instant;

pub(crate) struct Table {
    pub(crate) host: Host<Tally>,
    pub(crate) resumed: Vec<HostedMatch>,
    pub(crate) network: Network,
    pub(crate) disk: Arc<SimulatedDisk>,
}

/// A player's events, apart from its steps, and its end.
pub(crate) type Played = JoinHandle<(Vec<Event>, Result<Summary, ClientError>)>;

impl Table {
    pub(crate) async fn start(network: &Network, data: &Path) -> Result<Self, HostError> {
        Self::start_with(network, data, |_| {}).await
    }

    pub(crate) async fn start_with(
        network: &Network,
        data: &Path,
        change: impl FnOnce(&mut HostConfig),
    ) -> Result<Self, HostError> {
        let mut config = HostConfig::new((Ipv4Addr::LOCALHOST, 0).into(), data);
        let disk = Arc::new(SimulatedDisk::default());
        (config.listen, config.workers, config.disk) = (network.host(), Workers::Inline, disk.clone());
        change(&mut config);
        let (host, resumed) = Host::start(Arc::new(Tally::default()), config).await?;
        Ok(Self { host, resumed, network: network.clone(), disk })
    }

    /// Stops the host as SIGKILL does.
    pub(crate) async fn kill(self) -> Network {
        self.network.unplug_host();
        self.host.shut_down().await;
        self.network
    }

    pub(crate) async fn open(&self, name: &str, ticks: u32) -> Result<HostedMatch, HostError> {
        let mut config = match_of(2, ticks);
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

    pub(crate) fn bot(&self, number: u8, url: &JoinUrl, game: Tally, strategy: &'static str) -> Played {
        spawn_bot(self.client(number, url, game), strategy)
    }

    /// Two ordinary bots, numbered from `first`.
    pub(crate) fn pair(&self, first: u8, url: &JoinUrl) -> [Played; 2] {
        [first, first + 1].map(|number| self.bot(number, url, Tally::default(), "steady"))
    }
}

/// Follows a match until it ends, and verifies its replay and who signed it. Gives the events before the end too.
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

/// Waits for a player that is to end in sync with the host.
pub(crate) async fn agreeing(played: Played, host: &MatchSummary) -> (Summary, Vec<Event>) {
    let (events, summary) = played.await.unwrap();
    let summary = summary.unwrap();
    assert_eq!((summary.ticks, summary.hash, summary.desyncs), (host.end.ticks, host.end.hash, 0));
    (summary, events)
}

pub(crate) async fn table(seed: u64) -> (Table, TempDir) {
    let data = tempfile::tempdir().unwrap();
    (Table::start(&Network::new(seed), data.path()).await.unwrap(), data)
}

/// A match named `m`, which anyone may watch.
pub(crate) fn match_of(players: u8, ticks: u32) -> MatchConfig {
    let options = MatchOptions::default().with_players(players).with_max_ticks(ticks);
    let mut config = MatchConfig::new(Tally::default().setup(&options).unwrap());
    (config.id, config.settings.grace_s) = ("m".parse().ok(), 600);
    config.settings.open_spectating = true;
    config
}

pub(crate) fn connect(game: Tally, config: ClientConfig) -> Client<Tally> {
    Client::connect_on(&Handle::current(), Arc::new(game), config).unwrap()
}

pub(crate) fn spawn_bot(client: Client<Tally>, strategy: &'static str) -> Played {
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
pub(crate) async fn call(
    table: &Table,
    number: u8,
    url: &JoinUrl,
    bytes: &[u8],
) -> (quinn::Connection, quinn::SendStream, quinn::RecvStream) {
    let mut dialer = Dialer::new(url.clone(), table.network.client(number)).unwrap();
    let connection = dialer.dial(Instant::now() + seconds(10)).await.unwrap();
    let (mut send, receive) = connection.open_bi().await.unwrap();
    send.write_all(bytes).await.unwrap();
    (connection, send, receive)
}

/// The first frame of a client with a token made of this number.
pub(crate) fn hello(number: u8, url: &JoinUrl, place: SeatRequest) -> Vec<u8> {
    let mut session = ClientSession::new(Credentials {
        match_id: url.match_id.clone(),
        game: "tally".to_owned(),
        game_version: 1,
        token: SeatToken([number; 16]),
        name: String::new(),
        password: None,
        spectator_key: url.spectator_key,
        place,
    });
    session.handle_connected();
    let Some(Transmit::Stream(hello)) = session.poll_transmit(Instant::now().into_std()) else { panic!() };
    hello.to_vec()
}

/// Polls a client up to a tick, or a little beyond it.
pub(crate) async fn reach(client: &mut Client<Tally>, tick: u32) {
    while !matches!(client.next_event().await.unwrap(), Event::Stepped(reached) if reached.0 >= tick) {}
}

/// A replay's records, as far as they are whole.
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

pub(crate) fn incidents(summary: &MatchSummary) -> Vec<NoteKind> {
    notes(summary).into_iter().map(|note| note.kind).collect()
}

pub(crate) fn seconds(seconds: u64) -> Duration {
    Duration::from_secs(seconds)
}
