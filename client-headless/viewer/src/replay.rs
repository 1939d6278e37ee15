//! The replay source, which plays, pauses and seeks.

use std::sync::Arc;
use std::time::{Duration, Instant};

use phalanx_lockstep::{Game, Simulation, Tick};
use phalanx_recording::{Playback, Rejected};
use serde_json::{Value, json};

use crate::analysis::ReplayAnalysis;
use crate::message::UserAction;
use crate::recording::ReplayReader;
use crate::source::{CurrentState, EventLog, IDLE_INTERVAL, Source, TIME_SLICE};
use crate::{IndexedReplay, ViewerError};

/// The allowed playback speeds, as multiples of real time.
pub(crate) const SPEEDS: std::ops::RangeInclusive<f32> = 0.1..=64.0;
/// The most that slow playback falls behind its schedule, so that it does not race to catch up afterwards.
const MAX_LAG: Duration = Duration::from_millis(100);

/// A [`Source`] that plays back a replay.
pub(crate) struct ReplaySource<G: Game> {
    game: Arc<G>,
    recording: Arc<IndexedReplay>,
    playback: Playback<G::Sim, Box<dyn ReplayReader>>,
    seeks: u32,
    /// The target of the seek in progress.
    target: Option<Tick>,
    /// When the next step is due, unless it is paused.
    due: Option<Instant>,
    speed: f32,
    /// The last tick known to be valid, and the error that follows it.
    fault: Option<(Tick, String)>,
    /// The playback has failed, and has to be opened anew.
    is_broken: bool,
    analysis: ReplayAnalysis,
    log: EventLog,
}

impl<G: Game> ReplaySource<G> {
    pub(crate) fn new(game: Arc<G>, recording: IndexedReplay) -> Result<Self, ViewerError> {
        let playback = open_at(&*game, &recording, Tick(0))?;
        let recording = Arc::new(recording);
        let analysis = ReplayAnalysis::start(Arc::clone(&game), Arc::clone(&recording));
        Ok(Self {
            game,
            recording,
            playback,
            seeks: 0,
            target: None,
            due: None,
            speed: 1.0,
            fault: None,
            is_broken: false,
            analysis,
            log: EventLog::default(),
        })
    }

    fn tick(&self) -> Tick {
        self.playback.sim().tick()
    }

    fn last_tick(&self) -> Tick {
        self.fault.as_ref().map_or(self.recording.overview.index.last_tick(), |(verified_to, _)| *verified_to)
    }

    fn keyframe_before(&self, tick: Tick) -> Tick {
        self.recording.overview.index.keyframes().take_while(|&keyframe| keyframe <= tick).last().unwrap_or_default()
    }

    fn step(&mut self) -> Result<(), Rejected> {
        self.playback.step()?;
        // Checks the state against the replay's hash before it is shown.
        self.playback.advance_to(self.tick())?;
        Ok(())
    }

    /// Seeks towards `target` until the deadline, from a snapshot if that is quicker. Returns true once it is there.
    fn seek_towards(&mut self, target: Tick, until: Instant) -> Result<bool, Rejected> {
        let keyframe = self.keyframe_before(target);
        if self.is_broken || target < self.tick() || keyframe > self.tick().next() {
            self.playback = open_at(&*self.game, &self.recording, keyframe)?;
            self.seeks = self.seeks.wrapping_add(1);
            self.is_broken = false;
        }
        while self.tick() < target && Instant::now() < until {
            self.step()?;
        }
        Ok(self.tick() >= target)
    }

    fn try_advance(&mut self) -> Result<Duration, Rejected> {
        let start = Instant::now();
        if let Some(target) = self.target {
            if self.seek_towards(target, start + TIME_SLICE)? {
                self.target = None;
                self.due = self.due.map(|_| Instant::now());
            }
            return Ok(Duration::ZERO);
        }
        let rate = f32::from(self.recording.header().setup.tick_rate) * self.speed;
        while let Some(due) = self.due {
            let now = Instant::now();
            if self.tick() >= self.last_tick() {
                self.due = None;
            } else if now < due || now > start + TIME_SLICE {
                return Ok(due.saturating_duration_since(now).min(IDLE_INTERVAL));
            } else {
                self.step()?;
                self.due = Some(due.max(now.checked_sub(MAX_LAG).unwrap_or(now)) + Duration::from_secs_f32(1.0 / rate));
            }
        }
        Ok(IDLE_INTERVAL)
    }
}

fn open_at<G: Game>(
    game: &G,
    recording: &IndexedReplay,
    keyframe: Tick,
) -> Result<Playback<G::Sim, Box<dyn ReplayReader>>, Rejected> {
    recording.overview.index.seek(game, recording.reader()?, keyframe)
}

impl<G: Game> Source<G> for ReplaySource<G> {
    fn advance(&mut self) -> Result<Duration, ViewerError> {
        Ok(self.try_advance().unwrap_or_else(|rejected| {
            // Each failure lowers the limit, so going back comes to an end even if the file is gone.
            let failed_at = self.target.unwrap_or(self.tick().next()).min(self.last_tick());
            let earlier = failed_at.0.checked_sub(1).map(Tick);
            let back =
                earlier.map(|earlier| rejected.verified_to.unwrap_or(self.keyframe_before(earlier)).min(earlier));
            self.fault = Some((back.unwrap_or_default(), rejected.to_string()));
            self.is_broken = true;
            self.target = back;
            self.due = None;
            if back.is_some() { Duration::ZERO } else { IDLE_INTERVAL }
        }))
    }

    fn act(&mut self, action: UserAction) -> Result<(), String> {
        if let Some(fault) = self.analysis.fault().filter(|(verified_to, _)| *verified_to < self.last_tick()) {
            self.fault = Some(fault);
        }
        let at = self.target.unwrap_or(self.tick());
        let last = self.last_tick();
        match action {
            UserAction::Play => {
                self.target = if at >= last { Some(Tick(0)) } else { Some(at) };
                self.due = Some(Instant::now());
            }
            UserAction::Pause => self.due = None,
            UserAction::Speed { speed } => self.speed = speed.clamp(*SPEEDS.start(), *SPEEDS.end()),
            UserAction::Seek { tick } => self.target = Some(Tick(tick).min(last)),
            UserAction::Step { ticks } => {
                self.target = Some(Tick(at.0.saturating_add_signed(ticks)).min(last));
                self.due = None;
            }
            _ => return Err("this is a replay".to_owned()),
        }
        Ok(())
    }

    fn current(&self) -> Option<CurrentState<'_, G::Sim>> {
        let sim = self.playback.sim();
        let setup = &self.recording.header().setup;
        // The ticks on the way to a target would only flicker, and a state that failed is not the match's.
        let is_steady = self.target.is_none() && !self.is_broken;
        let upgrade = self.recording.overview.index.upgrades().iter().rfind(|upgrade| upgrade.tick <= sim.tick());
        is_steady.then_some(CurrentState {
            sim,
            setup,
            version: upgrade.map_or(setup.version, |upgrade| upgrade.version),
            hash: self.playback.hash(),
            seeks: self.seeks,
            player: None,
            ghosts: None,
        })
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

    fn log(&self) -> &EventLog {
        &self.log
    }

    fn analysis(&self, known: u32) -> Option<(u32, String)> {
        self.analysis.newer_than(known)
    }
}
