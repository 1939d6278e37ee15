//! Everything that reaches a simulation after its start.

use bincode::{Decode, Encode};

use crate::{PlayerId, Tick};

/// What the host sealed for one step, in the order in which it is applied.
#[derive(Clone, Debug, PartialEq, Eq, Encode, Decode)]
pub struct Turn {
    /// The step goes from this tick to the next.
    pub tick: Tick,
    /// What players did.
    pub inputs: Vec<Input>,
}

impl Turn {
    /// A turn in which nobody does anything.
    pub fn empty(tick: Tick) -> Self {
        Self { tick, inputs: Vec::new() }
    }
}

/// One thing that one player did.
#[derive(Clone, Debug, PartialEq, Eq, Encode, Decode)]
pub struct Input {
    /// The seat it came from. The host fills this in, so a client can't speak for another.
    pub player: PlayerId,
    /// What the player did.
    pub action: Action,
}

/// The kinds of [`Input`].
#[derive(Clone, Debug, PartialEq, Eq, Encode, Decode)]
pub enum Action {
    /// An order, in the game's own encoding.
    Command(Vec<u8>),
    /// The player is out of the match, by surrender or by forfeit.
    Resign,
    /// An order that a bot on the host gave for the seat. A game treats it like a command.
    BotCommand(Vec<u8>),
}
