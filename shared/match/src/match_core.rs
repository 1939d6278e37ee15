//! A running match: its simulation, its built-in bots, its recorder and its result.

use std::collections::BTreeMap;

use phalanx_lockstep::limits::{MAX_NAME_CHARS, MAX_SNAPSHOT_BYTES};
use phalanx_lockstep::text::{printable, sanitize};
use phalanx_lockstep::{
    Bot, Compressed, EndStatus, Game, GameError, Input, MatchEnd, MatchSetup, OldMatch, Outcome, Panicked, PlayerId,
    Refusal, Simulation, StateHash, Tick, Turn, catch_panic,
};
use tracing::{Level, debug, enabled, warn};

use crate::{NoRecorder, Recorder};

/// A running match. The [crate's docs](crate) have the calling contract.
///
/// [`step`](Self::step), [`snapshot`](Self::snapshot) and [`run_bots`](Self::run_bots) turn a panic of the game into an error. Its
/// other methods never change a running simulation, and leave a panic to the caller.
pub struct MatchCore<S, R = NoRecorder> {
    sim: DropGuard<S>,
    /// The tick, the hash and the outcome are kept apart from the simulation, which can't be asked after a panic.
    tick: Tick,
    hash: StateHash,
    outcome: Option<Outcome>,
    panic: Option<Panicked>,
    players: usize,
    bots: BTreeMap<PlayerId, Box<dyn Bot<S>>>,
    recorder: R,
    end: Option<MatchEnd>,
}

/// Why no snapshot was taken.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum SnapshotError {
    /// The game panicked.
    #[error(transparent)]
    Panicked(#[from] Panicked),
    /// The state would be refused when it is restored, for this reason.
    #[error("the state could not be restored: {0}")]
    Invalid(String),
    /// The state is too large.
    #[error("the state is over the limit of {MAX_SNAPSHOT_BYTES} bytes")]
    TooLarge,
}

/// The result of letting every bot look at one tick.
#[derive(Debug, Default)]
pub struct BotOutput {
    /// The commands for the next turn, each with its seat.
    pub commands: Vec<(PlayerId, Vec<u8>)>,
    /// The seats whose bots panicked, and have been removed. A bot only reads, so the match is as it was.
    pub panics: Vec<(PlayerId, Panicked)>,
}

impl<S: Simulation> MatchCore<S> {
    /// Creates a match at tick 0, without bots or a recorder. The setup may come from anywhere.
    pub fn create<G: Game<Sim = S> + ?Sized>(game: &G, setup: &MatchSetup) -> Result<Self, GameError> {
        setup.check(game.name(), game.version())?;
        Ok(Self::new(game.create(setup)?, setup))
    }

    /// Restores a match from a [snapshot](Simulation::snapshot), without bots or a recorder.
    pub fn restore<G: Game<Sim = S> + ?Sized>(
        game: &G,
        setup: &MatchSetup,
        snapshot: &[u8],
    ) -> Result<Self, GameError> {
        setup.check(game.name(), game.version())?;
        Ok(Self::new(game.restore(setup, snapshot)?, setup))
    }

    /// Continues a match of an earlier version in the game's own, without bots or a recorder. Also returns the new setup.
    pub fn upgrade<G: Game<Sim = S> + ?Sized>(game: &G, old: OldMatch) -> Result<(MatchSetup, Self), GameError> {
        let old_setup = MatchSetup { map: Vec::new(), rules: Vec::new(), ..old.setup.clone() };
        let tick = old.state.tick;
        let refuse = |cause: String| GameError::upgrade(old_setup.version, game.version(), cause);
        let (setup, sim) = game.upgrade(old).map_err(|error| refuse(error.to_string()))?;
        if !setup.is_upgrade_of(&old_setup) || sim.tick() != tick {
            return Err(refuse("the game changed its tick, its seed, its teams or its clock".to_owned()));
        }
        let core = Self::new(sim, &setup);
        Ok((setup, core))
    }

