//! The club source: a host's rooms and lobbies, and one match of theirs after another.

use std::rc::Rc;
use std::sync::Arc;
use std::time::Duration;

use phalanx_client::club::{COUNTDOWN, ClubClient, ClubClientConfig, ClubEvent, ClubRequest, RoomPhase};
use phalanx_client::{Client, ClientConfig, ClientError, DisconnectCode, HostUrl, Identity, MatchId, Password};
use phalanx_lockstep::Game;
use serde_json::{Value, json};
use web_time::Instant;

use crate::ViewerError;
use crate::live::{LiveSession, LiveSource, SharedObserver};
use crate::message::{ClubUserAction, UserAction};
use crate::source::Download;
use crate::source::{CurrentState, EventLog, Source, VersionedMessage};

/// How often the club's connection is polled.
const POLL_INTERVAL: Duration = Duration::from_millis(20);
/// How often the identity is read again, since a launcher may have replaced a ticket that runs out.
const IDENTITY_INTERVAL: Duration = Duration::from_secs(10);

/// What a player connects to a club with.
#[derive(Clone)]
pub struct ClubLogin {
    /// Reads the player's key or ticket. Its error is a message for the user.
    pub identity: Rc<dyn Fn() -> Result<Identity, String>>,
    /// The player's name. If it is empty and the host does not know the player, the page asks for one.
    pub name: String,
    /// The club's password. If the host needs another, the page asks for it.
    pub password: Option<Password>,
    /// How long to try for the first connection.
    pub connect_timeout: Duration,
}

/// Why there is no connection to the club.
#[derive(serde::Serialize)]
pub(crate) struct LoginFailure {
    reason: String,
    needs_name: bool,
    needs_password: bool,
    /// The match is over or unknown, so the host may have its replay.
    is_closed: bool,
}

/// A [`Source`] that is connected to a club, and shows the match that the player joined there last.
pub(crate) struct ClubSource<'a, G: Game> {
    game: Arc<G>,
    observer: SharedObserver<'a>,
    download: Download,
    url: HostUrl,
    login: ClubLogin,
    client: Result<ClubClient, LoginFailure>,
    identity_read_at: Instant,
    live: Option<(MatchId, LiveSource<'a, G>)>,
    match_changes: u32,
    is_watched: bool,
    /// When the room's countdown began, while it runs.
    countdown_since: Option<Instant>,
    /// The room's revision in its last match. A rematch from the result agrees only to that.
    played_revision: Option<u32>,
    /// The number of notices so far, and the last one. The page shows each once.
    notice: (u32, String),
    /// The `club` message.
    message: VersionedMessage,
}

impl<'a, G: Game> ClubSource<'a, G> {
    pub(crate) fn new(
        game: Arc<G>,
        url: HostUrl,
        login: ClubLogin,
        observer: SharedObserver<'a>,
        download: Download,
    ) -> Self {
        let mut source = Self {
            client: connect(&*game, &url, &login),
            game,
            observer,
            download,
            url,
            login,
            identity_read_at: Instant::now(),
            live: None,
            match_changes: 0,
            is_watched: false,
            countdown_since: None,
            played_revision: None,
            notice: (0, String::new()),
            message: VersionedMessage::default(),
        };
        source.publish();
        source
    }

    /// Handles what the club has sent, and returns whether there was anything.
    fn poll_club(&mut self) -> bool {
        let mut has_changed = false;
        while let Some(polled) = self.client.as_mut().ok().and_then(|client| client.poll().transpose()) {
            has_changed = true;
            match polled {
                Ok(ClubEvent::MatchOpened) => self.join_room_match().unwrap_or_else(|reason| self.notify(reason)),
                Ok(ClubEvent::Denied(reason)) => self.notify(reason),
                Ok(_) => {}
                Err(error) => self.client = Err(failure_of(&error)),
            }
            let room = self.client.as_ref().ok().and_then(|client| client.view().room.as_ref());
            if let Some(room) = room.filter(|room| room.phase == RoomPhase::Playing) {
                self.played_revision = Some(room.revision);
            }
            let is_counting = room.is_some_and(|room| room.phase == RoomPhase::Countdown);
            self.countdown_since = is_counting.then(|| self.countdown_since.unwrap_or_else(Instant::now));
        }
        if let Ok(client) = &mut self.client
            && self.identity_read_at.elapsed() >= IDENTITY_INTERVAL
        {
            self.identity_read_at = Instant::now();
            // A file that is being replaced is read the next time.
            if let Ok(identity @ Identity::Ticket(_)) = (self.login.identity)() {
                client.set_identity(identity);
            }
        }
        has_changed
    }

    fn client(&mut self) -> Result<&mut ClubClient, String> {
        self.client.as_mut().map_err(|failure| failure.reason.clone())
    }

    /// The settings with which to join the room's match, unless there is none or it is joined already.
    fn room_match(&self) -> Option<ClientConfig> {
        let config = self.client.as_ref().ok()?.match_config()?;
        self.live.as_ref().is_none_or(|(id, _)| *id != config.url.match_id).then_some(config)
    }

    fn join_room_match(&mut self) -> Result<(), String> {
        self.room_match().map_or(Ok(()), |config| self.join(config))
    }

    fn join(&mut self, mut config: ClientConfig) -> Result<(), String> {
        self.leave_match();
        config.fetch_replay = true;
        config.ready = self.is_watched;
        self.observer.borrow_mut().on_new_match(Some(&mut config));
        let id = config.url.match_id.clone();
        let client = Client::connect(Arc::clone(&self.game), config).map_err(|error| error.to_string())?;
        let session = LiveSession::Online(Box::new(client));
        self.live = Some((id, LiveSource::new(Arc::clone(&self.game), session, self.observer, self.download.clone())));
        Ok(())
    }

