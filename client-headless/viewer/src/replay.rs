//! A replay that plays, pauses and seeks.

use std::sync::Arc;
use std::time::{Duration, Instant};

use phalanx_lockstep::{Game, Simulation, StateHash, Tick, catch_panic};
use phalanx_recording::{Fault, Playback, Rejected, Step};
use serde_json::{Value, json};

use crate::message::Action;
use crate::recording::Source;
use crate::show::{IDLE, Log, Moment, SLICE, Show};
use crate::survey::Survey;
use crate::{Recording, ViewerError};

pub(crate) const SPEEDS: std::ops::RangeInclusive<f32> = 0.1..=64.0;
/// A replay that can't keep its pace falls behind by no more than this, and so does not race afterwards.
const MAX_DEBT: Duration = Duration::from_millis(100);

pub(crate) struct Replay<G: Game> {
    game: Arc<G>,
    recording: Arc<Recording>,
    playback: Playback<G::Sim, Box<dyn Source>>,
    hash: StateHash,
    jumps: u32,
    /// Where a seek that is under way leads.
    target: Option<Tick>,
    /// When the next step is due, unless it is paused.
    due: Option<Instant>,
    speed: f32,
    /// The last tick that holds, as far as is known, and what is wrong after it.
    fault: Option<(Tick, String)>,
    /// The playback has failed, and has to be opened anew.
    is_broken: bool,
    survey: Survey,
    log: Log,
}

impl<G: Game> Replay<G> {
    pub(crate) fn new(game: Arc<G>, recording: Recording) -> Result<Self, ViewerError> {
        let (playback, hash) = open_at(&*game, &recording, Tick(0))?;
        let recording = Arc::new(recording);
        let survey = Survey::start(Arc::clone(&game), Arc::clone(&recording));
        let (target, due, fault, log) = Default::default();
        Ok(Self {
            game,
            recording,
            playback,
            hash,
            jumps: 0,
            target,
            due,
            speed: 1.0,
            fault,
            is_broken: false,
            survey,
            log,
        })
    }

    fn tick(&self) -> Tick {
        self.playback.sim().tick()
    }

    fn last_tick(&self) -> Tick {
        self.fault.as_ref().map_or(self.recording.overview.index.last_tick(), |(held_to, _)| *held_to)
    }

    fn keyframe_before(&self, tick: Tick) -> Tick {
        self.recording.overview.index.keyframes().take_while(|&keyframe| keyframe <= tick).last().unwrap_or_default()
    }

    fn step(&mut self) -> Result<(), Rejected> {
        if let Step::Turn { hash, .. } = self.playback.step()? {
            self.hash = hash;
        }
        // What is shown has been held to the replay's hash.
        self.playback.advance_to(self.tick()).map(drop)
    }

    /// Gets nearer to a tick, by a snapshot if that is quicker. True once it is there.
    fn approach(&mut self, target: Tick, until: Instant) -> Result<bool, Rejected> {
        let keyframe = self.keyframe_before(target);
        if self.is_broken || target < self.tick() || keyframe > self.tick().next() {
            (self.playback, self.hash) = open_at(&*self.game, &self.recording, keyframe)?;
            (self.jumps, self.is_broken) = (self.jumps.wrapping_add(1), false);
        }
        while self.tick() < target && Instant::now() < until {
            self.step()?;
        }
        Ok(self.tick() >= target)
    }

    fn try_advance(&mut self) -> Result<Duration, Rejected> {
        let start = Instant::now();
        if let Some(target) = self.target {
            if self.approach(target, start + SLICE)? {
                (self.target, self.due) = (None, self.due.map(|_| Instant::now()));
            }
            return Ok(Duration::ZERO);
        }
        let rate = f32::from(self.recording.header().setup.tick_rate) * self.speed;
        while let Some(due) = self.due {
            let now = Instant::now();
            if self.tick() >= self.last_tick() {
                self.due = None;
            } else if now < due || now > start + SLICE {
                return Ok(due.saturating_duration_since(now).min(IDLE));
            } else {
                self.step()?;
                self.due =
                    Some(due.max(now.checked_sub(MAX_DEBT).unwrap_or(now)) + Duration::from_secs_f32(1.0 / rate));
            }
        }
        Ok(IDLE)
    }
}

type Opened<S> = (Playback<S, Box<dyn Source>>, StateHash);

fn open_at<G: Game>(game: &G, recording: &Recording, keyframe: Tick) -> Result<Opened<G::Sim>, Rejected> {
    let playback = recording.overview.index.seek(game, recording.source()?, keyframe)?;
    let hash = catch_panic(|| playback.sim().hash()).map_err(Fault::from)?;
    Ok((playback, hash))
}

impl<G: Game> Show<G> for Replay<G> {
    fn advance(&mut self) -> Result<Duration, ViewerError> {
        Ok(self.try_advance().unwrap_or_else(|rejected| {
            // Each failure lowers the limit, so going back comes to an end even if the file is gone.
            let failed_at = self.target.unwrap_or(self.tick().next()).min(self.last_tick());
            let earlier = failed_at.0.checked_sub(1).map(Tick);
            let back = earlier.map(|earlier| rejected.held_to.unwrap_or(self.keyframe_before(earlier)).min(earlier));
            (self.fault, self.is_broken) = (Some((back.unwrap_or_default(), rejected.to_string())), true);
            (self.target, self.due) = (back, None);
            if back.is_some() { Duration::ZERO } else { IDLE }
        }))
    }

    fn act(&mut self, action: Action) -> Result<(), String> {
        if let Some(fault) = self.survey.fault().filter(|(held_to, _)| *held_to < self.last_tick()) {
            self.fault = Some(fault);
        }
        let (at, last) = (self.target.unwrap_or(self.tick()), self.last_tick());
        match action {
            Action::Play => {
                self.target = if at >= last { Some(Tick(0)) } else { Some(at) };
                self.due = Some(Instant::now());
            }
            Action::Pause => self.due = None,
            Action::Speed { speed } => self.speed = speed.clamp(*SPEEDS.start(), *SPEEDS.end()),
            Action::Seek { tick } => self.target = Some(Tick(tick).min(last)),
            Action::Step { ticks } => {
                (self.target, self.due) = (Some(Tick(at.0.saturating_add_signed(ticks)).min(last)), None)
            }
            _ => return Err("this is a replay".to_owned()),
        }
        Ok(())
    }

    fn moment(&self) -> Option<Moment<'_, G::Sim>> {
        let (sim, setup) = (self.playback.sim(), &self.recording.header().setup);
        // The ticks on the way to a target would only flicker, and a state that failed is not the match's.
        let is_steady = self.target.is_none() && !self.is_broken;
        is_steady.then_some(Moment { sim, setup, hash: self.hash, jumps: self.jumps, player: None, scouting: None })
    }

    fn status(&self) -> Value {
        let overview = &self.recording.overview;
        let seats = overview.names.iter().zip(&self.recording.header().seats);
        let seats = seats.map(|(name, seat)| json!({"name": name, "bot": seat.bot, "connected": true}));
        json!({
            "mode": "replay", "phase": "running", "seats": Vec::from_iter(seats),
            "playing": self.due.is_some(), "speed": self.speed, "seeking": self.target, "last_tick": overview.index.last_tick(),
            "end": overview.index.end().ok(),
            "fault": self.fault.as_ref().map(|(_, why)| why.clone()).or(overview.index.end().err().map(ToString::to_string)),
        })
    }

    fn log(&self) -> &Log {
        &self.log
    }

    fn survey(&self, known: u32) -> Option<(u32, String)> {
        self.survey.newer_than(known)
    }
}