    /// The same match, recorded from here on. The recorder's next turn must be that of [`tick`](Self::tick).
    pub fn with_recorder<R: Recorder>(self, recorder: R) -> MatchCore<S, R> {
        let Self { sim, tick, hash, outcome, panic, players, bots, end, .. } = self;
        MatchCore { sim, tick, hash, outcome, panic, players, bots, recorder, end }
    }

    fn new(sim: S, setup: &MatchSetup) -> Self {
        Self {
            tick: sim.tick(),
            hash: sim.hash(),
            outcome: sim.outcome(),
            sim: DropGuard(Some(sim)),
            panic: None,
            players: setup.players(),
            bots: BTreeMap::new(),
            recorder: NoRecorder,
            end: None,
        }
    }
}

impl<S: Simulation, R: Recorder> MatchCore<S, R> {
    /// The simulation. After a panic its state is unspecified.
    pub fn sim(&self) -> &S {
        self.sim.get()
    }

    /// The number of turns that have been applied.
    pub fn tick(&self) -> Tick {
        self.tick
    }

    /// The hash of the state at [`tick`](Self::tick).
    pub fn hash(&self) -> StateHash {
        self.hash
    }

    /// The game's outcome, once it has decided the match.
    pub fn outcome(&self) -> Option<&Outcome> {
        self.outcome.as_ref()
    }

    /// The result, once the match has ended.
    pub fn end(&self) -> Option<&MatchEnd> {
        self.end.as_ref()
    }

    /// The seats that are out of the match.
    pub fn defeated(&self) -> Vec<PlayerId> {
        (0..self.players as u8).map(PlayerId).filter(|&player| self.sim().is_defeated(player)).collect()
    }

    /// The recorder.
    pub fn recorder(&self) -> &R {
        &self.recorder
    }

    /// The recorder, for the driver to add notes or to write out what it holds.
    pub fn recorder_mut(&mut self) -> &mut R {
        &mut self.recorder
    }

    /// Lets a new built-in bot play a seat, in place of any other.
    pub fn set_bot<G: Game<Sim = S>>(
        &mut self,
        game: &G,
        setup: &MatchSetup,
        player: PlayerId,
        strategy: &str,
    ) -> Result<(), GameError> {
        self.remove_bot(player);
        let bot = game.bot(strategy, player, setup.bot_seed(player)).ok_or_else(|| {
            let known = game.strategies().join(", ");
            GameError::invalid(format!(
                "there is no strategy {:?}; there are {known}",
                sanitize(strategy, MAX_NAME_CHARS)
            ))
        })?;
        self.bots.insert(player, bot);
        Ok(())
    }

    /// Removes a seat's bot, if it has one.
    pub fn remove_bot(&mut self, player: PlayerId) {
        self.bots.remove(&player);
    }

    /// A seat's bot, for saving or loading its state.
    pub fn bot_mut(&mut self, player: PlayerId) -> Option<&mut (dyn Bot<S> + 'static)> {
        self.bots.get_mut(&player).map(Box::as_mut)
    }

    /// Lets each bot that is still in the match look at this tick. Call it once for each tick.
    pub fn run_bots(&mut self) -> BotOutput {
        let mut output = BotOutput::default();
        if self.outcome.is_some() || self.panic.is_some() {
            return output;
        }
        let sim = self.sim.get();
        for (&player, bot) in &mut self.bots {
            match catch_panic(|| if sim.is_defeated(player) { Vec::new() } else { bot.think(sim) }) {
                Ok(commands) => output.commands.extend(commands.into_iter().map(|command| (player, command))),
                Err(panicked) => output.panics.push((player, panicked)),
            }
        }
        for (player, _) in &output.panics {
            self.bots.remove(player);
        }
        output
    }

    /// Records the next turn. That comes before its step, so that a turn which makes the game panic is on record.
    pub fn record_turn(&mut self, turn: &Turn) -> Result<(), R::Error> {
        self.recorder.record_turn(self.hash, turn)
    }

