//! The blocking half of a match: its [`MatchCore`] and its journal, as a state machine that worker threads run.
//!
//! ```text
//! Lobby ──Start──▶ WritingStart ──▶ Idle ──Turn──▶ WritingTurn ──▶ Simulating ──▶ WritingEnd ──▶ Closed
//!                                    ▲                                 │
//!                                    └─────────────────────────────────┘
//! ```
//!
//! A `Writing` state is left once the journal has been written. If that fails, the worker is stalled and keeps its
//! state until a retry succeeds. An abort or a panic leads from any state to `WritingEnd`, or from a new match's
//! `Lobby` straight to `Closed`.

use std::sync::Arc;
use std::time::{Duration, Instant};

use phalanx_lockstep::text::printable;
use phalanx_lockstep::{
    Compressed, EndStatus, Game, MatchEnd, MatchSetup, Note, Panicked, PlayerId, Turn, catch_panic,
};
use phalanx_match::{MatchCore, Recorder};
use phalanx_protocol::{AdminCommandError, MatchManifest, StepResult};
use tokio::sync::oneshot;
use tracing::{debug, warn};

use crate::HostError;
use crate::matches::cpu_load::TickTime;
use crate::storage::journal::Journal;
use crate::storage::journal_file::JournalFile;

/// The channel on which an admin waits for the result of a command.
pub(crate) type AdminReply = oneshot::Sender<Result<(), AdminCommandError>>;

/// A request from a match's task to its worker. Requests are handled one at a time, in order.
pub(crate) enum WorkerRequest {
    Start(Box<MatchManifest>),
    /// Write the turn to the journal, and then simulate it.
    Turn(Turn),
    /// Take a snapshot. With a session state, it also goes into the journal.
    Snapshot {
        session_state: Option<Vec<u8>>,
    },
    /// Let a bot with this strategy play the seat, or none. An empty strategy is the game's first.
    SetBot(PlayerId, Option<String>),
    Note(Note),
    /// End the match undecided, for this reason.
    Abort(String),
    /// Try again to write what a stalled journal holds, or what a failed sync left in doubt.
    RetryWrite,
    /// Send the reply back once all earlier requests have been handled, and say whether they are in the journal.
    Acknowledge(AdminReply),
}

/// An event from a match's worker to its task.
pub(crate) enum WorkerEvent {
    /// The journal is open, and is to be synced every second.
    Started(Option<Arc<JournalFile>>),
    /// The turn is in the journal. Writing it took this long.
    TurnWritten(Duration),
    TurnSimulated(StepResult, TickTime),
    /// The bots' commands for the next turn.
    BotCommands(Vec<(PlayerId, Vec<u8>)>),
    Snapshot(Option<Compressed>),
    /// The journal can't be written for now. Nothing is lost, and no turn may follow until `Unstalled`.
    Stalled(HostError),
    Unstalled,
    /// A background sync of the journal has failed.
    SyncFailed,
    Acknowledged(AdminReply, Result<(), AdminCommandError>),
    Ended(MatchEnd),
    /// The match was aborted before its start, and leaves no replay.
    Cancelled(MatchEnd),
    /// The match can have no journal, and has been stopped.
    Failed(HostError, MatchEnd),
}

enum WorkerState {
    Lobby,
    WritingStart,
    Idle,
    WritingTurn(Turn),
    Simulating(Turn),
    WritingEnd(MatchEnd),
    Closed,
}

