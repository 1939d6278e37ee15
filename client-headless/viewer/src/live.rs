//! The live source: a match that is being played or spectated.

use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant};

use bytes::Bytes;
use phalanx_client::{
    Client, Event, Offline, OutageStatus, Pace, ReplayError, Request, SeatStatus, Session, TransferError,
};
use phalanx_lockstep::{Audience, Game, Interpreter, MatchEnd, PlayerId, Simulation, catch_panic};
use serde_json::{Value, json};

use crate::ViewerError;
use crate::ghosts::Ghosts;
use crate::message::UserAction;
use crate::replay::SPEEDS;
use crate::source::{CurrentState, EventLog, IDLE_INTERVAL, Source, TIME_SLICE};

/// How often a running match is polled. A turn waits for this at most.
const POLL_INTERVAL: Duration = Duration::from_millis(2);

/// The client session of a live match, online or offline.
pub enum LiveSession<G: Game> {
    /// A match on a host. The client should have been configured to fetch the replay.
    Online(Box<Client<G>>),
    /// A match in this process. It starts when the page says so.
    Offline(Box<Offline<G>>),
}

/// The observer of a live match. It receives the match's events and stores its replay.
pub trait MatchObserver {
    /// Called with every event of the session.
    fn on_event(&mut self, event: &Event);

    /// Called with an offline match's replay so far, whenever that may have grown and before the page shows it.
    fn on_replay_grown(&mut self, replay: &[u8]);

    /// Stores the finished replay. Returns its location, or why it could not be stored.
    fn store_replay(&mut self, replay: &[u8]) -> Result<String, String>;

    /// Called if the replay could not be fetched from the host.
    fn replay_unavailable(&mut self, reason: &ReplayError);
}

impl<G: Game> LiveSession<G> {
    fn as_dyn(&self) -> &dyn Session<G> {
        match self {
            Self::Online(client) => &**client,
            Self::Offline(offline) => &**offline,
        }
    }

    fn as_dyn_mut(&mut self) -> &mut dyn Session<G> {
        match self {
            Self::Online(client) => &mut **client,
            Self::Offline(offline) => &mut **offline,
        }
    }
}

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
    game: Arc<G>,
    session: LiveSession<G>,
    observer: &'a mut dyn MatchObserver,
    phase: LivePhase,
    /// The local player's seat. `None` for a spectator.
    player: Option<PlayerId>,
    /// Encodes the page's JSON orders as commands. `None` for a spectator.
    interpreter: Option<Box<dyn Interpreter<G::Sim>>>,
    ghosts: Option<Ghosts<G::Sim>>,
    is_connected: bool,
    /// When the last status arrived. Its countdowns are relative to this.
    status_at: Instant,
    speed: f32,
    end: Option<MatchEnd>,
    fault: Option<String>,
    /// The outcome of fetching and storing the replay, for the page.
    replay: Option<Value>,
    /// The finished replay, which the HTTP server offers for download.
    download: Arc<OnceLock<Bytes>>,
    log: EventLog,
}

impl<'a, G: Game> LiveSource<'a, G> {
    pub(crate) fn new(
        game: Arc<G>,
        session: LiveSession<G>,
        observer: &'a mut dyn MatchObserver,
        download: Arc<OnceLock<Bytes>>,
    ) -> Self {
        let mut live = Self {
            game,
            session,
            observer,
            phase: LivePhase::Connecting,
            player: None,
            interpreter: None,
            ghosts: None,
            status_at: Instant::now(),
            is_connected: true,
            speed: 1.0,
            end: None,
            fault: None,
            replay: None,
            download,
            log: EventLog::default(),
        };
        if let LiveSession::Offline(offline) = &live.session {
            live.take_seat(offline.player());
        }
        live
    }

    fn take_seat(&mut self, player: Option<PlayerId>) {
        self.player = player;
        self.interpreter = player.and_then(|player| self.game.interpreter(player));
        self.ghosts = self.game.narrator().zip(player).map(|(narrator, player)| Ghosts::new(narrator, player));
        if self.phase == LivePhase::Connecting {
            self.phase = LivePhase::Lobby;
        }
    }

    fn handle_event(&mut self, event: Event) {
        self.observer.on_event(&event);
        match event {
            Event::Joined(player) => self.take_seat(Some(player)),
            Event::Watching => self.take_seat(None),
            Event::Started(player) => {
                // In a lobby, a reconnect may have changed the seat.
                if self.player != Some(player) {
                    self.take_seat(Some(player));
                }
                self.phase = LivePhase::Running;
            }
            Event::Stepped(_) | Event::Restored(_) => {
                self.phase = LivePhase::Running;
                if let Some((ghosts, sim)) = self.ghosts.as_mut().zip(self.session.as_dyn().sim()) {
                    ghosts.update(sim);
                }
            }
            Event::Status => self.status_at = Instant::now(),
            Event::Disconnected => self.is_connected = false,
            Event::Reconnected => self.is_connected = true,
            Event::Note(note) => self.log.add(json!(note)),
            Event::Refused { reason, .. } | Event::Denied(reason) => {
                let tick = self.session.as_dyn().sim().map(Simulation::tick);
                self.log.add(json!({"event": "refused", "reason": reason, "tick": tick}));
            }
            Event::Ended(summary) => {
                self.phase = LivePhase::Ended;
                self.end = Some(summary.end);
            }
            _ => {}
        }
    }

    /// Polls the session for one time slice. Returns how long the caller may sleep.
    fn poll(&mut self) -> Result<Duration, ViewerError> {
        let until = Instant::now() + TIME_SLICE;
        while Instant::now() < until && self.phase != LivePhase::Ended {
            match self.session.as_dyn_mut().poll() {
                Ok(Some(event)) => self.handle_event(event),
                Ok(None) => return Ok(POLL_INTERVAL),
                Err(error) => {
                    self.phase = LivePhase::Failed;
                    self.fault = Some(error.to_string());
                    return Err(error.into());
                }
            }
        }
        Ok(Duration::ZERO)
    }