    /// Applies the next turn, and returns the inputs that the game refused. Don't call it once there is an outcome.
    pub fn step(&mut self, turn: &Turn) -> Result<Vec<Refusal>, Panicked> {
        let (refusals, hash, outcome) = self.call_game(|sim| (sim.step(turn), sim.hash(), sim.outcome()))?;
        self.tick = turn.tick.next();
        self.hash = hash;
        self.outcome = outcome;
        if enabled!(Level::DEBUG) {
            log_inputs(turn, &refusals);
        }
        Ok(refusals)
    }

    /// The compressed state. There is none of a state that would not be restored.
    pub fn snapshot(&mut self) -> Result<Compressed, SnapshotError> {
        let state = self.call_game(|sim| sim.validate().map(|()| sim.snapshot()))?.map_err(SnapshotError::Invalid)?;
        if state.len() > MAX_SNAPSHOT_BYTES {
            return Err(SnapshotError::TooLarge);
        }
        Ok(Compressed::new(&state))
    }

    /// Like [`snapshot`](Self::snapshot), for a driver that can go on without one. It logs why there is none.
    pub fn snapshot_if_valid(&mut self) -> Result<Option<Compressed>, Panicked> {
        match self.snapshot() {
            Ok(state) => Ok(Some(state)),
            Err(SnapshotError::Panicked(panicked)) => Err(panicked),
            Err(error) => {
                warn!("tick {} gets no snapshot, because {}", self.tick, printable(&error.to_string()));
                Ok(None)
            }
        }
    }

    /// Ends the match if the game has decided it. It returns the result only from the call that ended the match.
    pub fn end_if_decided(&mut self) -> Result<Option<MatchEnd>, R::Error> {
        match self.outcome.clone() {
            Some(outcome) => self.end_with(EndStatus::Decided(outcome)),
            None => Ok(None),
        }
    }

    /// Ends the match undecided, and returns the result. It returns `None` if the match had ended already.
    pub fn abort(&mut self, reason: String) -> Result<Option<MatchEnd>, R::Error> {
        self.end_with(EndStatus::Aborted(reason))
    }

    fn end_with(&mut self, status: EndStatus) -> Result<Option<MatchEnd>, R::Error> {
        if self.end.is_some() {
            return Ok(None);
        }
        let end = self.recorder.record_end(self.tick, self.hash, status)?;
        debug!(tick = %end.ticks, hash = %end.hash, result = ?end.to_string(), "match ended");
        self.end = Some(end.clone());
        Ok(Some(end))
    }

    /// Runs the game's code, unless it has panicked before.
    fn call_game<T>(&mut self, call: impl FnOnce(&mut S) -> T) -> Result<T, Panicked> {
        if let Some(panicked) = &self.panic {
            return Err(panicked.clone());
        }
        let result = catch_panic(|| call(self.sim.get_mut()));
        self.panic = result.as_ref().err().cloned();
        result
    }
}

/// Each input of a turn, with the reason if the game refused it.
pub fn input_results<'a>(
    turn: &'a Turn,
    refusals: &'a [Refusal],
) -> impl Iterator<Item = (&'a Input, Option<&'a str>)> {
    turn.inputs.iter().enumerate().map(|(index, input)| {
        (input, refusals.iter().find(|refusal| refusal.input == index).map(|refusal| refusal.reason.as_str()))
    })
}

fn log_inputs(turn: &Turn, refusals: &[Refusal]) {
    for (index, (input, refusal)) in input_results(turn, refusals).enumerate() {
        match refusal {
            Some(reason) => debug!(tick = %turn.tick, index, player = %input.player, ?reason, "input refused"),
            None => debug!(tick = %turn.tick, index, player = %input.player, "input applied"),
        }
    }
}

/// A simulation whose drop can't unwind. Even dropping one that has panicked may panic.
struct DropGuard<S>(Option<S>);

impl<S> DropGuard<S> {
    fn get(&self) -> &S {
        self.0.as_ref().expect("it is only taken by the drop")
    }

    fn get_mut(&mut self) -> &mut S {
        self.0.as_mut().expect("it is only taken by the drop")
    }
}

impl<S> Drop for DropGuard<S> {
    fn drop(&mut self) {
        let _ = catch_panic(|| self.0 = None);
    }
}
