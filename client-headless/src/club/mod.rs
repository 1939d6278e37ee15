//! A host's club: who is online, rooms and their lobbies, the quick-match queue, and ratings.
//!
//! A [`ClubClient`] is polled like a [`Client`](crate::Client), and stays connected while its room's match is played:
//!
//! ```no_run
//! use std::sync::Arc;
//!
//! use phalanx_client::club::{ClubClient, ClubClientConfig, ClubEvent, ClubRequest, RatingMode};
//! use phalanx_client::{Client, Identity};
//! use phalanx_lockstep::testing::Tally;
//!
//! let game = Arc::new(Tally::default());
//! let url = std::env::args().nth(1).unwrap_or_default().parse()?;
//! let mut config = ClubClientConfig::new(url, Identity::Key(Identity::generate_key()?));
//! config.name = "Ada".to_owned();
//! let mut club = ClubClient::connect(&*game, config)?;
//! let mut client = None;
//! loop {
//!     while let Some(event) = club.poll()? {
//!         match event {
//!             ClubEvent::Connected => club.request(ClubRequest::JoinQueue { mode: RatingMode::Duel })?,
//!             ClubEvent::MatchOpened => client = club.match_config().map(|it| Client::connect(Arc::clone(&game), it)),
//!             _ => {}
//!         }
//!     }
//!     // Draw `club.view()`, or poll and draw `client`.
//! }
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod network;

use std::time::Duration;

use bytes::Bytes;
use phalanx_lockstep::Game;
use phalanx_lockstep::limits::MAX_NAME_CHARS;
use phalanx_lockstep::text::sanitize;
pub use phalanx_protocol::club::limits::{COUNTDOWN, MAX_TITLE_CHARS};
pub use phalanx_protocol::club::{
    ChatMessage, ClubCatalog, ClubDirectory, ClubEvent, ClubPlayer, ClubRequest, ClubView, LeaderboardEntry, Member,
    Occupant, OfferedOption, PastMatch, PastSeat, QueueStatus, Rating, RatingMode, Ratings, Room, RoomId, RoomPhase,
    RoomSeat, RoomSettings, RoomSummary,
};
use phalanx_protocol::{GameBuild, HostUrl, JoinUrl, MatchId, Password, SeatRequest, SubmitError};
use tokio::sync::mpsc::error::TryRecvError;
use tokio::sync::{mpsc, watch};

use self::network::{ClubNetwork, NetworkEvent};
use crate::{ClientConfig, ClientError, ClientSocket, Identity};

/// With this many frames unread, the host's next ones wait.
const MAX_UNREAD_FRAMES: usize = 256;
/// With this many requests unsent, the next is refused.
const MAX_UNSENT_REQUESTS: usize = 32;

/// The settings of a [`ClubClient`].
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct ClubClientConfig {
    /// The host.
    pub url: HostUrl,
    /// The player's key or ticket.
    pub identity: Identity,
    /// The player's name. By default, the one that its key used last on this host.
    pub name: String,
    /// The club's password, if it has one.
    pub password: Option<Password>,
    /// How long to try for the first connection. By default, 10 s. After that, the client tries for as long as it lives.
    pub connect_timeout: Duration,
    /// The socket to use. By default, the system's UDP.
    #[doc(hidden)]
    pub socket: ClientSocket,
}

impl ClubClientConfig {
    /// Creates the default settings for connecting to a host.
    pub fn new(url: HostUrl, identity: Identity) -> Self {
        Self {
            url,
            identity,
            name: String::new(),
            password: None,
            connect_timeout: Duration::from_secs(10),
            socket: ClientSocket::Udp,
        }
    }
}

/// One player's connection to a host's club. Dropping it disconnects, and the host keeps the player's place for 2 minutes.
#[derive(Debug)]
pub struct ClubClient {
    url: HostUrl,
    identity: watch::Sender<Identity>,
    view: ClubView,
    is_connected: bool,
    events: mpsc::Receiver<NetworkEvent>,
    requests: mpsc::Sender<Bytes>,
}

impl ClubClient {
    /// Starts to connect, with the network on a thread of its own. Failing to get in is an error of a later poll.
    pub fn connect(game: &impl Game, config: ClubClientConfig) -> Result<Self, ClientError> {
        let (client, network) = Self::new(game, config);
        crate::platform::spawn_network(network.run())?;
        Ok(client)
    }

