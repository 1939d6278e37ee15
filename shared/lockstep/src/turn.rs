//! Turns and their inputs, which are all that a simulation receives after its setup.

use bincode::{Decode, Encode};

use crate::{PlayerId, Tick};

/// A lockstep turn: all players' inputs for one step, as the host sealed them.
#[derive(Clone, Debug, PartialEq, Eq, Encode, Decode)]
pub struct Turn {
    /// The step goes from this tick to the next.
    pub tick: Tick,
    /// The inputs, in the order in which they are applied.
    pub inputs: Vec<Input>,
}

impl Turn {
    /// A turn in which nobody does anything.
    pub fn empty(tick: Tick) -> Self {
        Self { tick, inputs: Vec::new() }
    }
}

/// One action of one player in a [`Turn`].
#[derive(Clone, Debug, PartialEq, Eq, Encode, Decode)]
pub struct Input {
    /// The seat it came from. The host fills this in, so a client can't speak for another.
    pub player: PlayerId,
    /// The action.
    pub action: Action,
}

/// The kinds of [`Input`].
#[derive(Clone, Debug, PartialEq, Eq, Encode, Decode)]
pub enum Action {
    /// A player's command, in the game's own encoding.
    Command(Vec<u8>),
    /// The player is out of the match, by surrender or by forfeit.
    Resign,
    /// A command that a bot on the host gave for the seat. A game treats it like a player's.
    BotCommand(Vec<u8>),
}
