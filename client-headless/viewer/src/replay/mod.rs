//! The replay source, which plays, pauses and seeks.

mod analysis;
mod battles;
mod file;
mod problem;

use std::sync::Arc;
use std::time::Duration;

use phalanx_client::Fingerprint;
use phalanx_lockstep::{Game, Simulation, Tick};
use phalanx_recording::Rejected;
use serde_json::{Value, json};
use web_time::Instant;

use self::analysis::ReplayAnalysis;
pub use self::file::IndexedReplay;
use self::file::MemoryPlayback;
use self::problem::ReplayProblem;
use crate::ViewerError;
use crate::message::UserAction;
use crate::source::{CurrentState, IDLE_INTERVAL, Source, TIME_SLICE};

/// The allowed playback speeds, as multiples of real time.
pub(crate) const SPEEDS: std::ops::RangeInclusive<f32> = 0.1..=64.0;
/// The most that slow playback falls behind its schedule, so that it does not race to catch up afterwards.
const MAX_LAG: Duration = Duration::from_millis(100);

/// A [`Source`] that plays back a replay.
pub(crate) struct ReplaySource<G: Game> {
    game: Arc<G>,
    recording: Arc<IndexedReplay>,
    playback: MemoryPlayback<G::Sim>,
    seeks: u32,
    /// The target of the seek in progress.
    target: Option<Tick>,
    /// When the next step is due, unless it is paused.
    due: Option<Instant>,
    speed: f32,
    /// The earliest problem that the playback or the analysis has run into.
    problem: Option<ReplayProblem>,
    /// The playback has failed, and has to be opened anew.
    is_broken: bool,
    analysis: ReplayAnalysis,
    /// It shows the match that was just played, to which the page can go back.
    is_review: bool,
}

impl<G: Game> ReplaySource<G> {
    pub(crate) fn new(game: Arc<G>, recording: IndexedReplay, is_review: bool) -> Result<Self, ViewerError> {
        let playback = recording.seek(&*game, Tick(0))?;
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
            problem: None,
            is_broken: false,
            analysis,
            is_review,
        })
    }

    fn tick(&self) -> Tick {
        self.playback.sim().tick()
    }

    fn last_tick(&self) -> Tick {
        self.problem.as_ref().map_or(self.recording.overview.index.last_tick(), |problem| problem.good_to)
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
            self.playback = self.recording.seek(&*self.game, keyframe)?;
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

impl<G: Game> Source<G> for ReplaySource<G> {
    fn advance(&mut self) -> Result<Duration, ViewerError> {
        let found = self.analysis.latest().problem.clone();
        if let Some(problem) = found.filter(|problem| problem.good_to <= self.last_tick()) {
            self.problem = Some(problem);
        }
        Ok(self.try_advance().unwrap_or_else(|rejected| {
            // Each failure lowers the limit, so going back comes to an end.
            let failed_at = self.target.unwrap_or(self.tick().next()).min(self.last_tick());
            let earlier = failed_at.0.checked_sub(1).map(Tick);
            let back =
                earlier.map(|earlier| rejected.verified_to.unwrap_or(self.keyframe_before(earlier)).min(earlier));
            self.problem = Some(ReplayProblem::of_rejection(&rejected, back.unwrap_or_default()));
            self.is_broken = true;
            self.target = back;
            self.due = None;
            if back.is_some() { Duration::ZERO } else { IDLE_INTERVAL }
        }))
    }

    fn act(&mut self, action: UserAction) -> Result<(), String> {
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
            ghosts: &self.analysis.ghosts,
            pending: None,
        })
    }

    fn status(&self) -> Value {
        let overview = &self.recording.overview;
        let seats = overview.names.iter().zip(&self.recording.header().seats);
        let seats =
            seats.map(|(name, seat)| json!({"name": name, "bot": seat.bot, "connected": true, "colour": seat.colour}));
        json!({
            "mode": "replay", "phase": "running", "seats": Vec::from_iter(seats),
            "playing": self.due.is_some(), "speed": self.speed, "seeking": self.target, "last_tick": overview.index.last_tick(),
            "end": overview.index.end().ok(), "is_verified": self.analysis.latest().is_verified,
            "problem": self.problem.clone().or_else(|| ReplayProblem::of_index(&overview.index)),
            "is_save": overview.index.is_save(), "is_review": self.is_review,
            "signer": self.recording.signer().map(|key| Fingerprint(key).to_string()),
        })
    }

    fn versioned_message(&self, known: &mut u32) -> Option<String> {
        self.analysis.latest().message.unread(known)
    }
}
