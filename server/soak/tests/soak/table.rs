//! A host on a simulated network, and ways to seat players at it.

use std::net::Ipv4Addr;
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use phalanx_client::{Client, ClientConfig, ClientError, Event, Summary, play};
use phalanx_host::{Host, HostConfig, HostError, HostedMatch, JoinUrl, MatchConfig, MatchEvent, MatchSummary, Workers};
use phalanx_lockstep::testing::{Tally, TallySim};
use phalanx_lockstep::{Game, MatchOptions};
use phalanx_soak::Network;
use tokio::runtime::Handle;
use tokio::task::JoinHandle;

pub(crate) struct Table {
    pub(crate) host: Host<Tally>,
    pub(crate) resumed: Vec<HostedMatch>,
    pub(crate) network: Network,
}

/// A player's events, apart from its steps, and its end.
pub(crate) type Played = JoinHandle<(Vec<Event>, Result<Summary, ClientError>)>;

impl Table {
    pub(crate) async fn start(network: &Network, data: &Path) -> Result<Self, HostError> {
        let mut config = HostConfig::new((Ipv4Addr::LOCALHOST, 0).into(), data);
        (config.listen, config.workers, config.durable) = (network.host(), Workers::Inline, false);
        let (host, resumed) = Host::start(Arc::new(Tally::default()), config).await?;
        Ok(Self { host, resumed, network: network.clone() })
    }

    pub(crate) async fn open(&self, name: &str, ticks: u32) -> Result<HostedMatch, HostError> {
        let setup = Tally::default().setup(&MatchOptions { max_ticks: Some(ticks), ..MatchOptions::default() });
        let mut config = MatchConfig::new(setup.unwrap());
        config.id = name.parse().ok();
        self.host.open(config).await
    }

    pub(crate) fn client(&self, number: u8, url: &JoinUrl, game: Tally) -> Client<Tally> {
        let mut config = ClientConfig::new(url.clone());
        (config.socket, config.reconnect_timeout) = (self.network.client(number), Duration::from_secs(300));
        Client::connect_on(&Handle::current(), Arc::new(game), config).unwrap()
    }

    pub(crate) fn bot(&self, number: u8, url: &JoinUrl, game: Tally, strategy: &'static str) -> Played {
        let client = self.client(number, url, game);
        tokio::spawn(async move {
            let mut events = Vec::new();
            let note = |event: &Event, _: &TallySim| {
                events.extend(Some(event.clone()).filter(|event| !matches!(event, Event::Stepped(_))));
            };
            let result = play(client, |_, player| game.bot(strategy, player, 1), note).await;
            (events, result)
        })
    }

    /// Two ordinary bots, numbered from `first`.
    pub(crate) fn pair(&self, first: u8, url: &JoinUrl) -> [Played; 2] {
        [first, first + 1].map(|number| self.bot(number, url, Tally::default(), "steady"))
    }
}

/// Follows a match until it ends, and verifies its replay. Gives the events before the end too.
pub(crate) async fn finish(hosted: &mut HostedMatch) -> (MatchSummary, Vec<MatchEvent>) {
    let mut events = Vec::new();
    loop {
        match hosted.next_event().await.unwrap() {
            MatchEvent::Ended(summary) => {
                let replay = std::fs::read(&summary.replay).unwrap();
                assert_eq!(phalanx_recording::verify(&Tally::default(), replay.as_slice()).unwrap().end, summary.end);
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