    /// Stores the replay of the ended match, once, as soon as it is available.
    fn collect_replay(&mut self) {
        let fetched = match &mut self.session {
            _ if self.replay.is_some() => None,
            LiveSession::Online(client) => client.take_replay(),
            LiveSession::Offline(offline) => Some(Ok(offline.replay().to_vec())),
        };
        let Some(fetched) = fetched else { return };
        self.replay = Some(match fetched {
            Err(reason) => {
                self.observer.replay_unavailable(&reason);
                let is_withheld = reason == ReplayError::Transfer(TransferError::Withheld);
                json!({"is_there": false, "is_withheld": is_withheld, "problem": reason.to_string()})
            }
            Ok(bytes) => {
                let kept = self.observer.store_replay(self.download.get_or_init(|| bytes.into()));
                json!({"is_there": true, "file": kept.as_ref().ok(), "problem": kept.as_ref().err()})
            }
        });
    }

    fn request(&mut self, request: Request) -> Result<(), String> {
        self.session.as_dyn_mut().request(request).map_err(|error| error.to_string())
    }

    fn submit_order(&mut self, order: &Value) -> Result<(), String> {
        let interpreter = self.interpreter.as_ref().ok_or("you can't give orders in this match")?;
        let command = catch_panic(|| interpreter.command(order)).map_err(|panicked| panicked.to_string())??;
        self.session.as_dyn_mut().submit(command).map_err(|error| error.to_string())?;
        Ok(())
    }
}

impl<G: Game> Source<G> for LiveSource<'_, G> {
    fn advance(&mut self) -> Result<Duration, ViewerError> {
        match (self.phase, &self.session) {
            (LivePhase::Lobby, LiveSession::Offline(_)) => return Ok(IDLE_INTERVAL),
            (LivePhase::Ended, _) => {
                self.collect_replay();
                return Ok(IDLE_INTERVAL);
            }
            _ => {}
        }
        let idle_time = self.poll();
        if let LiveSession::Offline(offline) = &self.session {
            self.observer.on_replay_grown(offline.replay());
        }
        idle_time
    }

    fn act(&mut self, action: UserAction) -> Result<(), String> {
        match (action, &mut self.session) {
            (UserAction::Play, LiveSession::Offline(_)) if self.phase == LivePhase::Lobby => {
                self.phase = LivePhase::Running
            }
            (UserAction::Speed { speed }, LiveSession::Offline(offline)) => {
                self.speed = speed.clamp(*SPEEDS.start(), *SPEEDS.end());
                offline.set_pace(Pace::Clock(self.speed)).map_err(|error| error.to_string())?;
            }
            (UserAction::Play, _) => self.request(Request::Unpause)?,
            (UserAction::Pause, _) => self.request(Request::Pause)?,
            (UserAction::Continue, _) => self.request(Request::Continue)?,
            (UserAction::Surrender, _) => self.request(Request::Surrender)?,
            (UserAction::Chat { text, team }, _) => {
                self.request(Request::Chat(if team { Audience::Team } else { Audience::All }, text))?;
            }
            (UserAction::Order { order }, _) => self.submit_order(&order)?,
            _ => return Err("the match is live".to_owned()),
        }
        Ok(())
    }

    fn current(&self) -> Option<CurrentState<'_, G::Sim>> {
        // Before the seat is known, a frame could show too much.
        let session =
            Some(self.session.as_dyn()).filter(|_| !matches!(self.phase, LivePhase::Connecting | LivePhase::Failed))?;
        Some(CurrentState {
            sim: session.sim()?,
            setup: session.setup()?,
            version: session.setup()?.version,
            hash: session.hash()?,
            seeks: 0,
            player: self.player,
            ghosts: self.ghosts.as_ref(),
        })
    }

    fn status(&self) -> Value {
        let status = self.session.as_dyn().status();
        let seat = |seat: &SeatStatus| {
            json!({
                "name": seat.name, "open": seat.open, "bot": seat.bot, "connected": seat.connected,
                "pauses_left": seat.pauses_left,
            })
        };
        let outage = |outage: &OutageStatus| {
            let passed_s = self.status_at.elapsed().as_secs();
            let seconds_left = outage.seconds_left.map(|left_s| u64::from(left_s).saturating_sub(passed_s));
            json!({"missing": outage.missing, "agreed": outage.agreed, "seconds_left": seconds_left})
        };
        let (mode, ping) = match &self.session {
            LiveSession::Online(client) => ("online", client.round_trip().map(|time| time.as_millis() as u64)),
            LiveSession::Offline(_) => ("offline", None),
        };
        let is_playing = self.phase == LivePhase::Running && status.paused_by.is_none() && status.held.is_none();
        json!({
            "mode": mode, "phase": self.phase, "seats": Vec::from_iter(status.seats.iter().map(seat)),
            "playing": is_playing, "speed": self.speed, "paused_by": status.paused_by, "held": status.held,
            "connected": self.is_connected, "ping_ms": ping, "end": self.end, "fault": self.fault, "replay": self.replay,
            "outage": status.outage.as_ref().filter(|_| self.phase != LivePhase::Ended).map(outage),
        })
    }

    fn log(&self) -> &EventLog {
        &self.log
    }

    fn finish(&mut self) {
        if let LiveSession::Offline(offline) = &mut self.session
            && self.phase != LivePhase::Lobby
        {
            if offline.end().is_none() {
                offline.abort("the program was stopped");
            }
            self.collect_replay();
        }
    }
}
