//! A match that is being played or watched.

use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant};

use bytes::Bytes;
use phalanx_client::{
    Client, Event, Offline, OutageStatus, Pace, ReplayError, Request, SeatStatus, Session, TransferError,
};
use phalanx_lockstep::{Audience, Game, Interpreter, MatchEnd, PlayerId, Simulation, catch_panic};
use serde_json::{Value, json};

use crate::ViewerError;
use crate::message::Action;
use crate::replay::SPEEDS;
use crate::scouting::Scouting;
use crate::show::{IDLE, Log, Moment, SLICE, Show};

/// How often a running match is polled. A turn waits for this at most.
const POLL: Duration = Duration::from_millis(2);

/// Where a match runs.
pub enum Table<G: Game> {
    /// On a host. The client should have been asked to fetch the replay.
    Online(Box<Client<G>>),
    /// In this process. It starts when the page says so.
    Offline(Box<Offline<G>>),
}

/// Hears of a match beside the page, and keeps its replay.
pub trait Scribe {
    /// Is told every event.
    fn note(&mut self, event: &Event);

    /// Is given an offline match's replay so far, whenever that may have grown and before the page shows it.
    fn journal(&mut self, replay: &[u8]);

    /// Stores the replay, and says where it is or why it could not.
    fn keep(&mut self, replay: &[u8]) -> Result<String, String>;

    /// Is told why the host's replay did not come.
    fn replay_unavailable(&mut self, reason: &ReplayError);
}

impl<G: Game> Table<G> {
    fn session(&self) -> &dyn Session<G> {
        match self {
            Self::Online(client) => &**client,
            Self::Offline(offline) => &**offline,
        }
    }

    fn session_mut(&mut self) -> &mut dyn Session<G> {
        match self {
            Self::Online(client) => &mut **client,
            Self::Offline(offline) => &mut **offline,
        }
    }
}

#[derive(Clone, Copy, PartialEq, Eq, serde::Serialize)]
#[serde(rename_all = "snake_case")]
enum Phase {
    Connecting,
    Lobby,
    Running,
    Ended,
    Failed,
}

pub(crate) struct Live<'a, G: Game> {
    game: Arc<G>,
    table: Table<G>,
    scribe: &'a mut dyn Scribe,
    phase: Phase,
    /// Our seat and what encodes its orders. `None` for a spectator.
    player: Option<PlayerId>,
    interpreter: Option<Box<dyn Interpreter<G::Sim>>>,
    scouting: Option<Scouting<G::Sim>>,
    is_connected: bool,
    /// When the last status came, from which its times count.
    status_at: Instant,
    speed: f32,
    end: Option<MatchEnd>,
    fault: Option<String>,
    /// What became of the replay, for the page.
    replay: Option<Value>,
    download: Arc<OnceLock<Bytes>>,
    log: Log,
}

impl<'a, G: Game> Live<'a, G> {
    pub(crate) fn new(
        game: Arc<G>,
        table: Table<G>,
        scribe: &'a mut dyn Scribe,
        download: Arc<OnceLock<Bytes>>,
    ) -> Self {
        let (phase, player, interpreter, log) = (Phase::Connecting, None, None, Log::default());
        let (is_connected, speed, end, fault, replay) = (true, 1.0, None, None, None);
        let mut live = Self {
            game,
            table,
            scribe,
            phase,
            player,
            interpreter,
            scouting: None,
            status_at: Instant::now(),
            is_connected,
            speed,
            end,
            fault,
            replay,
            download,
            log,
        };
        if let Table::Offline(offline) = &live.table {
            live.sit(offline.player());
        }
        live
    }

    fn sit(&mut self, player: Option<PlayerId>) {
        (self.player, self.interpreter) = (player, player.and_then(|player| self.game.interpreter(player)));
        self.scouting = self.game.narrator().zip(player).map(|(narrator, player)| Scouting::new(narrator, player));
        if self.phase == Phase::Connecting {
            self.phase = Phase::Lobby;
        }
    }

    fn follow(&mut self, event: Event) {
        self.scribe.note(&event);
        match event {
            Event::Joined(player) => self.sit(Some(player)),
            Event::Watching => self.sit(None),
            Event::Started(player) => {
                // In a lobby, a reconnect may have changed the seat.
                if self.player != Some(player) {
                    self.sit(Some(player));
                }
                self.phase = Phase::Running;
            }
            Event::Stepped(_) | Event::Restored(_) => {
                self.phase = Phase::Running;
                if let Some((scouting, sim)) = self.scouting.as_mut().zip(self.table.session().sim()) {
                    scouting.follow(sim);
                }
            }
            Event::Status => self.status_at = Instant::now(),
            Event::Disconnected => self.is_connected = false,
            Event::Reconnected => self.is_connected = true,
            Event::Note(note) => self.log.add(json!(note)),
            Event::Refused { reason, .. } | Event::Denied(reason) => {
                let tick = self.table.session().sim().map(Simulation::tick);
                self.log.add(json!({"event": "refused", "reason": reason, "tick": tick}));
            }
            Event::Ended(summary) => (self.phase, self.end) = (Phase::Ended, Some(summary.end)),
            _ => {}
        }
    }

