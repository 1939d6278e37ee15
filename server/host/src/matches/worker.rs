//! The host's own simulation of a match, its bots and its journal. Everything here runs on a worker.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::{Duration, Instant};

use phalanx_lockstep::text::printable;
use phalanx_lockstep::{
    Bot, Compressed, EndStatus, Game, MatchEnd, MatchSetup, Note, PlayerId, Simulation, catch_panic,
};
use phalanx_lockstep::{StateHash, Tick, Turn};
use phalanx_protocol::{MatchManifest, StepResult};
use phalanx_recording::Snapshot;
use tracing::warn;

use crate::HostError;
use crate::matches::cpu_load::TickTime;
use crate::storage::journal::Journal;
use crate::storage::journal_file::JournalFile;

/// What a match asks of its referee. Jobs are done one at a time, in order.
pub(crate) enum Job {
    Start(Box<MatchManifest>),
    Play(Turn),
    Snapshot {
        session_state: Option<Vec<u8>>,
    },
    SetBot(PlayerId, Option<String>),
    Note(Note),
    /// End the match undecided.
    Abort(EndStatus),
    /// Try again to write what a stalled journal holds, or what a failed sync left in doubt.
    Retry,
}

/// What the referee answers.
pub(crate) enum Report {
    /// The journal is open, and is to be synced every second.
    Started(Option<Arc<JournalFile>>),
    /// With the time that writing it took.
    Journalled(Duration),
    /// With the CPU time that it took.
    Simulated(StepResult, TickTime),
    Snapshot(Option<Compressed>),
    /// The journal can't be written for now. Nothing is lost, and no turn may follow until it is `Flowing`.
    Stalled(HostError),
    Flowing,
    Ended(MatchEnd),
    /// It was aborted before its start.
    Cancelled(MatchEnd),
    Failed(HostError, MatchEnd),
}

pub(crate) struct Referee<G: Game> {
    game: Arc<G>,
    /// `None` once it has panicked.
    sim: Option<G::Sim>,
    tick: Tick,
    hash: StateHash,
    /// By seat.
    bot_seeds: Vec<u64>,
    bots: BTreeMap<PlayerId, Box<dyn Bot<G::Sim>>>,
    journal: Journal,
    stalled: bool,
    /// What waits for the journal to be written: the start, a turn, the end.
    starting: bool,
    unplayed: Option<Turn>,
    ending: Option<MatchEnd>,
    /// Whether the unplayed turn has been reported as journalled.
    is_announced: bool,
}

impl<G: Game> Referee<G> {
    pub(crate) fn new(game: Arc<G>, setup: &MatchSetup, sim: G::Sim, journal: Journal) -> Self {
        Self {
            game,
            tick: sim.tick(),
            hash: sim.hash(),
            sim: Some(sim),
            bot_seeds: (0..setup.players() as u8).map(|seat| setup.bot_seed(PlayerId(seat))).collect(),
            bots: BTreeMap::new(),
            journal,
            stalled: false,
            starting: false,
            unplayed: None,
            ending: None,
            is_announced: false,
        }
    }

    pub(crate) fn hash(&self) -> StateHash {
        self.hash
    }

    pub(crate) fn defeated(&self) -> Vec<PlayerId> {
        let is_out = |&player: &PlayerId| self.sim.as_ref().is_some_and(|sim| sim.is_defeated(player));
        (0..self.bot_seeds.len() as u8).map(PlayerId).filter(is_out).collect()
    }

    /// Does the part of a [`Job::Play`] that clients wait for, and gives the job that is left.
    ///
    /// Whatever goes wrong is left to that job too, which tries again and reports it.
    pub(crate) fn write_ahead(&mut self, turn: Turn, early: impl Fn(Report)) -> Job {
        let began = Instant::now();
        if self.stalled || self.starting || !self.journal.is_open() || self.journal.turn(self.hash, &turn).is_err() {
            return Job::Play(turn);
        }
        self.unplayed = Some(turn);
        self.is_announced = matches!(catch_panic(|| self.journal.flush()), Ok(Ok(())));
        if self.is_announced {
            early(Report::Journalled(began.elapsed()));
        }
        Job::Retry
    }

    /// Does one job. `early` is told as soon as a turn is journalled, so that clients needn't wait for our step.
    ///
    /// The other reports belong together: a turn that ends the match must not be seen without its end.
    pub(crate) fn work(&mut self, job: Job, early: impl Fn(Report)) -> Vec<Report> {
        let mut reports = Vec::new();
        let wants_snapshot = matches!(job, Job::Snapshot { .. });
        let worked = catch_panic(|| self.take(job, &mut reports).and_then(|()| self.proceed(&early, &mut reports)));
        let worked = worked.unwrap_or_else(|panicked| {
            // Even dropping a simulation that has panicked may panic.
            let _ = catch_panic(|| self.sim = None);
            reports.extend(wants_snapshot.then_some(Report::Snapshot(None)));
            self.conclude(EndStatus::Aborted(panicked.to_string()))?;
            self.proceed(&early, &mut reports)
        });
        if let Err(error) = worked {
            self.journal.abandon();
            (self.starting, self.unplayed, self.ending) = (false, None, None);
            let conclusion = EndStatus::Aborted("the host cannot write its journal".to_owned());
            reports.push(Report::Failed(error, MatchEnd::new(self.tick, self.hash, conclusion)));
        }
        reports
    }

