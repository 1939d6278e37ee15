//! The live source: a match that is being played or spectated.

mod chat;
mod pending;
mod session;
mod status;

use std::sync::Arc;
use std::time::Duration;

use bytes::Bytes;
use phalanx_client::{Event, MAX_CHAT_CHARS, Offline, Pace, ReplayError, Request, TransferError};
use phalanx_lockstep::text::sanitize;
use phalanx_lockstep::{
    Audience, Game, Interpreter, MatchEnd, MatchSetup, Note, NoteKind, PlayerId, Simulation, catch_panic,
};
use serde_json::{Value, json};
use web_time::Instant;

use self::chat::{ChatLine, ChatOutbox};
pub(crate) use self::pending::PendingOrders;
pub use self::session::MatchObserver;
pub(crate) use self::session::{LiveSession, SharedObserver};
use crate::ViewerError;
use crate::ghosts::GhostTracker;
use crate::message::UserAction;
use crate::replay::SPEEDS;
use crate::source::Download;
use crate::source::{CurrentState, EventLog, IDLE_INTERVAL, Source, TIME_SLICE};

/// How often a running match is polled. A turn waits for this at most.
const POLL_INTERVAL: Duration = Duration::from_millis(2);

/// The phase of a live session, as the page is told it.
#[derive(Clone, Copy, PartialEq, Eq, serde::Serialize)]
#[serde(rename_all = "snake_case")]
enum LivePhase {
    Connecting,
    Lobby,
    Running,
    Ended,
    Failed,
}

/// A [`Source`] that follows a live session and passes the player's commands to it.
pub(crate) struct LiveSource<'a, G: Game> {
    pub(crate) game: Arc<G>,
    session: LiveSession<G>,
    observer: SharedObserver<'a>,
    download: Download,
    state: MatchState<G::Sim>,
}

/// What a [`LiveSource`] keeps for one match, beside the session.
struct MatchState<S> {
    phase: LivePhase,
    /// The local player's seat. `None` for a spectator.
    player: Option<PlayerId>,
    /// Encodes the page's JSON orders as commands. `None` for a spectator.
    interpreter: Option<Box<dyn Interpreter<S>>>,
    ghosts: GhostTracker<S>,
    pending: PendingOrders,
    chat: ChatOutbox,
    is_connected: bool,
    /// When the last status arrived. Its countdowns are relative to this.
    status_at: Instant,
    speed: f32,
    end: Option<MatchEnd>,
    fault: Option<String>,
    /// The outcome of fetching and storing the replay, for the page.
    replay: Option<Value>,
    log: EventLog,
}

impl<S: Simulation> MatchState<S> {
    fn new(game: &impl Game<Sim = S>) -> Self {
        Self {
            phase: LivePhase::Connecting,
            player: None,
            interpreter: None,
            ghosts: GhostTracker::new(game, []),
            pending: PendingOrders::default(),
            chat: ChatOutbox::default(),
            is_connected: true,
            status_at: Instant::now(),
            speed: 1.0,
            end: None,
            fault: None,
            replay: None,
            log: EventLog::default(),
        }
    }
}

impl<'a, G: Game> LiveSource<'a, G> {
    pub(crate) fn new(game: Arc<G>, session: LiveSession<G>, observer: SharedObserver<'a>, download: Download) -> Self {
        let mut live = Self { state: MatchState::new(&*game), game, session, observer, download };
        if let LiveSession::Offline(offline) = &live.session {
            live.take_seat(offline.player());
        }
        live
    }

    /// The session, if it is an offline one.
    pub(crate) fn offline(&mut self) -> Option<&mut Offline<G>> {
        if let LiveSession::Offline(offline) = &mut self.session { Some(offline) } else { None }
    }

    /// Ends an offline match and stores its replay, and then waits in the lobby of another.
    pub(crate) fn replace(&mut self, offline: Offline<G>) {
        self.abort("the player left it");
        self.observer.borrow_mut().on_new_match(None);
        self.download.send_replace(None);
        let player = offline.player();
        self.session = LiveSession::Offline(Box::new(offline));
        self.state = MatchState::new(&*self.game);
        self.take_seat(player);
    }

    /// Has the ghosts see an earlier state of the match. States must come in order, before the match goes on.
    pub(crate) fn update_ghosts(&mut self, sim: &G::Sim) {
        self.state.ghosts.update(sim);
    }

    /// Adds an event to the log, at the current tick.
    pub(crate) fn log_event(&mut self, mut event: Value) {
        event["tick"] = json!(self.session.as_dyn().sim().map(Simulation::tick));
        self.state.log.add(event);
    }

    pub(crate) fn is_in_lobby(&self) -> bool {
        self.state.phase == LivePhase::Lobby
    }