    /// Like [`connect`](Self::connect), with the network as a task of the given runtime.
    #[cfg(not(target_arch = "wasm32"))]
    pub fn connect_on(runtime: &tokio::runtime::Handle, game: &impl Game, config: ClubClientConfig) -> Self {
        let (client, network) = Self::new(game, config);
        runtime.spawn(network.run());
        client
    }

    /// Applies the next thing that the host has sent to the [view](Self::view), and returns its event. It never blocks.
    pub fn poll(&mut self) -> Result<Option<ClubEvent>, ClientError> {
        match self.events.try_recv() {
            Ok(event) => self.handle(event).map(Some),
            Err(TryRecvError::Empty) => Ok(None),
            Err(TryRecvError::Disconnected) => Err(ClientError::Stopped),
        }
    }

    /// Waits for the next event, on any async runtime.
    pub async fn next_event(&mut self) -> Result<ClubEvent, ClientError> {
        let event = self.events.recv().await.ok_or(ClientError::Stopped)?;
        self.handle(event)
    }

    /// What is known of the club, as of the last poll.
    pub fn view(&self) -> &ClubView {
        &self.view
    }

    /// Whether the host has let us in, and the connection has not been lost since.
    pub fn is_connected(&self) -> bool {
        self.is_connected
    }

    /// Sends a request. It is not sent again if the connection is lost first.
    pub fn request(&mut self, request: ClubRequest) -> Result<(), SubmitError> {
        if !self.is_connected {
            return Err(SubmitError::Disconnected);
        }
        self.requests.try_send(request.into_bytes()).map_err(|_| SubmitError::Backlog)
    }

    /// Says whether we are ready for the match as the [view](Self::view) has it. After a match, that asks for a rematch.
    pub fn set_ready(&mut self, is_ready: bool) -> Result<(), SubmitError> {
        let revision = self.view.room.as_ref().map_or(0, |room| room.revision);
        self.request(ClubRequest::SetReady { is_ready, revision })
    }

    /// Replaces the identity for later connections. A holder of tickets calls this before the last one expires.
    pub fn set_identity(&mut self, identity: Identity) {
        self.identity.send_replace(identity);
    }

    /// The settings with which to join our room's match, while it has one that we may play or watch.
    pub fn match_config(&self) -> Option<ClientConfig> {
        let pass = self.view.pass.as_ref()?;
        let mut config = self.public_match_config(pass.match_id.clone());
        config.url = JoinUrl { spectator_key: pass.spectator_key, ..config.url };
        config.token = pass.token;
        if pass.token.is_none() {
            config.seat_request = SeatRequest::Spectator;
        }
        Some(config)
    }

    /// The settings with which to take an open seat in one of the host's [public matches](ClubDirectory::matches).
    pub fn public_match_config(&self, id: MatchId) -> ClientConfig {
        let mut config = ClientConfig::new(self.url.join_url(id));
        config.identity = self.identity.borrow().clone();
        config.name = self.view.me.as_ref().map(|me| me.name.clone()).unwrap_or_default();
        config
    }

    fn new(game: &impl Game, mut config: ClubClientConfig) -> (Self, ClubNetwork) {
        config.name = sanitize(&config.name, MAX_NAME_CHARS);
        let (identity, identities) = watch::channel(config.identity.clone());
        let (event_sender, events) = mpsc::channel(MAX_UNREAD_FRAMES);
        let (requests, request_receiver) = mpsc::channel(MAX_UNSENT_REQUESTS);
        let client = Self {
            url: config.url.clone(),
            identity,
            view: ClubView::default(),
            is_connected: false,
            events,
            requests,
        };
        let build = GameBuild::of(game);
        (client, ClubNetwork { config, build, identity: identities, events: event_sender, requests: request_receiver })
    }

    fn handle(&mut self, event: NetworkEvent) -> Result<ClubEvent, ClientError> {
        let event = match event {
            NetworkEvent::Frame(frame) => self.view.handle_frame(&frame).map_err(ClientError::from),
            NetworkEvent::Disconnected => Ok(ClubEvent::Disconnected),
            NetworkEvent::Failed(error) => Err(error),
        };
        match event {
            Ok(ClubEvent::Connected) => self.is_connected = true,
            Ok(ClubEvent::Disconnected) => self.is_connected = false,
            Ok(_) => {}
            Err(_) => {
                self.is_connected = false;
                // Closing the channel ends the network's task.
                self.events = mpsc::channel(1).1;
            }
        }
        event
    }
}