    /// Polls the match for one slice of time, and says how long nothing more will be due.
    fn poll(&mut self) -> Result<Duration, ViewerError> {
        let until = Instant::now() + SLICE;
        while Instant::now() < until && self.phase != Phase::Ended {
            match self.table.session_mut().poll() {
                Ok(Some(event)) => self.follow(event),
                Ok(None) => return Ok(POLL),
                Err(error) => {
                    (self.phase, self.fault) = (Phase::Failed, Some(error.to_string()));
                    return Err(error.into());
                }
            }
        }
        Ok(Duration::ZERO)
    }

    fn collect_replay(&mut self) {
        let fetched = match &mut self.table {
            _ if self.replay.is_some() => None,
            Table::Online(client) => client.take_replay(),
            Table::Offline(offline) => Some(Ok(offline.replay().to_vec())),
        };
        let Some(fetched) = fetched else { return };
        self.replay = Some(match fetched {
            Err(reason) => {
                self.scribe.replay_unavailable(&reason);
                let is_withheld = reason == ReplayError::Transfer(TransferError::Withheld);
                json!({"is_there": false, "is_withheld": is_withheld, "problem": reason.to_string()})
            }
            Ok(bytes) => {
                let kept = self.scribe.keep(self.download.get_or_init(|| bytes.into()));
                json!({"is_there": true, "file": kept.as_ref().ok(), "problem": kept.as_ref().err()})
            }
        });
    }

    fn request(&mut self, request: Request) -> Result<(), String> {
        self.table.session_mut().request(request).map_err(|error| error.to_string())
    }

    fn order(&mut self, order: &Value) -> Result<(), String> {
        let interpreter = self.interpreter.as_ref().ok_or("you can't give orders in this match")?;
        let command = catch_panic(|| interpreter.command(order)).map_err(|panicked| panicked.to_string())??;
        self.table.session_mut().submit(command).map(drop).map_err(|error| error.to_string())
    }
}

impl<G: Game> Show<G> for Live<'_, G> {
    fn advance(&mut self) -> Result<Duration, ViewerError> {
        match (self.phase, &self.table) {
            (Phase::Lobby, Table::Offline(_)) => return Ok(IDLE),
            (Phase::Ended, _) => {
                self.collect_replay();
                return Ok(IDLE);
            }
            _ => {}
        }
        let rest = self.poll();
        if let Table::Offline(offline) = &self.table {
            self.scribe.journal(offline.replay());
        }
        rest
    }

    fn act(&mut self, action: Action) -> Result<(), String> {
        match (action, &mut self.table) {
            (Action::Play, Table::Offline(_)) if self.phase == Phase::Lobby => self.phase = Phase::Running,
            (Action::Speed { speed }, Table::Offline(offline)) => {
                self.speed = speed.clamp(*SPEEDS.start(), *SPEEDS.end());
                offline.set_pace(Pace::Clock(self.speed)).map_err(|error| error.to_string())?;
            }
            (Action::Play, _) => self.request(Request::Unpause)?,
            (Action::Pause, _) => self.request(Request::Pause)?,
            (Action::Continue, _) => self.request(Request::Continue)?,
            (Action::Surrender, _) => self.request(Request::Surrender)?,
            (Action::Chat { text, team }, _) => {
                self.request(Request::Chat(if team { Audience::Team } else { Audience::All }, text))?;
            }
            (Action::Order { order }, _) => self.order(&order)?,
            _ => return Err("the match is live".to_owned()),
        }
        Ok(())
    }

    fn moment(&self) -> Option<Moment<'_, G::Sim>> {
        // Before the seat is known, a frame could show too much.
        let session =
            Some(self.table.session()).filter(|_| !matches!(self.phase, Phase::Connecting | Phase::Failed))?;
        Some(Moment {
            sim: session.sim()?,
            setup: session.setup()?,
            hash: session.hash()?,
            jumps: 0,
            player: self.player,
            scouting: self.scouting.as_ref(),
        })
    }

    fn status(&self) -> Value {
        let status = self.table.session().status();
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
        let (mode, ping) = match &self.table {
            Table::Online(client) => ("online", client.round_trip().map(|time| time.as_millis() as u64)),
            Table::Offline(_) => ("offline", None),
        };
        let is_playing = self.phase == Phase::Running && status.paused_by.is_none() && status.held.is_none();
        json!({
            "mode": mode, "phase": self.phase, "seats": Vec::from_iter(status.seats.iter().map(seat)),
            "playing": is_playing, "speed": self.speed, "paused_by": status.paused_by, "held": status.held,
            "connected": self.is_connected, "ping_ms": ping, "end": self.end, "fault": self.fault, "replay": self.replay,
            "outage": status.outage.as_ref().filter(|_| self.phase != Phase::Ended).map(outage),
        })
    }

    fn log(&self) -> &Log {
        &self.log
    }

    fn finish(&mut self) {
        if let Table::Offline(offline) = &mut self.table
            && self.phase != Phase::Lobby
        {
            if offline.end().is_none() {
                offline.abort("the program was stopped");
            }
            self.collect_replay();
        }
    }
}