/// Why a transition could not be made.
#[derive(Debug, thiserror::Error)]
enum TransitionError {
    #[error(transparent)]
    Game(#[from] Panicked),
    #[error(transparent)]
    Journal(#[from] HostError),
}

/// The driver of a hosted match's [`MatchCore`].
///
/// Call [`handle_request`](Self::handle_request), and then [`simulate`](Self::simulate) before the next request. They are
/// two calls so that clients get a turn without waiting for the host's own step.
pub(crate) struct MatchWorker<G: Game> {
    game: Arc<G>,
    setup: MatchSetup,
    core: MatchCore<G::Sim, Journal>,
    state: WorkerState,
    is_stalled: bool,
    events: Vec<WorkerEvent>,
}

impl<G: Game> MatchWorker<G> {
    pub(crate) fn new(game: Arc<G>, setup: &MatchSetup, core: MatchCore<G::Sim>, journal: Journal) -> Self {
        let state = if journal.is_open() || journal.is_planned() { WorkerState::Lobby } else { WorkerState::Closed };
        // Bots need only the seed, and the map and the rules can be large.
        let setup = MatchSetup { map: Vec::new(), rules: Vec::new(), ..setup.clone() };
        Self { game, setup, core: core.with_recorder(journal), state, is_stalled: false, events: Vec::new() }
    }

    /// Handles one request, and writes the journal.
    pub(crate) fn handle_request(&mut self, request: WorkerRequest) -> Vec<WorkerEvent> {
        self.transition(|worker| {
            worker.apply(request)?;
            worker.write_journal()
        })
    }

    /// Whether a turn has been written and waits to be [simulated](Self::simulate).
    pub(crate) fn is_simulating(&self) -> bool {
        matches!(self.state, WorkerState::Simulating(_))
    }

    /// Simulates the turn that has been written, if there is one.
    ///
    /// The events belong together: a turn that ends the match must not be seen without its end.
    pub(crate) fn simulate(&mut self) -> Vec<WorkerEvent> {
        self.transition(|worker| {
            let WorkerState::Simulating(turn) = &worker.state else { return Ok(()) };
            let core = &mut worker.core;
            let (result, time) = TickTime::measure(|| core.step(turn).map(|refusals| (refusals, run_bots(core))));
            let (refusals, commands) = result?;
            let result = StepResult { refusals, hash: core.hash(), defeated: core.defeated() };
            worker.events.push(WorkerEvent::BotCommands(commands));
            worker.events.push(WorkerEvent::TurnSimulated(result, time));
            worker.enter_idle()
        })
    }

    /// Runs a transition, and ends the match if it fails. It returns the events that came of it.
    fn transition(&mut self, run: impl FnOnce(&mut Self) -> Result<(), TransitionError>) -> Vec<WorkerEvent> {
        let mut result = catch_panic(|| run(self)).unwrap_or_else(|panicked| Err(panicked.into()));
        if let Err(TransitionError::Game(panicked)) = &result {
            let reason = panicked.to_string();
            let aborted = catch_panic(|| self.abort(reason).and_then(|()| self.write_journal()));
            result = aborted.unwrap_or_else(|panicked| Err(HostError::from(panicked).into()));
        }
        if let Err(TransitionError::Journal(error)) = result {
            self.core.recorder_mut().abandon();
            self.state = WorkerState::Closed;
            let status = EndStatus::Aborted("the host cannot write its journal".to_owned());
            self.events.push(WorkerEvent::Failed(error, MatchEnd::new(self.core.tick(), self.core.hash(), status)));
        }
        std::mem::take(&mut self.events)
    }

    fn apply(&mut self, request: WorkerRequest) -> Result<(), TransitionError> {
        match (request, &self.state) {
            (WorkerRequest::Start(manifest), WorkerState::Lobby) => {
                self.core.recorder_mut().start(*manifest)?;
                self.state = WorkerState::WritingStart;
            }
            (WorkerRequest::Turn(turn), WorkerState::Idle) => {
                self.core.record_turn(&turn)?;
                self.state = WorkerState::WritingTurn(turn);
            }
            // These are ignored, since the match was aborted first.
            (WorkerRequest::Start(_) | WorkerRequest::Turn(_), _) => {}
            (WorkerRequest::Snapshot { session_state }, _) => self.take_snapshot(session_state)?,
            (WorkerRequest::SetBot(player, strategy), _) => self.set_bot(player, strategy.as_deref()),
            (WorkerRequest::Note(note), _) => self.core.recorder_mut().record_note(&note)?,
            (WorkerRequest::Abort(reason), _) => self.abort(reason)?,
            (WorkerRequest::RetryWrite, _) => {}
            (WorkerRequest::Acknowledge(reply), _) => {
                let result = if self.is_stalled { Err(AdminCommandError::NotSaved) } else { Ok(()) };
                self.events.push(WorkerEvent::Acknowledged(reply, result));
            }
        }
        Ok(())
    }

    /// Hands the journal's new records to the system, and then advances from a `Writing` state.
    fn write_journal(&mut self) -> Result<(), TransitionError> {
        let began = Instant::now();
        match self.core.recorder_mut().flush() {
            Ok(()) => {}
            Err(error @ HostError::ReplayExists(_)) => return Err(error.into()),
            Err(error) => {
                if !self.is_stalled {
                    self.is_stalled = true;
                    self.events.push(WorkerEvent::Stalled(error));
                }
                return Ok(());
            }
        }
        if self.is_stalled {
            self.is_stalled = false;
            self.events.push(WorkerEvent::Unstalled);
        }
        match std::mem::replace(&mut self.state, WorkerState::Idle) {
            WorkerState::WritingStart => {
                self.events.push(WorkerEvent::BotCommands(run_bots(&mut self.core)));
                self.events.push(WorkerEvent::Started(self.core.recorder().file()));
                self.enter_idle()?;
            }
            WorkerState::WritingTurn(turn) => {
                if !turn.inputs.is_empty() {
                    debug!(tick = %turn.tick, "turn written to the journal");
                }
                self.events.push(WorkerEvent::TurnWritten(began.elapsed()));
                self.state = WorkerState::Simulating(turn);
            }
            WorkerState::WritingEnd(end) => {
                self.events.push(WorkerEvent::Ended(end));
                self.state = WorkerState::Closed;
            }
            unchanged => self.state = unchanged,
        }
        Ok(())
    }

    /// Waits for the next turn, unless the game has decided the match.
    fn enter_idle(&mut self) -> Result<(), TransitionError> {
        self.state = WorkerState::Idle;
        if let Some(end) = self.core.end_if_decided()? {
            self.state = WorkerState::WritingEnd(end);
            self.write_journal()?;
        }
        Ok(())
    }

    /// Ends the match undecided. A turn that waited for a stalled journal is on record, and stays unplayed.
    fn abort(&mut self, reason: String) -> Result<(), TransitionError> {
        if matches!(self.state, WorkerState::WritingEnd(_) | WorkerState::Closed) {
            return Ok(());
        }
        let Some(end) = self.core.abort(reason)? else { return Ok(()) };
        if self.core.recorder().is_planned() {
            self.core.recorder_mut().abandon();
            self.events.push(WorkerEvent::Cancelled(end));
            self.state = WorkerState::Closed;
        } else {
            if matches!(self.state, WorkerState::WritingStart) {
                self.events.push(WorkerEvent::Started(self.core.recorder().file()));
            }
            self.state = WorkerState::WritingEnd(end);
        }
        Ok(())
    }

    fn take_snapshot(&mut self, session_state: Option<Vec<u8>>) -> Result<(), Panicked> {
        let result = self.core.snapshot_if_valid();
        let state = result.clone().unwrap_or_default();
        if let Some((state, session_state)) = state.as_ref().zip(session_state) {
            let tick = self.core.tick();
            // A snapshot only saves time, so the match goes on without one that is too large for a record.
            if let Err(error) = self.core.recorder_mut().record_snapshot(tick, state.clone(), session_state) {
                warn!("{error}");
            }
        }
        self.events.push(WorkerEvent::Snapshot(state));
        result.map(drop)
    }

    fn set_bot(&mut self, player: PlayerId, strategy: Option<&str>) {
        self.core.remove_bot(player);
        if let Some(strategy) = strategy.and_then(|name| strategy_named(&*self.game, name))
            && let Err(error) = self.core.set_bot(&*self.game, &self.setup, player, strategy)
        {
            warn!("player {player} gets no bot: {error}");
        }
    }
}

/// The bots' commands for the next turn. A bot's panic costs only its seat the bot.
fn run_bots<S: phalanx_lockstep::Simulation>(core: &mut MatchCore<S, Journal>) -> Vec<(PlayerId, Vec<u8>)> {
    let output = core.run_bots();
    for (player, panicked) in output.panics {
        warn!("player {player}'s bot stops: {}", printable(&panicked.to_string()));
    }
    output.commands
}

/// The game's strategy of this name. An empty name is its first.
pub(crate) fn strategy_named<'a>(game: &'a impl Game, name: &str) -> Option<&'a str> {
    game.strategies().iter().copied().find(|&strategy| name.is_empty() || name == strategy)
}