    /// Whether the player has a seat in a match that is not over, and is not defeated.
    pub(crate) fn is_in_play(&self) -> bool {
        let seated = self.state.player.zip(self.session.as_dyn().sim());
        self.state.phase != LivePhase::Ended && seated.is_some_and(|(player, sim)| !sim.is_defeated(player))
    }

    /// Whether the match has started, and is neither paused by a player nor over.
    pub(crate) fn is_playing(&self) -> bool {
        self.state.phase == LivePhase::Running && self.session.as_dyn().status().paused_by.is_none()
    }

    fn take_seat(&mut self, player: Option<PlayerId>) {
        let seats = self.session.as_dyn().setup().map_or(0, MatchSetup::players);
        // A spectator may look through anybody's fog.
        let observers = (0..seats as u8).map(PlayerId).filter(|&seat| player.is_none_or(|player| player == seat));
        self.state.ghosts = GhostTracker::new(&*self.game, observers);
        self.state.player = player;
        self.state.interpreter = player.and_then(|player| self.game.interpreter(player));
        if self.state.phase == LivePhase::Connecting {
            self.state.phase = LivePhase::Lobby;
        }
    }

    fn handle_event(&mut self, event: Event) {
        self.observer.borrow_mut().on_event(&event);
        match event {
            Event::Watching => self.take_seat(None),
            // In a lobby, a reconnect may have changed the seat.
            Event::Joined(player) | Event::Started(player) if self.state.player != Some(player) => {
                self.take_seat(Some(player))
            }
            _ => {}
        }
        let state = &mut self.state;
        match event {
            Event::Started(_) => state.phase = LivePhase::Running,
            Event::Stepped(_) | Event::Restored(_) => {
                state.phase = LivePhase::Running;
                state.pending.remove_settled(|command| self.session.as_dyn().is_settled(command));
                if let Some(sim) = self.session.as_dyn().sim() {
                    state.ghosts.update(sim);
                }
            }
            Event::Status => state.status_at = Instant::now(),
            Event::Disconnected => state.is_connected = false,
            Event::Reconnected => {
                state.is_connected = true;
                state.chat.handle_reconnect(Instant::now());
            }
            Event::Note(note) => self.handle_note(&note),
            Event::Refused { reason, .. } => self.log_event(json!({"event": "refused", "reason": reason})),
            Event::Denied(reason) => {
                state.chat.handle_denial(&reason);
                self.log_event(json!({"event": "refused", "reason": reason}));
            }
            Event::Ended(summary) => {
                state.phase = LivePhase::Ended;
                state.end = Some(summary.end);
                state.pending.remove_settled(|_| true);
            }
            _ => {}
        }
    }

    fn handle_note(&mut self, note: &Note) {
        if let NoteKind::Chat { text, .. } = &note.kind
            && note.player == self.state.player
        {
            self.state.chat.handle_echo(text);
        }
        self.state.log.add(json!(note));
    }

    /// Polls the session for one time slice. Returns how long the caller may sleep.
    fn poll(&mut self) -> Result<Duration, ViewerError> {
        let until = Instant::now() + TIME_SLICE;
        while Instant::now() < until && self.state.phase != LivePhase::Ended {
            match self.session.as_dyn_mut().poll() {
                Ok(Some(event)) => self.handle_event(event),
                Ok(None) => {
                    self.poll_chat();
                    return Ok(POLL_INTERVAL);
                }
                Err(error) => {
                    self.state.phase = LivePhase::Failed;
                    self.state.fault = Some(error.to_string());
                    return Err(error.into());
                }
            }
        }
        Ok(Duration::ZERO)
    }

    /// Sends the chat lines that wait, and logs those that have failed. Call it when no event waits, as an echo might.
    fn poll_chat(&mut self) {
        if self.state.phase == LivePhase::Ended {
            for line in self.state.chat.take_all() {
                self.log_failed_chat(&line, "the match is over");
            }
        } else if self.state.is_connected {
            let now = Instant::now();
            self.state.chat.flush(now, |request| self.session.as_dyn_mut().request(request).is_ok());
            for (line, reason) in self.state.chat.take_overdue(now) {
                self.log_failed_chat(&line, &reason);
            }
        }
    }

    fn log_failed_chat(&mut self, ChatLine { audience, text, .. }: &ChatLine, reason: &str) {
        let player = self.state.player;
        self.log_event(
            json!({"event": "chat_failed", "player": player, "audience": audience, "text": text, "reason": reason}),
        );
    }

    fn chat(&mut self, audience: Audience, text: &str) -> Result<(), String> {
        self.state.player.ok_or("a spectator can't chat")?;
        let text = Some(sanitize(text, MAX_CHAT_CHARS)).filter(|text| !text.is_empty()).ok_or("the line is empty")?;
        if let Err(line) = self.state.chat.push(audience, text) {
            self.log_failed_chat(&line, "too many lines are waiting");
        }
        Ok(())
    }