    fn leave_match(&mut self) {
        self.live = None;
        self.download.send_replace(None);
        self.match_changes += 1;
    }

    fn notify(&mut self, text: String) {
        self.notice = (self.notice.0 + 1, text);
    }

    fn publish(&mut self) {
        let client = self.client.as_ref().ok();
        let club = json!({
            "host": self.url.authority(), "name": self.login.name, "failure": self.client.as_ref().err(),
            "view": client.map(ClubClient::view), "connected": client.is_some_and(ClubClient::is_connected),
            "can_rejoin": self.room_match().is_some(), "notice": self.notice, "played_revision": self.played_revision,
        });
        self.message.replace(json!({"type": "club", "club": club}).to_string());
    }

    fn act_in_club(&mut self, action: ClubUserAction) -> Result<(), String> {
        let password_of = |text: &str| Some(text.trim()).filter(|text| !text.is_empty()).map(Password::new);
        let is_in_play = self.live.as_ref().is_some_and(|(_, live)| live.is_in_play());
        match action {
            ClubUserAction::JoinMatch { .. }
            | ClubUserAction::Request {
                request: ClubRequest::JoinQueue { .. } | ClubRequest::SetReady { is_ready: true, .. },
            } if is_in_play => {
                return Err("you are still in a match, so finish or surrender that first".to_owned());
            }
            ClubUserAction::JoinMatch { .. } if self.client()?.view().queue.is_some() => {
                return Err("stop looking for a quick match first".to_owned());
            }
            ClubUserAction::SignIn { name, password } => {
                self.login.name = name;
                self.login.password = password_of(&password).or(self.login.password);
                self.client = connect(&*self.game, &self.url, &self.login);
            }
            ClubUserAction::Request { request } => {
                self.client()?.request(request).map_err(|error| error.to_string())?
            }
            ClubUserAction::JoinMatch { id, password } => {
                let mut config = self.client()?.public_match_config(id.parse().map_err(|_| "there is no such match")?);
                config.password = password_of(&password).or(self.login.password);
                self.join(config)?;
            }
            ClubUserAction::Rejoin => self.join_room_match()?,
            ClubUserAction::LeaveMatch => self.leave_match(),
        }
        Ok(())
    }
}

fn connect(game: &impl Game, url: &HostUrl, login: &ClubLogin) -> Result<ClubClient, LoginFailure> {
    let identity = (login.identity)()?;
    let mut config = ClubClientConfig::new(url.clone(), identity);
    config.name.clone_from(&login.name);
    config.password = login.password;
    config.connect_timeout = login.connect_timeout;
    ClubClient::connect(game, config).map_err(|error| failure_of(&error))
}

impl From<String> for LoginFailure {
    fn from(reason: String) -> Self {
        Self { reason, needs_name: false, needs_password: false, is_closed: false }
    }
}

pub(crate) fn failure_of(error: &ClientError) -> LoginFailure {
    let code = if let ClientError::Disconnected(reason) = error { Some(reason.kind) } else { None };
    LoginFailure {
        reason: error.to_string(),
        needs_name: code == Some(DisconnectCode::Name),
        needs_password: code == Some(DisconnectCode::Password),
        is_closed: matches!(code, Some(DisconnectCode::NoSuchMatch | DisconnectCode::MatchOver)),
    }
}

impl<G: Game> Source<G> for ClubSource<'_, G> {
    fn advance(&mut self) -> Result<Duration, ViewerError> {
        let mut has_changed = self.poll_club();
        let advanced = self.live.as_mut().map_or(Ok(POLL_INTERVAL), |(_, live)| live.advance());
        // The club outlasts a match that is lost or cancelled.
        let idle_time = advanced.unwrap_or_else(|error| {
            self.leave_match();
            self.notify(error.to_string());
            has_changed = true;
            Duration::ZERO
        });
        if has_changed {
            self.publish();
        }
        Ok(idle_time.min(POLL_INTERVAL))
    }

    fn act(&mut self, action: UserAction) -> Result<(), String> {
        let UserAction::Club { action } = action else {
            return self.live.as_mut().ok_or("you are in no match")?.1.act(action);
        };
        let result = self.act_in_club(action);
        self.publish();
        result
    }

    fn current(&self) -> Option<CurrentState<'_, G::Sim>> {
        self.live.as_ref()?.1.current()
    }

    fn status(&self) -> Value {
        let no_match =
            || json!({"mode": "online", "phase": "no_match", "seats": [], "playing": false, "speed": 1, "end": null});
        let mut status = self.live.as_ref().map_or_else(no_match, |(_, live)| live.status());
        status["in_club"] = true.into();
        let seconds_left = |since: Instant| COUNTDOWN.saturating_sub(since.elapsed()).as_secs_f32().ceil() as u32;
        status["countdown_s"] = self.countdown_since.map(seconds_left).into();
        status
    }

    fn log(&self) -> Option<&EventLog> {
        self.live.as_ref()?.1.log()
    }

    fn versioned_message(&self, known: &mut u32) -> Option<String> {
        self.message.unread(known)
    }

    fn match_changes(&self) -> u32 {
        self.match_changes
    }

    fn set_watched(&mut self, is_watched: bool) {
        self.is_watched = is_watched;
        if let Some((_, live)) = &mut self.live {
            live.set_watched(is_watched);
        }
        // Nobody is to wait for a player who is not there. Without a connection, the host has seen to that.
        let Some(client) = self.client.as_mut().ok().filter(|_| !is_watched) else { return };
        if client.view().queue.is_some() {
            let _ = client.request(ClubRequest::LeaveQueue);
        } else if client.view().room.as_ref().is_some_and(|room| room.phase != RoomPhase::Playing) {
            let _ = client.set_ready(false);
        }
    }
}
