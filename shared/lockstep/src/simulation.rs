//! The [`Simulation`] trait, and the results of stepping one.

use bincode::{Decode, Encode};
use serde::Serialize;

use crate::{PlayerId, StateDump, StateHash, StepProbe, Tick, Turn};

/// The deterministic state of a running match.
///
/// It must be a pure function of its [`MatchSetup`](crate::MatchSetup) and the turns it has stepped.
pub trait Simulation: Send {
    /// The current tick, which is the number of steps taken.
    fn tick(&self) -> Tick;

    /// Applies the turn for the current tick and advances by one.
    ///
    /// An illegal or malformed command changes nothing, and is returned with the reason. Every peer refuses the
    /// same commands. Do not call this once there is an [outcome](Self::outcome).
    fn step(&mut self, turn: &Turn) -> Vec<Refusal>;

    /// The hash of the whole state.
    fn hash(&self) -> StateHash;

    /// Serializes the whole state for [`Game::restore`](crate::Game::restore). Equal states give equal bytes.
    fn snapshot(&self) -> Vec<u8>;

    /// The whole state in readable form, for inspection and desync reports.
    fn dump(&self) -> StateDump;

    /// Whether the player is out of the match.
    fn is_defeated(&self, player: PlayerId) -> bool;

    /// The result, once the match is over. There is one at the setup's `max_ticks` at the latest.
    fn outcome(&self) -> Option<Outcome>;

    /// Checks all that [`Game::restore`](crate::Game::restore) would check of this state, and describes what is wrong.
    /// No snapshot is written of a state that fails.
    fn validate(&self) -> Result<(), String> {
        Ok(())
    }

    /// Checks the state's invariants, [`validate`](Self::validate) among them, and describes any that is broken.
    ///
    /// It may be slow: only tests and soaks call it.
    fn check_invariants(&self) -> Result<(), String> {
        self.validate()
    }

    /// Has every step call `probe` after each of its systems. It changes no result. Call it before the first step.
    ///
    /// Without it, tools can't name the system that is slow or not deterministic.
    fn set_probe(&mut self, _probe: StepProbe) {}
}

/// An input that the simulation rejected, with the reason.
#[derive(Clone, Debug, PartialEq, Eq, Encode, Decode)]
pub struct Refusal {
    /// The input's index in [`Turn::inputs`].
    pub input: usize,
    /// The player who sent the input.
    pub player: PlayerId,
    /// The reason, as a message for that player.
    pub reason: String,
}

/// The result of a match, as the simulation decided it.
#[derive(Clone, Debug, PartialEq, Eq, Encode, Decode, Serialize)]
pub struct Outcome {
    /// The victory condition that ended the match.
    pub ending: Ending,
    /// The winners, in seat order. Empty for a draw.
    pub winners: Vec<PlayerId>,
    /// Each player's points, by seat.
    pub scores: Vec<u64>,
}

/// The victory condition that ended a match.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Encode, Decode, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Ending {
    /// At most one team is left.
    Elimination,
    /// The tick limit was reached, and points decide.
    TickLimit,
    /// A game-specific victory condition was met.
    Objective,
}
