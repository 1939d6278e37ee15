//! Helpers for a host with a club, and for its players.

use std::path::Path;
use std::time::Duration;

use phalanx_client::club::{ClubClient, ClubClientConfig, ClubEvent, ClubRequest, Room};
use phalanx_client::{ClientError, DisconnectReason, Event, Identity, MatchId, PlayerIdentity, Request};
use phalanx_host::{ClubConfig, HostConfig};
use phalanx_lockstep::PlayerKey;
use phalanx_lockstep::testing::Tally;
use phalanx_soak::SimulatedNetwork;
use tempfile::TempDir;
use tokio::runtime::Handle;
use tokio::time::sleep;

use crate::harness::{Harness, connect};

pub(crate) fn identity(number: u8) -> Identity {
    Identity::Key(PlayerIdentity::from_seed([number; 32]))
}

pub(crate) fn key(number: u8) -> PlayerKey {
    PlayerIdentity::from_seed([number; 32]).key()
}

pub(crate) fn with_club(config: &mut HostConfig) {
    let mut club = ClubConfig::default();
    club.maps.insert("plain".to_owned(), "plain".to_owned());
    config.club = Some(club);
}

pub(crate) async fn start_club() -> (Harness, TempDir) {
    let data = tempfile::tempdir().unwrap();
    (restart_club(&SimulatedNetwork::new(1), data.path()).await, data)
}

pub(crate) async fn restart_club(network: &SimulatedNetwork, data: &Path) -> Harness {
    Harness::start_with(network, data, with_club).await.unwrap()
}

impl Harness {
    /// Connects to the club. All players are behind one router.
    pub(crate) async fn enter_as(
        &self,
        number: u8,
        identity: Identity,
        name: &str,
    ) -> Result<ClubClient, DisconnectReason> {
        let mut config = ClubClientConfig::new(self.host.url().clone(), identity);
        (config.name, config.socket) = (name.to_owned(), self.network.client_behind(number, 0));
        let mut client = ClubClient::connect_on(&Handle::current(), &Tally::default(), config);
        settle(&mut client).await.map(|_| client)
    }

    pub(crate) async fn enter(&self, number: u8) -> ClubClient {
        self.enter_as(number, identity(number), &format!("p{number}")).await.unwrap()
    }

    /// Puts players into a room with a seat for each. The first is its owner.
    pub(crate) async fn room_of<const N: usize>(&self, numbers: [u8; N]) -> [ClubClient; N] {
        let mut players = vec![self.enter(numbers[0]).await];
        grant(&mut players[0], ClubRequest::CreateRoom { title: String::new(), password: None }).await;
        grant(&mut players[0], ClubRequest::SetSeatCount { seats: N as u8 }).await;
        let room = room(&mut players[0]).await.id;
        for &number in &numbers[1..] {
            let mut player = self.enter(number).await;
            grant(&mut player, ClubRequest::JoinRoom { room, password: None }).await;
            players.push(player);
        }
        players.try_into().unwrap()
    }

    /// Has all be ready, and plays their room's match until the players with these indices have surrendered.
    pub(crate) async fn play_room(&self, players: &mut [ClubClient], losers: &[usize]) -> MatchId {
        for player in &mut *players {
            ready(player).await;
        }
        sleep(Duration::from_secs(6)).await;
        let mut tasks = Vec::new();
        for (index, player) in players.iter_mut().enumerate() {
            settle(player).await.unwrap();
            let mut config = player.match_config().unwrap();
            config.socket = self.network.client(200 + index as u8);
            let (mut client, surrenders) = (connect(Tally::default(), config), losers.contains(&index));
            tasks.push(tokio::spawn(async move {
                loop {
                    match client.next_event().await.unwrap() {
                        Event::Started(_) if surrenders => client.request(Request::Surrender).unwrap(),
                        Event::Ended(_) => return,
                        _ => {}
                    }
                }
            }));
        }
        for task in tasks {
            task.await.unwrap();
        }
        for player in &mut *players {
            settle(player).await.unwrap();
        }
        room(&mut players[0]).await.last_match.unwrap()
    }
}

/// Lets a moment pass, and handles all that has come. Returns the last denial in that.
pub(crate) async fn settle(client: &mut ClubClient) -> Result<Option<String>, DisconnectReason> {
    sleep(Duration::from_millis(300)).await;
    let mut denial = None;
    loop {
        match client.poll() {
            Ok(Some(ClubEvent::Denied(reason))) => denial = Some(reason),
            Ok(Some(_)) => {}
            Ok(None) => return Ok(denial),
            Err(ClientError::Disconnected(reason)) => return Err(reason),
            Err(error) => panic!("{error}"),
        }
    }
}

/// Sends a request, and returns the reason if it is denied.
pub(crate) async fn ask(client: &mut ClubClient, request: ClubRequest) -> Option<String> {
    settle(client).await.unwrap();
    client.request(request).unwrap();
    settle(client).await.unwrap()
}

pub(crate) async fn grant(client: &mut ClubClient, request: ClubRequest) {
    assert_eq!(ask(client, request.clone()).await, None, "{request:?}");
}

pub(crate) async fn ready(client: &mut ClubClient) {
    let revision = room(client).await.revision;
    grant(client, ClubRequest::SetReady { is_ready: true, revision }).await;
}

pub(crate) async fn room(client: &mut ClubClient) -> Room {
    settle(client).await.unwrap();
    client.view().room.clone().unwrap()
}