    /// Stores the replay of the ended match, once, as soon as it is available.
    fn collect_replay(&mut self) {
        let fetched = match &mut self.session {
            _ if self.state.replay.is_some() => None,
            LiveSession::Online(client) => client.take_replay(),
            LiveSession::Offline(offline) => Some(Ok(offline.replay().to_vec())),
        };
        let Some(fetched) = fetched else { return };
        self.state.replay = Some(match fetched.map(Bytes::from) {
            Err(reason) => {
                self.observer.borrow_mut().replay_unavailable(&reason);
                let is_withheld = reason == ReplayError::Transfer(TransferError::Withheld);
                json!({"is_there": false, "is_withheld": is_withheld, "problem": reason.to_string()})
            }
            Ok(bytes) => {
                let kept = self.observer.borrow_mut().store_replay(&bytes);
                self.download.send_replace(Some(bytes));
                json!({"is_there": true, "file": kept.as_ref().ok(), "problem": kept.as_ref().err()})
            }
        });
    }

    /// Ends an offline match that has started, and stores its replay.
    fn abort(&mut self, reason: &str) {
        if !self.is_in_lobby()
            && let Some(offline) = self.offline()
        {
            if offline.end().is_none() {
                offline.abort(reason);
            }
            self.collect_replay();
        }
    }

    fn request(&mut self, request: Request) -> Result<(), String> {
        self.session.as_dyn_mut().request(request).map_err(|error| error.to_string())
    }

    fn submit_order(&mut self, order: &Value, preview: Value) -> Result<(), String> {
        let interpreter = self.state.interpreter.as_ref().ok_or("you can't give orders in this match")?;
        let command = catch_panic(|| interpreter.command(order)).map_err(|panicked| panicked.to_string())??;
        let id = self.session.as_dyn_mut().submit(command).map_err(|error| error.to_string())?;
        self.state.pending.add(id, preview);
        Ok(())
    }
}

impl<G: Game> Source<G> for LiveSource<'_, G> {
    fn advance(&mut self) -> Result<Duration, ViewerError> {
        match (self.state.phase, &self.session) {
            (LivePhase::Lobby, LiveSession::Offline(_)) => return Ok(IDLE_INTERVAL),
            (LivePhase::Ended, _) => {
                self.poll_chat();
                self.collect_replay();
                return Ok(IDLE_INTERVAL);
            }
            _ => {}
        }
        let idle_time = self.poll();
        if let LiveSession::Offline(offline) = &self.session {
            self.observer.borrow_mut().on_replay_grown(offline.replay());
        }
        idle_time
    }

    fn act(&mut self, action: UserAction) -> Result<(), String> {
        match (action, &mut self.session) {
            (UserAction::Play, LiveSession::Offline(_)) if self.state.phase == LivePhase::Lobby => {
                self.state.phase = LivePhase::Running
            }
            (UserAction::Speed { speed }, LiveSession::Offline(offline)) => {
                self.state.speed = speed.clamp(*SPEEDS.start(), *SPEEDS.end());
                offline.set_pace(Pace::Clock(self.state.speed)).map_err(|error| error.to_string())?;
            }
            (UserAction::Play, _) => self.request(Request::Unpause)?,
            (UserAction::Pause, _) => self.request(Request::Pause)?,
            (UserAction::Continue, _) => self.request(Request::Continue)?,
            (UserAction::Surrender, _) => self.request(Request::Surrender)?,
            (UserAction::CallVote { vote, player }, _) => self.request(Request::CallVote(vote, player))?,
            (UserAction::Vote { is_for }, _) => self.request(Request::Vote(is_for))?,
            (UserAction::Chat { text, team }, _) => {
                self.chat(if team { Audience::Team } else { Audience::All }, &text)?
            }
            (UserAction::Order { order, preview }, _) => self.submit_order(&order, preview)?,
            _ => return Err("that is not possible in this match".to_owned()),
        }
        Ok(())
    }

    fn current(&self) -> Option<CurrentState<'_, G::Sim>> {
        // Before the seat is known, a frame could show too much.
        let is_seated = !matches!(self.state.phase, LivePhase::Connecting | LivePhase::Failed);
        let session = Some(self.session.as_dyn()).filter(|_| is_seated)?;
        Some(CurrentState {
            sim: session.sim()?,
            setup: session.setup()?,
            version: session.setup()?.version,
            hash: session.hash()?,
            seeks: 0,
            player: self.state.player,
            ghosts: self.state.ghosts.ghosts(),
            pending: Some(&self.state.pending),
        })
    }

    fn status(&self) -> Value {
        self.describe()
    }

    fn log(&self) -> Option<&EventLog> {
        Some(&self.state.log)
    }

    fn set_watched(&mut self, is_watched: bool) {
        if let LiveSession::Online(client) = &mut self.session {
            client.set_ready(is_watched);
        }
    }

    fn finish(&mut self) {
        self.abort("the program was stopped");
    }
}
