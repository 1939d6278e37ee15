//! A running match, as a host, a client or a verifier sees it.

use bincode::{Decode, Encode};
use serde::Serialize;

use crate::{PlayerId, StateDump, StateHash, Tick, Turn};

/// A state that is a pure function of its [`MatchSetup`](crate::MatchSetup) and the turns it has stepped.
pub trait Simulation: Send {
    /// How many steps have been taken.
    fn tick(&self) -> Tick;

    /// Applies the turn for the current tick and advances by one.
    ///
    /// An illegal or malformed command changes nothing, and is returned with the reason. Every peer refuses the
    /// same commands. Not to be called once there is an [outcome](Self::outcome).
    fn step(&mut self, turn: &Turn) -> Vec<Refusal>;

    /// The hash of the whole state.
    fn hash(&self) -> StateHash;

    /// The whole state, for [`Game::restore`](crate::Game::restore). Equal states give equal bytes.
    fn snapshot(&self) -> Vec<u8>;

    /// The whole state, for people to read and compare.
    fn dump(&self) -> StateDump;

    /// Whether the player is out of the match.
    fn is_defeated(&self, player: PlayerId) -> bool;

    /// The result, once the match is over. There is one at the setup's `max_ticks` at the latest.
    fn outcome(&self) -> Option<Outcome>;

    /// Checks what must hold in every state, and says what does not. It may be slow: only tests and soaks ask.
    fn check_invariants(&self) -> Result<(), String> {
        Ok(())
    }
}

/// An input that the game did not accept.
#[derive(Clone, Debug, PartialEq, Eq, Encode, Decode)]
pub struct Refusal {
    /// Its place in [`Turn::inputs`].
    pub input: usize,
    /// Who sent it.
    pub player: PlayerId,
    /// Why, in words for its sender.
    pub reason: String,
}

/// How a match ended.
#[derive(Clone, Debug, PartialEq, Eq, Encode, Decode, Serialize)]
pub struct Outcome {
    /// What ended it.
    pub ending: Ending,
    /// Who won, in seat order. Empty for a draw.
    pub winners: Vec<PlayerId>,
    /// Each player's points, by seat.
    pub scores: Vec<u64>,
}

/// What ends a match.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Encode, Decode, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Ending {
    /// At most one team is left.
    Elimination,
    /// The tick limit was reached, and points decide.
    TickLimit,
    /// A victory rule of the game's own.
    Objective,
}