    fn take(&mut self, job: Job, reports: &mut Vec<Report>) -> Result<(), HostError> {
        match job {
            Job::Start(manifest) => {
                self.journal.start(*manifest)?;
                self.starting = self.journal.is_open();
            }
            Job::Play(turn) if self.journal.is_open() => {
                self.journal.turn(self.hash, &turn)?;
                self.unplayed = Some(turn);
            }
            Job::Snapshot { session_state } => {
                let state = self.sim.as_ref().map(|sim| Compressed::new(&sim.snapshot()));
                if let Some((session_state, state)) =
                    session_state.and_then(|session_state| Some((session_state, state.clone()?)))
                {
                    self.journal.snapshot(&Snapshot { tick: self.tick, state, session_state });
                }
                reports.push(Report::Snapshot(state));
            }
            Job::SetBot(player, strategy) => {
                self.bots.remove(&player);
                let seed = self.bot_seeds[player.index()];
                let bot = |name: String| self.game.bot(strategy_named(&*self.game, &name)?, player, seed);
                self.bots.extend(strategy.and_then(bot).map(|bot| (player, bot)));
            }
            Job::Note(note) => self.journal.note(note)?,
            Job::Abort(conclusion) if self.journal.is_planned() => {
                self.journal.abandon();
                reports.push(Report::Cancelled(MatchEnd::new(self.tick, self.hash, conclusion)));
            }
            Job::Abort(conclusion) => {
                // A turn that waited for a full disk is on record, and stays unplayed.
                self.unplayed = None;
                self.conclude(conclusion)?;
            }
            Job::Play(_) | Job::Retry => {}
        }
        Ok(())
    }

    /// Writes the journal, and does whatever waited for that.
    fn proceed(&mut self, early: &impl Fn(Report), reports: &mut Vec<Report>) -> Result<(), HostError> {
        loop {
            let (began, is_announced) = (Instant::now(), std::mem::take(&mut self.is_announced));
            match if is_announced { Ok(()) } else { self.journal.flush() } {
                Ok(()) => reports.extend(std::mem::take(&mut self.stalled).then_some(Report::Flowing)),
                Err(error @ HostError::ReplayExists(_)) => return Err(error),
                Err(error) => {
                    reports.extend((!std::mem::replace(&mut self.stalled, true)).then_some(Report::Stalled(error)));
                    return Ok(());
                }
            }
            reports.extend(std::mem::take(&mut self.starting).then(|| Report::Started(self.journal.file())));
            reports.extend(self.ending.take().map(Report::Ended));
            if let Some(turn) = self.unplayed.take() {
                if !is_announced {
                    early(Report::Journalled(began.elapsed()));
                }
                let (stepped, time) = TickTime::measure(|| self.step(&turn));
                reports.extend(stepped.map(|stepped| Report::Simulated(stepped, time)));
            }
            let outcome = self.sim.as_ref().and_then(Simulation::outcome).filter(|_| self.journal.is_open());
            let Some(outcome) = outcome else { return Ok(()) };
            self.conclude(EndStatus::Decided(outcome))?;
        }
    }

    fn step(&mut self, turn: &Turn) -> Option<StepResult> {
        let sim = self.sim.as_mut()?;
        let refusals = sim.step(turn);
        (self.hash, self.tick) = (sim.hash(), turn.tick.next());
        let (sim, mut orders) = (&*sim, Vec::new());
        // A bot only reads, so its panic costs its seat the bot and leaves the match as it was.
        self.bots.retain(|&player, bot| {
            let thinks = !sim.is_defeated(player) && sim.outcome().is_none();
            let thought = catch_panic(|| if thinks { bot.think(sim) } else { Vec::new() });
            let thought =
                thought.inspect_err(|error| warn!("player {player}'s bot stops: {}", printable(&error.to_string())));
            thought.map(|given| orders.extend(given.into_iter().map(|order| (player, order)))).is_ok()
        });
        Some(StepResult { refusals, hash: self.hash, defeated: self.defeated(), orders })
    }

    fn conclude(&mut self, conclusion: EndStatus) -> Result<(), HostError> {
        if let Some(end) = self.journal.end(self.tick, self.hash, conclusion)? {
            self.ending = Some(end);
        }
        Ok(())
    }
}

/// The game's strategy of this name. An empty name is its first.
pub(crate) fn strategy_named<'a>(game: &'a impl Game, name: &str) -> Option<&'a str> {
    game.strategies().iter().copied().find(|&strategy| name.is_empty() || name == strategy)
}
